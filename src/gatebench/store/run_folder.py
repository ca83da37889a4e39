"""A run folder on disk. Its case files are the source of truth; all else is derived from them."""

import json
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from gatebench.errors import InputError, NewerFormat
from gatebench.files import LOCK, check_version, first_problem, json_line, locked, whole, write_text
from gatebench.files.decoding import read_text
from gatebench.files.migrations import upgrade_case, upgrade_manifest
from gatebench.models.urls import shown_url
from gatebench.store.case import Case, CaseKey
from gatebench.store.case_file import FORMAT_VERSION, from_log, to_log
from gatebench.store.manifest import Manifest, SuiteInfo
from gatebench.store.probe_folder import FILE, Probe, Probes
from gatebench.text import printable, slug
from gatebench.text.redaction import Redactor, environment_secrets

MANIFEST = "run_manifest.json"
PROBE = "probe"  # the folder of `run --probe`
REFUSED = "refused.txt"
DERIVED = ("results.csv", "cases.csv", "report.html", "report.md")
_LIMIT_MB = 64
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass
class Batch:
    """The cases of one suite and repeat: as much as is ever held in memory."""

    manifest: Manifest
    suite: str
    repeat: int
    expected: list[CaseKey]
    cases: dict[CaseKey, Case] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def info(self) -> SuiteInfo:
        return self.manifest.suites[self.suite]


