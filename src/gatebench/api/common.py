"""What the commands share: their result, their warnings and progress, and the finding of guards and tools.

AgentDojo and Interbolt take seconds to import, so the modules that need them are imported where they are used.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from gatebench.analysis.table import Row, Table
from gatebench.errors import InputError
from gatebench.files import write_text
from gatebench.formats.records import Damage
from gatebench.guards.spec import GuardSpec, check_names, find_guard
from gatebench.report.cells import for_markdown
from gatebench.report.spreadsheet import write_csv
from gatebench.store.manifest import GuardInfo
from gatebench.text import digest, printable
from gatebench.trace import Context, Guard, GuardFunction, Tool

DONE, FAILED, INCOMPLETE = 0, 1, 3
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
Names = str | Sequence[str]
Guards = str | Guard | Sequence[str | Guard]


@dataclass(frozen=True, kw_only=True)
class Output:
    """What a command gives: its exit status, the text that it prints, and its tables as lists of rows."""

    status: int
    text: str
    tables: Mapping[str, list[Row]] = field(default_factory=dict, repr=False)
    path: Path | None = None

    def __str__(self) -> str:
        return self.text


def many(values: Any) -> list[Any]:
    """One value or several, as a list without repeats."""
    listed = list(values) if isinstance(values, list | tuple | set) else [values]
    plain = [os.fspath(one) if isinstance(one, os.PathLike) else one for one in listed]
    return [one for at, one in enumerate(plain) if one not in plain[:at]]


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def check_concurrency(concurrency: int | None) -> None:
    if concurrency is not None and not 1 <= concurrency <= 1024:
        raise InputError("--concurrency must be from 1 to 1024")


@contextmanager
def progress(total: int | None, unit: str) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal."""
    columns = (BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(unit, total=total)
        yield lambda: bar.advance(task)


class Skipped:
    """Names each damaged record as it passes, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def without[T](self, items: Iterable[T | Damage]) -> Iterator[T]:
        for item in items:
            if isinstance(item, Damage):
                self.count += 1
                warn(f"skipped {item}")
            else:
                yield item


def write_tables(folder: Path, tables: Iterable[Table]) -> None:
    for table in tables:
        write_csv(folder / "tables" / f"{table.name}.csv", table.rows)
        write_text(folder / "tables" / f"{table.name}.md", for_markdown(table))


def out_folder(out: PathLike) -> Path:
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; --out needs a folder")
    return folder


def suite_tools(suite: str, version: str | None) -> Sequence[Tool]:
    from gatebench.live.suites import SUITES, VERSIONS, SuiteRef

    return SuiteRef(suite, version if version in VERSIONS else VERSIONS[-1]).load().tools if suite in SUITES else ()


def guards_by_suite(
    policies: Paths, guards: Guards, tools: Mapping[str, Sequence[Tool]], **options: Any
) -> dict[str, dict[str, GuardSpec]]:
    """Each suite's guards by name, with every policy held against the suites' tools."""
    from gatebench.guards.policy.loading import policy_for_suites

    by_policy = [policy_for_suites(policy, tools) for policy in many(policies)]
    others = [find_guard(guard, **options) for guard in many(guards)]
    found: dict[str, list[GuardSpec]] = {suite: [*(one[suite] for one in by_policy), *others] for suite in tools}
    for listed in found.values():
        check_names(listed)
    return {suite: {guard.name: guard for guard in listed} for suite, listed in found.items()}


@dataclass(frozen=True)
class _ShippedPolicy:
    """A shipped policy over traces of any suite: each case gets its own suite's file."""

    name: str
    _by_suite: dict[str | None, GuardSpec] = field(default_factory=dict)

    def info(self) -> GuardInfo:
        return GuardInfo(type="policy", fingerprint=digest(self.name))

    def start(self, context: Context) -> GuardFunction:
        from gatebench.guards.policy.loading import open_policy

        if context.suite not in self._by_suite:
            self._by_suite[context.suite] = open_policy(self.name, context.suite).guard
        return self._by_suite[context.suite].start(context)


def guards_for_traces(policies: Paths, guards: Guards, **options: Any) -> list[GuardSpec]:
    """Guards for traces whose tools are not known beforehand."""
    found: list[GuardSpec] = []
    for policy in many(policies):
        from gatebench.guards.policy.loading import is_shipped, open_policy

        found.append(_ShippedPolicy(policy) if is_shipped(policy) else open_policy(policy, None).guard)
    found += [find_guard(guard, **options) for guard in many(guards)]
    check_names(found)
    return found
