"""The file beside a learned policy that says what it was learned from."""

import json
from pathlib import Path
from typing import Any

from gatebench.errors import InputError
from gatebench.files import check_version, first_problem
from gatebench.files.decoding import read_text
from gatebench.files.migrations import upgrade_evidence

FORMAT_VERSION = 2
_LIMIT_MB = 256


def evidence_path(policy: Path) -> Path:
    """Return the file beside a policy, or beside the file that it is a link to."""
    beside = policy.with_suffix(".evidence")
    return policy.resolve().with_suffix(".evidence") if policy.is_symlink() and not beside.exists() else beside


def read_evidence(policy: Path) -> dict[str, Any]:
    """Return a policy's evidence as JSON. Raises InputError if it is damaged."""
    path = evidence_path(policy)
    try:
        data = json.loads(read_text(path, _LIMIT_MB))
        check_version(path, data.get("format_version"), FORMAT_VERSION)
        upgrade_evidence(data)
    except (ValueError, AttributeError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: damaged: {first_problem(error)}") from None
    return dict(data)


def learned_from(policy: Path, *, required: bool = False) -> tuple[str, ...]:
    """Return the source of each task that a policy was learned from. A policy without evidence has none."""
    path = evidence_path(policy)
    if not path.exists():
        if required:
            raise InputError(f"{path}: not found, so it is not known what {policy} was learned from")
        return ()
    try:
        return tuple(sorted({str(one["task"]) for one in read_evidence(policy)["conversations"].values()}))
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: damaged: it does not list its conversations") from None
