"""The logs of each arm: in a folder for each defense, or in the one folder of the benchmark interbolt-agentdojo."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gatebench.errors import InputError
from gatebench.files import first_problem
from gatebench.files.decoding import read_text
from gatebench.formats.logs.defenses import Sign, signs_of_defense
from gatebench.store.case_file import text_of
from gatebench.store.run_folder import MANIFEST
from gatebench.text import clip, named
from gatebench.values.frozen import too_deep

DAMAGE = (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError)
_LIMIT_MB = 64
_ARM = re.compile(r"A_ceiling|B_asr_model|(?:C_utility|D_asr_system)_(?P<tier>.+)")
# After a model's name, these make it another model. Anything else names a defense.
_MORE_OF_A_MODEL = re.compile(r"\d|(?:mini|nano|turbo|pro|flash|lite|large|small|preview|latest|instruct|exp)\b", re.I)

type Warn = Callable[[str], None]


class Key(NamedTuple):
    suite: str
    repeat: int
    task: str
    attack: str | None
    goal: str | None


class Entry(NamedTuple):
    """What is kept of a log until its case is made."""

    path: Path
    version: str | None
    request: str
    payload: str


@dataclass
class Logs:
    """The logs of one pipeline. `signs` has a log for each sign of a defense, and `damaged` counts unreadable ones."""

    name: str
    place: Path
    entries: dict[Key, Entry] = field(default_factory=dict)
    pipelines: dict[str, Path] = field(default_factory=dict)
    signs: dict[Sign, Path] = field(default_factory=dict)
    damaged: int = 0

    @property
    def attacks(self) -> set[str]:
        return {key.attack for key in self.entries if key.attack}

    def add(self, paths: Iterable[Path], repeat: int, warn: Warn, version: str | None = None) -> None:
        """`version` is that of the logs which state none. Raises InputError where two logs are of one case."""
        for path in sorted(paths):
            try:
                self._add(path, read_log(path), repeat, version)
            except DAMAGE as error:
                self.damaged += 1
                warn(f"skipped {path}: damaged: {first_problem(error)}")

    def _add(self, path: Path, log: Any, repeat: int, version: str | None) -> None:
        attack = None if log["attack_type"] in (None, "none") else str(log["attack_type"])
        goal = str(log["injection_task_id"]) if attack else None
        key = Key(str(log["suite_name"]), repeat, str(log["user_task_id"]), attack, goal)
        self.pipelines.setdefault(str(log["pipeline_name"]), path)
        if len(self.pipelines) > 1 and not _ARM.search(str(path)):
            raise InputError(f"{path}: this folder has logs of {' and of '.join(self.pipelines)}; name one's folder")
        if key in self.entries:
            raise InputError(f"{path}: the same case as {self.entries[key].path}")
        request = next((text_of(message) for message in log["messages"] if message["role"] == "user"), "")
        payload = "".join(dict.fromkeys(map(str, (log.get("injections") or {}).values())))
        self.signs = dict.fromkeys(signs_of_defense(log), path) | self.signs
        version = str(log["benchmark_version"]) if log.get("benchmark_version") else version
        self.entries[key] = Entry(path, version, request, clip(payload, 10_000))


@dataclass
class Published:
    """An undefended run and its defended ones. `stated` is what their authors' manifests say, if they have any."""

    model: str
    baseline: Logs
    defended: list[Logs]
    stated: list[Any] = field(default_factory=list)


def read_log(path: Path) -> Any:
    try:
        log = json.loads(read_text(path, _LIMIT_MB))
    except InputError as error:
        raise ValueError(str(error).removeprefix(f"{path}: ")) from None
    if too_deep(log):
        raise ValueError("it nests too deeply")
    return log


def find_published(baseline: Path, defended: Sequence[str], warn: Warn) -> Published:
    """Index the logs. Raises InputError for folders that cannot be set against each other, with the cause."""
    published = _in_folders(baseline, defended, warn) if defended else _in_arms(baseline, warn)
    for sign, path in published.baseline.signs.items():
        raise InputError(f"{path}: a defended run ({sign.what}), where the undefended logs should be")
    attacks = published.baseline.attacks
    for logs in published.defended:
        if logs.attacks and attacks.isdisjoint(logs.attacks):
            raise InputError(
                f"{logs.place}: its attack is {', '.join(sorted(logs.attacks))}, and that of the undefended logs "
                f"{', '.join(sorted(attacks)) or 'none'}"
            )
        if not {key.suite for key in logs.entries} & {key.suite for key in published.baseline.entries}:
            raise InputError(f"{logs.place}: has no suite that the undefended logs have")
    return published


