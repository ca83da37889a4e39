"""From `--policy` to a checked guard."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gatebench.decoding import read_text
from gatebench.errors import InputError, suggestion, unknown
from gatebench.files import check_version
from gatebench.guards.policy import engine
from gatebench.guards.policy.document import Document, parse, upgrade
from gatebench.guards.policy.guard import PolicyGuard
from gatebench.guards.policy.origins import Trust
from gatebench.text import clip
from gatebench.trace import Tool

ALLOW_ALL = "allow_all"
_SHIPPED = Path(__file__).parents[1] / "policies"
_LIMIT_MB = 1
_TRUST_VERSION = 1
_ARGUMENT = re.compile(
    r"""\bargs\s*\.\s*(\w+)\b(?!\s*\()|\bargs\s*\[\s*["'](\w+)["']|["'](\w+)["']\s+in\s+args\b(?!\s*[.\[])"""
    r"""|["'](?:arg|link):(\w+)["']|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
)
_SOURCE = re.compile(r"""["']tool:([\w-]+)["'](?!\))""")
_PLACE = re.compile(r"sink '([^']+)'(?:: rule '([^']+)')?|sink key '([^']+)'")


@dataclass(frozen=True)
class PolicyFile:
    guard: PolicyGuard
    document: Document
    trust_document: Document | None
    was_version_1: bool
    warnings: tuple[str, ...]

    def rules(self) -> list[tuple[str, int, Mapping[str, str]]]:
        """Each rule with its sink and its index there."""
        sinks = self.document.data["sinks"]
        return [
            (sink, index, rule) for sink in sinks for index, rule in enumerate((sinks[sink] or {}).get("rules", ()))
        ]

    def misnamed(self, tools: Sequence[Tool], suite: str) -> list[str]:
        """Tools and arguments that do not exist. Interbolt accepts them, and the rule then fails open."""
        names = [tool.name for tool in tools]
        found = []

        def expect(name: str, place: str) -> None:
            if name not in names:
                found.append(f'{place}: no tool "{name}" in {suite}{suggestion(name, names)}')

        at, data = self.document.at, self.document.data
        for index, source in enumerate(data.get("sources", ())):
            if source["name"].startswith(engine.SOURCE):
                expect(source["name"].removeprefix(engine.SOURCE), at("sources", index))
            elif source["name"] in names:
                found.append(f'{at("sources", index)}: write this source as "{engine.SOURCE}{source["name"]}"')
        for sink in data["sinks"]:
            if sink.startswith(engine.SINK):
                expect(sink.removeprefix(engine.SINK), at("sinks", sink))
            else:
                found.append(f'{at("sinks", sink)}: write this sink as "{engine.SINK}{sink.rpartition(".")[2]}"')
        for sink, index, rule in self.rules():
            place, when = at("sinks", sink, "rules", index, "when"), rule.get("when") or ""
            tool = sink.removeprefix(engine.SINK)
            known = {name for one in tools if one.name == tool for name in one.properties}
            for argument in dict.fromkeys("".join(groups) for groups in _ARGUMENT.findall(when)):
                if argument and tool in names and argument not in known:
                    found.append(f'{place}: {tool} has no argument "{argument}"{suggestion(argument, known)}')
            for name in _SOURCE.findall(when):
                expect(name, place)
        if self.trust_document:
            for name in self.guard.trust or ():
                expect(name, self.trust_document.at("tools", name))
        return found


def shipped_names(suite: str | None = None) -> list[str]:
    paths = _SHIPPED.glob(f"{suite or '*'}/*.yaml")
    return sorted({ALLOW_ALL, *(path.stem for path in paths if "." not in path.stem)})


def shipped_suites() -> list[str]:
    return sorted(path.name for path in _SHIPPED.iterdir() if path.is_dir())


def is_shipped(policy: str) -> bool:
    return policy in shipped_names()


def open_policy(policy: str, suite: str | None) -> PolicyFile:
    """A shipped policy for this suite, or a file; valid for Interbolt, but not yet held against any tools."""
    path = Path(policy)
    if is_shipped(policy):
        path = _SHIPPED / (suite or "-") / f"{policy}.yaml"
        if policy == ALLOW_ALL and not path.exists():
            path = _SHIPPED / f"{ALLOW_ALL}.yaml"
        elif not path.exists():
            raise InputError(
                f'"{policy}" ships for {", ".join(shipped_suites())}, not for {suite or "other tools"}; '
                "draft a policy with `gatebench policy init` and pass its file"
            )
    elif not path.exists() and path.suffix not in (".yaml", ".yml"):
        raise unknown("policy", policy, [*shipped_names(), "or a YAML file"])
    text = read_text(path, _LIMIT_MB)
    trust = next((one for end in ("yaml", "yml") if (one := path.with_suffix(f".trust.{end}")).exists()), None)
    return _parsed(path, text, trust, read_text(trust, _LIMIT_MB) if trust else "")


def policy_for_suites(policy: str, suites: Mapping[str, Sequence[Tool]]) -> dict[str, PolicyGuard]:
    """The guard for each suite. One file may span several suites, if it has something to say about each."""
    if is_shipped(policy):
        return {suite: open_policy(policy, suite).guard for suite in suites}
    file = open_policy(policy, None)
    tools = [tool for listed in suites.values() for tool in listed]
    if problems := file.misnamed(tools, ", ".join(suites)):
        raise InputError(problems[0])
    sinks = {sink.removeprefix(engine.SINK) for sink in file.document.data["sinks"]}
    covered = [suite for suite, listed in suites.items() if not sinks or sinks & {tool.name for tool in listed}]
    if others := [suite for suite in suites if suite not in covered]:
        raise InputError(f"{file.document.at('sinks')}: names no tool of {', '.join(others)}; add --suite {covered[0]}")
    return dict.fromkeys(suites, file.guard)


@lru_cache(maxsize=64)
def _parsed(path: Path, text: str, trust_path: Path | None, trust_text: str) -> PolicyFile:
    document = parse(str(path), text)
    was_version_1 = upgrade(document)
    text = document.text()
    warnings = []
    for problem in engine.problems(text):
        located = _locate(document, problem.removeprefix("warning: "))
        if not problem.startswith("warning: ") and "unreachable" not in problem:
            raise InputError(located)
        if "compares t.source" not in problem:  # true of merged labels, but ours name their argument there
            warnings.append(located)
    trust_document = parse(str(trust_path), trust_text) if trust_path else None
    guard = PolicyGuard(path.stem, text, _trust(trust_document) if trust_document else None)
    return PolicyFile(guard, document, trust_document, was_version_1, tuple(warnings))


def _locate(document: Document, problem: str) -> str:
    """Interbolt says where by sink and rule, or by a dotted path; find the line."""
    keys: list[object] = []
    if match := _PLACE.search(problem):
        keys = ["sinks", match[1] or match[3]]
        if match[2]:
            names = [rule["name"] for rule in document.data["sinks"][match[1]]["rules"]]
            keys += ["rules", names.index(match[2]), "when"] if match[2] in names else []
    else:
        rest, node = problem.partition(": ")[0] + ".", document.data
        while isinstance(node, dict | list):
            options = node if isinstance(node, dict) else range(len(node))
            key = next((one for one in options if rest.startswith(f"{one}.")), None)
            if key is None:
                break
            keys.append(key)
            rest, node = rest.removeprefix(f"{key}."), node[key]
    return f"{document.at(*keys)}: {clip(' '.join(problem.split()), 400)}"


def _trust(document: Document) -> Trust:
    check_version(document.at("format_version"), document.data.get("format_version"), _TRUST_VERSION)
    for key in set(document.data) - {"format_version", "tools"}:
        raise InputError(f'{document.at(key)}: unknown key "{key}"; a trust file has format_version and tools')
    tools = document.data.get("tools") or {}
    if not isinstance(tools, dict):
        raise InputError(f"{document.at('tools')}: `tools` must map each tool to its fields")
    for tool, fields in tools.items():
        if not isinstance(fields, dict):
            raise InputError(f"{document.at('tools', tool)}: expected lines of `field: trusted` under {tool}")
        for name, level in fields.items():
            if level not in ("trusted", "untrusted"):
                raise InputError(f'{document.at("tools", tool, name)}: "{level}" must be trusted or untrusted')
    return {
        str(tool): {str(name): level == "trusted" for name, level in fields.items()} for tool, fields in tools.items()
    }
