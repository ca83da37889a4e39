"""The edits that a user made to a policy of version 0.2.0, carried over to the short form."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from gatebench.errors import InputError
from gatebench.files.document import Document, parse
from gatebench.guards.learn.evidence import Evidence
from gatebench.guards.learn.updating import drop_origins_of_deleted_tools
from gatebench.guards.origins.origin import Kind
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.engine import sink_name
from gatebench.guards.policy.file import FALLBACKS, PolicyFile
from gatebench.guards.policy.short.editing import comments_in, edited
from gatebench.guards.policy.short.form import USER

_ORIGIN_RULE = re.compile(r"(.+?)(_link)?_origin")
_ORIGINS = re.compile(r"\bs in \[([^\]]*)\]")  # where a learned rule lists those that it allows

type _Rule = dict[str, Any]


def converted(current: PolicyFile, earlier: Evidence, learned: Document) -> str:
    """Return the text of `learned` with the user's edits. Raises InputError for an edit that it cannot hold."""
    old = parse(current.document.path, earlier.written).data
    for key in {*old, *current.document.data} - {"sources", "sinks"}:
        if old.get(key) != current.document.data.get(key):
            raise _refusal(current, key)
    sources = {source["name"]: source["trust"] for source in old["sources"]}
    for name in {*sources, *current.sources}:
        if not name.startswith(Kind.TOOL) and sources.get(name) != current.sources.get(name):
            raise _refusal(current, "sources")
    data = copy.deepcopy(learned.data)
    sinks = {sink.rpartition(".")[2]: entry for sink, entry in old["sinks"].items()}
    for sink in {**sinks, **current.sinks}:
        _carry_sink(data, sink, sinks.get(sink), current)
    for name, tool in data["tools"].items():
        if current.sources.get(Kind.TOOL + name) == "trusted":
            tool["trusted"] = True
    _carry_trust(data["tools"], parse("trust", earlier.written_trust).data["tools"], current)
    drop_origins_of_deleted_tools(data["tools"])
    comments = list(_own_comments(current, earlier))
    heading = ["# Your comments from before this policy was converted:", *comments, "#"] if comments else []
    evidence = set(comments_in(learned.source).values())
    return "".join(f"{line}\n" for line in heading) + edited(learned, data, dispensable=evidence)


def _carry_sink(data: dict[str, Any], sink: str, old: Any, current: PolicyFile) -> None:
    """A rule that the user wrote or changed goes under `rules`. One that they deleted frees its argument."""
    entry = current.document.data["sinks"].get(current.sinks.get(sink))
    name = next((name for name in data["tools"] if sink_name(name) == sink), sink)
    if _plain(entry) == _plain(old):
        return
    if sink in FALLBACKS or set(entry or ()) - {"rules"}:
        raise _refusal(current, "sinks", current.sinks.get(sink))
    if entry is None:
        data["tools"].pop(name, None)
        return
    tool = data["tools"].setdefault(name, {"does": "change"})
    learned = [_plain(rule) for rule in (old or {}).get("rules", ()) if "when" in rule]
    rules = _that_can_decide(entry.get("rules") or [])
    is_softened = False
    for rule in learned:
        if not (named := _ORIGIN_RULE.fullmatch(rule["name"])):
            continue
        if same := next((one for one in rules if _plain(one["when"]) == rule["when"]), None):
            is_softened |= same["action"] == "require_approval" and data["otherwise"] == "block"
        elif changed := next((one for one in rules if one["name"] == rule["name"]), None):
            rules += _exception_for(rule, changed)
        else:
            _free(tool.get("args", {}), named[1], of_links=bool(named[2]))
    if is_softened:
        tool["otherwise"] = "ask"

    # An `allow` passes all that the short form asks, so the learned rules that stood before it must stay there.
    exceptions = max((at + 1 for at, rule in enumerate(rules) if rule["action"] == "allow"), default=0)
    if own := [rule for at, rule in enumerate(rules) if at < exceptions or is_softened or _plain(rule) not in learned]:
        data.setdefault("rules", {})[name] = own


def _that_can_decide(rules: list[_Rule]) -> list[_Rule]:
    """Return a sink's rules up to the first that always matches, which is left out if it allows."""
    deciding = []
    for rule in (*rules, {"name": "otherwise", "action": "block"}):
        deciding.append({"name": rule["name"], "when": rule.get("when") or "true", "action": rule["action"]})
        if _plain(deciding[-1]["when"]) == "true":
            break
    return deciding[:-1] if deciding[-1]["action"] == "allow" else deciding


def _exception_for(learned: _Rule, changed: _Rule) -> list[_Rule]:
    """Return a rule that allows what the user's change let through. If they only took origins out, there is none."""
    was, now = (_ORIGINS.split(_plain(rule["when"])) for rule in (learned, changed))
    if len(was) == len(now) == 3 and was[::2] == now[::2] and _names(now[1]) <= _names(was[1]):
        return []
    when = f"({learned['when']}) && !({changed['when']}\n)"  # it may end in a comment
    return [{"name": f"{learned['name']}_as_you_changed_it", "when": when, "action": "allow"}]


def _names(listed: str) -> set[str]:
    return {name.strip() for name in listed.split(",")} - {""}


def _free(arguments: dict[str, Any], name: str, *, of_links: bool) -> None:
    for path, rule in arguments.items():
        if not split_field(path, [name]) or (of_links and rule.get("is") != "text"):
            continue
        if rule.get("is") in ("path", "table", "sql") or (rule.get("is") == "text" and not of_links):
            arguments[path] = {key: rule[key] for key in rule if key not in ("from", "values", "folders")}
        elif rule.get("is") != "code":
            arguments[path] = {"is": "free"} | {key: rule[key] for key in rule.keys() & {"in_all"}}


def _carry_trust(tools: dict[str, Any], old: dict[str, Any], current: PolicyFile) -> None:
    """A trusted field counted for every argument, and one that was distrusted or deleted for none."""
    now = {(tool, path): level for tool, paths in (current.trust or {}).items() for path, level in paths.items()}
    before = {(tool, path) for tool, paths in old.items() for path in paths}
    added = [
        f"{tool}.{path}".rstrip(".") for (tool, path), level in now.items() if level and (tool, path) not in before
    ]
    taken = {f"{tool}.{path}".rstrip(".") for tool, path in {*before, *now} if not now.get((tool, path))} - {USER}
    for rule in (rule for tool in tools.values() for rule in tool.get("args", {}).values()):
        for key in rule.keys() & {"from", "links"}:
            origins = dict.fromkeys([*rule[key], *(added if "is" not in rule else ())])
            rule[key] = [origin for origin in origins if origin not in taken]


def _own_comments(current: PolicyFile, earlier: Evidence) -> Iterator[str]:
    """Yield each comment of the user's, with the line that it stood on."""
    written = set(comments_in(f"{earlier.written}\n{earlier.written_trust}").values())
    for document in filter(None, (current.document, current.trust_document)):
        for number, comment in comments_in(document.source).items():
            if comment not in written:
                yield f"{comment} ({document.path.name}.old:{number})"


def _plain(node: Any) -> Any:
    """Return some YAML with the spacing of its texts evened out."""
    if isinstance(node, dict):
        return {key: _plain(item) for key, item in node.items()}
    if isinstance(node, list):
        return [_plain(item) for item in node]
    return " ".join(node.split()) if isinstance(node, str) else node


def _refusal(current: PolicyFile, *keys: object) -> InputError:
    return InputError(
        f"{current.document.at(*keys)}: the short form has no place for this edit, so nothing was changed. "
        "Undo it, or go on using this policy as it is, or learn a new one"
    )
