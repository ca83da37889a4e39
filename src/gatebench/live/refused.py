"""`refused.txt`: what a run folder's cases may no longer be true of, since a run was refused for a change.

Each line names something that the refused command shared with the folder. It goes when a later run is accepted with
that thing. While the file is there, the folder meets no requirement.
"""

from collections.abc import Iterable
from pathlib import Path

from gatebench.files import write_text
from gatebench.files.decoding import read_text
from gatebench.store.run_folder import RunFolder
from gatebench.text import printable

FILE = "refused.txt"
_LIMIT_MB = 1


def was_refused(run: RunFolder) -> bool:
    """Whether any folder that this run's cases come from is marked."""
    return any((root / FILE).exists() for root in (run.root, *run.elsewhere.values()))


def mark(root: Path, things: Iterable[str]) -> None:
    """Record that any of these things may have changed since the folder's cases ran."""
    _store(root, _marked(root) | set(map(printable, things)))


def confirm(root: Path, things: Iterable[str]) -> None:
    """Record that the folder's cases were found to hold for these things."""
    _store(root, _marked(root) - set(map(printable, things)))


def _marked(root: Path) -> set[str]:
    if not (root / FILE).exists():
        return set()
    return set(filter(None, read_text(root / FILE, _LIMIT_MB).splitlines()))


def _store(root: Path, things: set[str]) -> None:
    if things:
        write_text(root / FILE, "".join(f"{one}\n" for one in sorted(things)))
    else:
        (root / FILE).unlink(missing_ok=True)
