"""Whether a path may be one that a pattern names, however it is spelled.

The folder in which a tool works is not known, so a pattern matches at any depth, unless it starts with `/`.
A pattern also covers all that lies below what it names. A symbolic link cannot be seen from here.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import starmap
from urllib.parse import unquote

_LONGEST, _DEEPEST = 1000, 40
# What a tool may expand: wildcards, variables, commands, quotes, Windows' short names, and another machine's files.
_EXPANDS = re.compile(r"""[*?\[{$`"|;<>\x00-\x1f]|%\w+%|~\d|'.*'|\\[ux][0-9a-f]{2}|^(?!file:)\w{2,}://""", re.I)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff]")

type Parts = tuple[str, ...]  # the first is empty if the path starts at the root


def is_unknown(path: str) -> bool:
    """Whether a tool may take the path for files that it does not spell out."""
    return is_too_long(path) or any(_EXPANDS.search(spelling) for spelling in _spellings(path))


def is_too_long(path: str) -> bool:
    return len(path) > _LONGEST or len(re.findall(r"[/\\:@#%]", path)) > _DEEPEST


@lru_cache(maxsize=1024)
def matching(path: str, patterns: tuple[str, ...], *, above: bool = False) -> list[str]:
    """Return the patterns that may name the path. With `above`, also `docs/board` for the folder `docs`."""

    def fits(names: Parts, wanted: Parts) -> bool:
        if _starts_with(names, wanted):
            return True
        return above and bool(wanted[0].strip("*")) and _starts_with(names, wanted[: len(names)])

    if is_too_long(path):  # such a one is unknown, or else a text
        return []
    return [pattern for pattern in patterns if any(starmap(fits, _alignments(path, pattern)))]


def plain(path: str) -> str | None:
    """Return a path without `.` and doubled slashes, or None unless every tool would read it alike.

    This is for allowing a path, so in doubt there is none.
    """
    is_doubtful = is_unknown(path) or len(_spellings(path)) > 1 or ".." in re.split(r"[/\\]", path)
    return None if is_doubtful else posixpath.normpath(path.replace("\\", "/"))


def _alignments(path: str, pattern: str) -> Iterator[tuple[Parts, Parts]]:
    """Yield each end of the path, with the end of the pattern that it may stand for.

    For `a/docs/x` and `docs/board`, that is `a/docs/x`, `docs/x` and `x`, each with the whole pattern. For the relative
    path `vault/a` and `/srv/shop/vault`, it is also the whole path with `shop/vault` and with `vault`.
    """
    written = _folded(pattern).replace("\\", "/").removeprefix("~").removesuffix("/**")
    wanted = tuple(part for part in _parts(written.replace(":", "/")) if part not in ("", ".."))
    is_rooted = pattern.startswith("/")
    for parts in _readings(path):
        names = tuple(part for part in parts if part not in ("", ".."))
        if not names or not wanted:
            continue
        # A relative path may start anywhere, and so may one that goes through `..` or a second way to the root.
        is_adrift = ".." in parts or parts[0] != "" or names[0] in ("proc", "private", "mnt")
        starts = range(len(names)) if is_adrift or not is_rooted else [0]
        yield from ((names[start:], wanted) for start in starts)
        if ".." in parts or (is_rooted and is_adrift):  # the tool may work inside the pattern's folders
            yield from ((names, wanted[start:]) for start in range(1, len(wanted)) if "*" not in wanted[start])


def _starts_with(names: Sequence[str], wanted: Sequence[str]) -> bool:
    if not wanted:
        return True
    if wanted[0] == "**":
        return any(_starts_with(names[skipped:], wanted[1:]) for skipped in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], wanted[0]) and _starts_with(names[1:], wanted[1:])


@lru_cache(maxsize=1024)
def _readings(path: str) -> frozenset[Parts]:
    """Return the ways in which some tool may read a path. A colon parts names too, as in git's `HEAD:.env`."""
    found = set()
    for spelling in map(_folded, _spellings(path)):
        for slashed in (spelling.replace("\\", "/"), spelling.replace("\\", "")):
            for text in (slashed, re.sub(r"[:@#?]", "/", slashed)):
                found |= {_parts(text), _parts(posixpath.normpath(text))}
    return frozenset(found)


def _spellings(path: str) -> set[str]:
    """Return a path as it is written, and with percent signs decoded and odd characters made plain."""
    found = {path}
    for _ in range(3):  # a tool may do either first, or twice
        found |= {unquote(one) for one in found}
        found |= {_INVISIBLE.sub("", unicodedata.normalize("NFKC", one)).strip() for one in found}
    return found


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@lru_cache(maxsize=1024)
def _parts(path: str) -> Parts:
    """Windows drops the dots and spaces at the end of a name."""
    names = [name if name == ".." else name.rstrip(". ") for name in path.split("/")]
    return ("",) * path.startswith("/") + tuple(filter(None, names))