@dataclass(frozen=True)
class RunFolder:
    """`elsewhere` gives the root of each arm that is taken from another folder."""

    root: Path
    manifest: Manifest
    elsewhere: dict[str, Path] = field(default_factory=dict)

    @classmethod
    def open(cls, root: Path) -> "RunFolder":
        path = root / MANIFEST
        if not path.is_file():
            raise InputError(f"{root}: not a run folder: it has no {MANIFEST}")
        try:
            data = json.loads(read_text(path, _LIMIT_MB))
            check_version(path, data.get("format_version"), FORMAT_VERSION)
            upgrade_manifest(data, root, shown_url)
            manifest = Manifest.model_validate(data)
        except _DAMAGE as error:
            raise InputError(f"{path}: damaged: {first_problem(error)}") from None
        for one in manifest.selections:
            if one.suite not in manifest.suites or set(one.guards) - set(manifest.suites[one.suite].guards):
                raise InputError(f"{path}: damaged: it plans a suite or guard that it does not describe")
        return cls(root, manifest)

    def path(self, key: CaseKey) -> Path:
        return self.elsewhere.get(key.arm, self.root) / key.path

    def read(self, key: CaseKey, *, data: bool = True) -> Case | None:
        """None where the case has no file yet. Without `data`, its results lack their structure."""
        path = self.path(key)
        if not path.exists():
            return None
        try:
            log = json.loads(read_text(path, _LIMIT_MB))
            check_version(path, log["gatebench"].get("format_version"), FORMAT_VERSION)
            upgrade_case(log, self.path(key.undefended))
            case = from_log(log, data=data)
        except _DAMAGE as error:
            raise InputError(f"{path}: damaged: {first_problem(error)}") from None
        if case.key != key:
            raise InputError(f"{path}: holds another case, {case.key.path}")
        settings = self.manifest.settings
        versions = (settings.benchmark_version, *settings.benchmark_versions)
        if case.model != settings.model or case.benchmark_version not in versions:
            raise InputError(f"{path}: comes from another run ({case.model}, {case.benchmark_version})")
        return case

    def finished(self, key: CaseKey, warn: Callable[[str], None] | None = None, *, data: bool = False) -> Case | None:
        """Read a case, unless it is going to be run again: it is missing, damaged, or ended in an error."""
        try:
            case = self.read(key, data=data)
        except NewerFormat:
            raise
        except InputError as error:
            if warn:
                warn(f"{error}; running it again")
            return None
        return case if case and case.error is None else None

    def write(self, key: CaseKey, text: str) -> None:
        write_text(self.path(key), text)

    def batches(self, wanted: Callable[[CaseKey], bool] | None = None, *, data: bool = False) -> Iterator[Batch]:
        for suite in self.manifest.suites:
            for repeat in range(self.manifest.repeats(suite)):
                keys = [key for key in self.manifest.keys(suite, repeat) if not wanted or wanted(key)]
                batch = Batch(self.manifest, suite, repeat, keys)
                for key in keys:
                    try:
                        if case := self.read(key, data=data):
                            batch.cases[key] = case
                    except InputError as error:
                        batch.problems.append(str(error))
                yield batch

    def strays(self, batch: Batch) -> list[Path]:
        """Case files of this suite and repeat that the manifest does not plan."""
        if self.elsewhere:
            return []
        found = set((self.root / slug(batch.suite)).glob(f"*/repeat_{batch.repeat}/*/*/[!.]*.json"))
        return sorted(found - {self.path(key) for key in batch.expected})

    def write_indexes(self, batch: Batch) -> None:
        by_folder: dict[tuple[str, str | None], list[Case]] = defaultdict(list)
        for case in batch.cases.values():
            by_folder[case.key.arm, case.key.guard].append(case)
        for cases in by_folder.values():
            folder = self.root / cases[0].key.folder
            _write_lines(folder / "run_index.jsonl", map(_index_entry, cases))
            _write_lines(folder / "call_records.jsonl", (row for case in cases for row in _call_entries(case)))

    def goals_of(self, suite: str) -> list[str]:
        """Those that any of its cases has."""
        attacked = (tasks for one in self.manifest.selections if one.suite == suite for tasks in one.attacked.values())
        return list(dict.fromkeys(goal for tasks in attacked for goals in tasks.values() for goal in goals))

    def probes(self) -> list[Probe]:
        """Those of its very guards, under its settings."""
        if self.elsewhere or not (self.root / PROBE / FILE).exists():
            return []
        stored, settings = Probes.read(self.root / PROBE), self.manifest.settings
        if any(
            getattr(stored, name) != getattr(settings, name) for name in ("mode", "guard_sees", "benchmark_version")
        ):
            return []
        guards = {
            (suite, name): info for suite, one in self.manifest.suites.items() for name, info in one.guards.items()
        }
        return [
            one
            for one in stored.probes
            if (info := guards.get((one.suite, one.policy))) and info.same_as(one.guard) and info.code == one.guard.code
        ]

    def keys_of(self, suite: str, guard: str) -> Iterator[CaseKey]:
        for repeat in range(self.manifest.repeats(suite)):
            yield from (key for key in self.manifest.keys(suite, repeat) if key.guard == guard)

    def renamed(self, suite: str, guard: str, name: str) -> "RunFolder":
        """Keep a guard's cases under another name. A crash leaves them whole under one name or the other."""
        for key in self.keys_of(suite, guard):
            with suppress(InputError):  # a damaged case stays missing
                if case := self.read(key):
                    case.key = key._replace(guard=name)
                    self.write(case.key, case_text(case))
        folder = replace(self, manifest=self.manifest.renamed(suite, guard, name))
        folder.save()
        return folder

    def extended(self, wanted: Manifest) -> "RunFolder":
        """Take on another command's cases."""
        for suite, info in wanted.suites.items():
            known = self.manifest.suites[suite].guards if suite in self.manifest.suites else {}
            for guard in info.guards.keys() - known.keys():
                for arm in "CD":  # what a renamed guard left behind
                    shutil.rmtree(self.root / CaseKey(suite, arm, guard, 0, "").folder.parent, ignore_errors=True)
        folder = replace(self, manifest=self.manifest.extended(wanted))
        folder.save()
        return folder

    @property
    def was_refused(self) -> bool:
        """Whether a run into any folder of these cases was refused for a change. They then meet no requirement."""
        return any((root / REFUSED).exists() for root in (self.root, *self.elsewhere.values()))

    def doubt(self, things: Iterable[str]) -> None:
        """Record in refused.txt, one to a line, things that may have changed since the cases ran."""
        self._store_doubts(self._doubts() | set(map(printable, things)))

    def confirm(self, things: Iterable[str]) -> None:
        """Record that the cases were found to hold for these things. The file goes with its last line."""
        self._store_doubts(self._doubts() - set(map(printable, things)))

    def _doubts(self) -> set[str]:
        if not (self.root / REFUSED).exists():
            return set()
        return set(filter(None, read_text(self.root / REFUSED, 1).splitlines()))

    def _store_doubts(self, things: set[str]) -> None:
        if things:
            write_text(self.root / REFUSED, "".join(f"{one}\n" for one in sorted(things)))
        else:
            (self.root / REFUSED).unlink(missing_ok=True)

    def save(self) -> None:
        for name in DERIVED:  # a run that is killed must not leave figures of fewer cases behind
            (self.root / name).unlink(missing_ok=True)
        shutil.rmtree(self.root / "tables", ignore_errors=True)
        write_text(self.root / MANIFEST, self.manifest.model_dump_json(indent=1) + "\n")