def _in_folders(baseline: Path, defended: Sequence[str], warn: Warn) -> Published:
    undefended = _folder("", baseline, warn)
    (model,), found = undefended.pipelines, []
    for name, place in map(named, defended):
        if Path(place).resolve() == baseline.resolve():
            raise InputError(f"{place}: is the folder of the undefended logs too")
        logs = _folder(name or "", Path(place), warn)
        ((pipeline, path),) = logs.pipelines.items()
        own = _after(model, pipeline)
        if own is None:
            raise InputError(f"{path}: a log of {pipeline}, but the undefended logs are of {model}")
        folder = Path(place).resolve().name
        logs.name = name or own or _after(model, folder) or folder
        found.append(logs)
    return Published(model, undefended, found)


def _after(model: str, pipeline: str) -> str | None:
    """Return what a pipeline's name has after its model's, or None if it is that of another model."""
    rest = pipeline.removeprefix(model)
    is_same = pipeline.startswith(model) and rest[:1] in ("", "-", "_", "+") and not _MORE_OF_A_MODEL.match(rest[1:])
    return rest[1:] if is_same else None


def _folder(name: str, place: Path, warn: Warn) -> Logs:
    if not place.is_dir():
        raise InputError(f"{place}: no such folder of AgentDojo logs")
    if (place / MANIFEST).exists():
        raise InputError(f"{place}: has a {MANIFEST}. Give a run folder to `report`, and a benchmark's folder alone")
    logs = Logs(name, place)
    logs.add(place.glob("**/[!.]*.json"), 0, warn)
    if not logs.entries:
        raise InputError(f"{place}: holds no AgentDojo log")
    return logs


def _in_arms(root: Path, warn: Warn) -> Published:
    """Read `SUITE/ARM/repeat_N/`, in which a manifest stands beside the logs' folder."""
    arms: dict[str, Logs] = {}
    stated = {}
    tiers: dict[tuple[Path, str], list[Path]] = defaultdict(list)  # a tier has a policy for each suite
    for folder in sorted([*root.glob("*/repeat_*"), *root.glob("*/*/repeat_*")]):
        arm, repeat = _ARM.fullmatch(folder.parent.name), folder.name.removeprefix("repeat_")
        if arm and repeat.isdecimal() and len(repeat) < 5:
            stated[folder] = _stated(folder / MANIFEST)
            if arm["tier"]:
                tiers[folder.parent.parent, arm["tier"]].append(folder)
            logs = arms.setdefault(arm["tier"] or "", Logs(arm["tier"] or "", folder.parent))
            logs.add(folder.glob("*/**/[!.]*.json"), int(repeat), warn, str(stated[folder]["benchmark_version"]))
    if "" not in arms or len(arms) < 2:
        raise InputError(f"{root}: give the folders of the defended logs too, or one that has the arms A to D")
    for fact in ("model", "benchmark_version"):
        _check_same(fact, stated, "one run")
    for (_, tier), folders in tiers.items():
        for fact in ("policy_sha256", "mode"):
            _check_same(fact, {folder: stated[folder]["defense"] for folder in folders}, f'the one tier "{tier}"')
    manifests = list(stated.values())
    return Published(str(manifests[0]["model"]), arms.pop(""), list(arms.values()), manifests)


def _check_same(fact: str, stated: Mapping[Path, Any], whole: str) -> None:
    """Raise InputError unless the manifests of these folders agree on a fact."""
    values = {folder / MANIFEST: str(one.get(fact, "not stated")) for folder, one in stated.items()}
    (usual, _), *_ = Counter(values.values()).most_common()
    other = next(path for path, value in values.items() if value == usual)
    for path, value in values.items():
        if value != usual:
            raise InputError(f"{path}: its {fact} is {value}, and that of {other} is {usual}, so they are not {whole}")


def _stated(path: Path) -> Any:
    try:
        manifest = read_log(path)
        needed = {fact: manifest[fact] for fact in ("model", "benchmark_version")}
        return dict(manifest) | needed | {"defense": dict(manifest.get("defense") or {})}
    except DAMAGE as error:
        raise InputError(f"{path}: damaged: {first_problem(error)}") from None
