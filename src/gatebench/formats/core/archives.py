"""Inspect AI's `.eval` archives, which hold one JSON file for each sample."""

import struct
import zipfile
from collections.abc import Iterator
from typing import IO

import zstandard

_ZSTANDARD = 93


def archive_samples(stream: IO[bytes], limit: int) -> Iterator[bytes]:
    """Each sample's JSON, cut just past `limit`. Of a sample that was written twice, the last counts."""
    try:
        with zipfile.ZipFile(stream) as archive:
            latest = {entry.filename: entry for entry in archive.infolist()}
            samples = [entry for name, entry in latest.items() if name.startswith("samples/") and entry.file_size]
            if not samples:
                raise OSError("a zip archive with no Inspect samples")
            for entry in samples:
                with _unpacked(archive, entry, stream) as file:
                    yield file.read(min(entry.file_size, limit + 1))
    except (zipfile.BadZipFile, RuntimeError, struct.error, zstandard.ZstdError) as error:
        raise OSError(f"a damaged .eval archive: {error}") from None


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, stream: IO[bytes]) -> IO[bytes]:
    if entry.compress_type != _ZSTANDARD:
        return archive.open(entry)
    # zipfile reads Zstandard only from Python 3.14 on. The data follows the entry's local header.
    stream.seek(entry.header_offset + 26)
    stream.seek(sum(struct.unpack("<HH", stream.read(4))), 1)
    return zstandard.ZstdDecompressor().stream_reader(stream.read(entry.compress_size), read_across_frames=True)