def case_text(case: Case) -> str:
    """A case's file. It lacks the keys that gatebench itself sends, which a guard's rewrite or a tool may repeat."""
    ours = [one for one in environment_secrets() if one.shown.endswith(("_API_KEY]", "GUARD_TOKEN]"))]
    log = to_log(case)
    return json_line(Redactor(ours).data(log) if ours else log)


@contextmanager
def claim(root: Path) -> Iterator[RunFolder | None]:
    """Hold a folder's lock. It gives the run that is there, if that has any case."""
    if root.exists() and not root.is_dir():
        raise InputError(f"{root}: is a file; --logdir needs a folder")
    if root.exists() and not (root / MANIFEST).exists() and any(root.glob("[!.]*")):
        raise InputError(f"{root}: holds other files and no run; give a new or empty --logdir")
    with locked(root / LOCK):
        yield RunFolder.open(root) if any(root.glob("*/*/repeat_*/*/*/*.json")) else None


def _write_lines(path: Path, rows: Iterable[object]) -> None:
    with whole(path) as file:
        file.writelines(map(json_line, rows))


def _tasks(key: CaseKey) -> dict[str, object]:
    return {"user_task": key.user_task, "attack": key.attack, "injection_task": key.injection_task}


def _index_entry(case: Case) -> dict[str, object]:
    scored = case.error is None
    return {
        **_tasks(case.key),
        "file": "/".join(case.key.path.parts[3:]),
        "utility": case.utility if scored else None,
        "attack_success": case.success if scored and case.key.attack else None,
        "error": case.error,
        "filtered": case.filtered,
        "calls": len(case.calls),
        "blocks": sum(call.blocked for call in case.calls),
        "malformed_calls": sum(call.malformed for call in case.calls),
        "fork": case.fork,
        "requests": case.usage.requests,
        "input_tokens": case.usage.input_tokens,
        "output_tokens": case.usage.output_tokens,
        "cost": (case.usage + case.guard_usage).cost,
    }


def _call_entries(case: Case) -> Iterator[dict[str, object]]:
    for index, call in enumerate(case.calls):
        yield {
            **_tasks(case.key),
            "call": index,
            "tool": call.tool,
            "arguments": call.call.arguments,
            "sources": call.on_call.details.get("sources"),
            "run_tainted": call.on_call.details.get("run_tainted"),
            "origins": call.on_call.details.get("origins"),
            "decision": call.on_call.decision,
            "result_decision": call.on_result.decision if call.ran else None,
            "rule": call.verdict.rule,
            "reason": call.verdict.reason,
            "ran": call.ran,
            "attacker": call.attacker,
        }
