"""From `--policy` to a checked guard."""

import re
from functools import lru_cache
from pathlib import Path

from gatebench.errors import InputError, unknown
from gatebench.files import check_version
from gatebench.files.decoding import read_text
from gatebench.files.document import Document, parse
from gatebench.files.migrations import upgrade_policy
from gatebench.guards.policy import engine
from gatebench.guards.policy.file import PolicyFile, Trust
from gatebench.guards.policy.short.checks import own_part
from gatebench.guards.policy.short.file import OwnRules, ShortFile, as_yaml, trusted_fields
from gatebench.guards.policy.short.form import KEY, Source, validated
from gatebench.text import clip

ALLOW_ALL = "allow_all"
_SHIPPED = Path(__file__).parents[1] / "policies"
_LIMIT_MB = 1
_TRUST_VERSION = 1
_PLACE = re.compile(r"sink '([^']+)'(?:: rule '([^']+)')?|sink key '([^']+)'")


def shipped_names() -> list[str]:
    paths = _SHIPPED.glob("*/*.yaml")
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
    return policy_in(path, read_text(path, _LIMIT_MB))


def policy_in(path: Path, text: str) -> PolicyFile:
    """Return the policy that a file would be with this text. Raises InputError for one that could not be loaded."""
    data = _document(path, text).data
    if KEY in data or ("tools" in data and "sinks" not in data):
        base = path.parent / str(data["based_on"]) if data.get("based_on") else None
        return _short(path, text, base, read_text(base, _LIMIT_MB) if base else "")
    if any(isinstance(source, dict) and source.get("name") == engine.MARK for source in _listed(data.get("sources"))):
        raise InputError(f"{path}:1: this was compiled from a short policy, and would block every call; give that file")
    trust = trust_path(path)
    return _in_interbolts_form(path, text, trust, read_text(trust, _LIMIT_MB) if trust else "")


def trust_path(policy: Path) -> Path | None:
    """Return the trust file of a policy in Interbolt's form, if it has one."""
    return next((one for end in ("yaml", "yml") if (one := policy.with_suffix(f".trust.{end}")).exists()), None)


_document = lru_cache(maxsize=64)(parse)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []


@lru_cache(maxsize=64)
def _short(path: Path, text: str, base_path: Path | None, base_text: str) -> ShortFile:
    base = _document(base_path, base_text) if base_path else None
    if base and (KEY not in base.data or "based_on" in base.data):
        raise InputError(f"{base.at('based_on')}: a base must be a short policy that is based on no other")
    source = Source(_document(path, text), base)
    policy = validated(source)
    own = own_part(policy)
    document = OwnRules(path, text, own, {}, source, tuple(policy.tools))
    warnings = _validated(document, as_yaml(own)) if policy.rules else ()
    shipped = path.is_relative_to(_SHIPPED)
    trust = trusted_fields(policy)
    return ShortFile(path.stem, as_yaml(own), trust, document, None, False, warnings, shipped, policy, source)


def _validated(document: Document, text: str) -> tuple[str, ...]:
    """Return Interbolt's warnings. Raises InputError for its first error."""
    warnings = []
    for problem in engine.problems(text):
        located = _locate(document, problem.removeprefix("warning: "))
        if not problem.startswith("warning: ") and "unreachable" not in problem:
            raise InputError(located)
        if "compares t.source" not in problem:  # true of merged labels, but ours name their argument there
            warnings.append(located)
    return tuple(warnings)


@lru_cache(maxsize=64)
def _in_interbolts_form(path: Path, text: str, trust_path: Path | None, trust_text: str) -> PolicyFile:
    document = parse(str(path), text)
    was_version_1 = upgrade_policy(document)
    text = document.text()
    warnings = _validated(document, text)
    trust_document = parse(str(trust_path), trust_text) if trust_path else None
    trust = _trust(trust_document) if trust_document else None
    shipped = path.is_relative_to(_SHIPPED)
    file = PolicyFile(path.stem, text, trust, document, trust_document, was_version_1, warnings, shipped)
    for sink in document.data["sinks"]:
        if (other := file.sinks[sink.rpartition(".")[2]]) != sink:
            raise InputError(f'{document.at("sinks", other)}: "{sink}" is for the same tool; keep one of the two')
    return file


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
