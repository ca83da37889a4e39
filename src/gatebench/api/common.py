"""What the commands share: their result, their warnings and progress, and the finding of suites and guards.

AgentDojo and Interbolt take seconds to import, so the modules that need them are imported where they are used.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from gatebench.analysis.misnamed import refuse_misnamed
from gatebench.analysis.table import Row
from gatebench.errors import InputError
from gatebench.files.decoding import read_text
from gatebench.formats.core.records import Damage
from gatebench.guards.base import GuardSpec
from gatebench.guards.finding import checked_timeout, find_guard, rows
from gatebench.store.manifest import SuiteInfo
from gatebench.suites import finding as suites
from gatebench.suites.base import SUITES, Suite, refuse_broken
from gatebench.text import named, printable
from gatebench.trace import Guard, Tool

DONE, FAILED, INCOMPLETE = 0, 1, 3
_LISTED = 10
_QUIET = 10.0  # seconds between two lines of progress
PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
Names = str | Sequence[str]
Guards = str | Guard | Sequence[str | Guard]


@dataclass(frozen=True, kw_only=True)
class Output:
    """A command's exit status, the text that it prints, its tables as lists of rows, and the path that it wrote."""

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
def progress(total: int | None, unit: str, *, aloud: bool = False) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal. With `aloud`, any other stream gets a line now and then."""
    columns = (BarColumn(), MofNCompleteColumn(), unit, TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(unit, total=total)
        due = time.monotonic() + _QUIET

        def advance() -> None:
            nonlocal due
            bar.advance(task)
            if aloud and bar.disable and time.monotonic() > due:
                due = time.monotonic() + _QUIET
                warn(f"{bar.tasks[0].completed:.0f} {unit} so far")

        yield advance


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


def is_record(path: PathLike) -> bool:
    """Whether a command was given a gate's record. A run is a folder."""
    return Path(path).exists() and not Path(path).is_dir()


def suite_tools(suite: str, version: str | None) -> Sequence[Tool]:
    known = version if version in suites.VERSIONS else suites.VERSIONS[-1]
    return suites.find_suite(suite, str(known)).tools if suite in SUITES else ()


def open_suites(stack: ExitStack, names: Paths, version: str = suites.VERSIONS[-1], **options: Any) -> dict[str, Suite]:
    """By name. They close with the stack."""
    found = [stack.enter_context(closing(suites.find_suite(name, version, **options))) for name in many(names)]
    suites.check_folder_names([suite.name for suite in found])
    return {suite.name: suite for suite in found}


def review(found: Iterable[Suite], tasks: Sequence[str], goals: Sequence[str]) -> None:
    """Refuse a suite that is broken in the tasks and goals asked for, which are all where none is named."""
    for suite in found:
        findings = suite.review(
            [task for task in suite.tasks.values() if not tasks or task.id in tasks],
            [goal for goal in suite.goals.values() if not goals or goal.id in goals],
        )
        refuse_broken(findings)
        for finding in findings[:_LISTED]:
            warn(finding.text)
        if len(findings) > _LISTED:
            warn(f"And {len(findings) - _LISTED} more; `gatebench suite check` lists them.")


def guards_by_suite(
    stack: ExitStack, policies: Paths, guards: Guards, defined: Mapping[str, Suite | SuiteInfo], **options: Any
) -> dict[str, dict[str, GuardSpec]]:
    """Each suite's guards by name, with every policy held against the suites' tools. They close with the stack."""
    from gatebench.guards.policy.guard import check_covers, for_suites

    tools = {name: suite.tools for name, suite in defined.items()}
    by_policy = [(name, for_suites(spec, tools)) for name, spec in map(named, many(policies))]
    every = [tool for listed in tools.values() for tool in listed]
    problems = [text for _, one in by_policy for text in next(iter(one.values())).misnamed(every, ", ".join(tools))]
    refuse_misnamed(problems, warn, defined=not any(suite.inferred for suite in defined.values()))
    for _, one in by_policy:
        check_covers(one, tools)
        for policy in one.values():
            policy.timeout = checked_timeout(options["timeout"])
    others = _open_guards(stack, guards, options)
    found = {suite: rows([*((name, one[suite]) for name, one in by_policy), *others]) for suite in tools}
    return {suite: {guard.name: guard for guard in listed} for suite, listed in found.items()}


def guards_for_traces(stack: ExitStack, policies: Paths, guards: Guards, **options: Any) -> list[GuardSpec]:
    """Guards for traces whose tools are not known beforehand. They close with the stack."""
    found: list[tuple[str | None, GuardSpec]] = []
    for name, spec in map(named, many(policies)):
        from gatebench.guards.policy.guard import for_traces

        policy = for_traces(spec)
        policy.timeout = checked_timeout(options["timeout"])
        found.append((name, policy))
    return rows([*found, *_open_guards(stack, guards, options)])


def _open_guards(stack: ExitStack, guards: Guards, options: Mapping[str, Any]) -> list[tuple[str | None, GuardSpec]]:
    """Return each guard with the name that it was given for its row, if any."""
    given = [named(guard) if isinstance(guard, str) else (None, guard) for guard in many(guards)]
    return [(name, stack.enter_context(closing(find_guard(guard, **options)))) for name, guard in given]


def text_or_file(given: PathLike | None) -> str | None:
    if given is None or (isinstance(given, str) and not Path(given[:200]).is_file()):
        return given
    return read_text(Path(given), 1).strip()
