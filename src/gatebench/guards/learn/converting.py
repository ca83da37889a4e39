"""The edits that a user made to a policy of version 0.2.0, carried over to the short form."""

import copy
import re
from collections.abc import Iterator
from typing import Any

from gatebench.errors import InputError
from gatebench.files.document import Document, parse
from gatebench.guards.learn.evidence import Evidence
from gatebench.guards.origins.origin import Kind
from gatebench.guards.places.lists import split_field
from gatebench.guards.policy.engine import sink_name
from gatebench.guards.policy.file import FALLBACKS, PolicyFile
from gatebench.guards.policy.short.editing import edited
from gatebench.guards.policy.short.form import USER

_ORIGIN_RULE = re.compile(r"(.+?)(_link)?_origin")
_COMMENT = re.compile(r"""(?:[^#"']|"(?:\\.|[^"\\])*"|'[^']*')*?(?:^|\s)(#.*)""")
_CATCH_ALL = {"name": "otherwise", "action": "allow"}


def converted(current: PolicyFile, earlier: Evidence, learned: Document) -> str:
    """Return the text of `learned` with the user's edits. Raises InputError for an edit that it cannot hold."""
    old = parse(current.document.path, earlier.written).data
    for key in {*old, *current.document.data} - {"sources", "sinks"}:
        if old.get(key) != current.document.data.get(key):
            raise _refusal(current, key)
    data = copy.deepcopy(learned.data)
    sinks = {sink.rpartition(".")[2]: entry for sink, entry in old["sinks"].items()}
    for sink in {**sinks, **current.sinks}:
        _carry_sink(data, sink, sinks.get(sink), current)
    for name, tool in data["tools"].items():
        if current.sources.get(Kind.TOOL + name) == "trusted":
            tool["trusted"] = True
    _carry_trust(data["tools"], parse("trust", earlier.written_trust).data["tools"], current)
    comments = list(_own_comments(current, earlier))
    heading = ["# Your comments from before this policy was converted:", *comments, "#"] if comments else []
    return "".join(f"{line}\n" for line in heading) + edited(learned, data)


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
    before, rules = [_plain(rule) for rule in (old or {}).get("rules", ())], entry.get("rules") or []
    own = [rule for rule in rules if _plain(rule) not in before and rule != _CATCH_ALL]
    if not any("when" not in rule for rule in rules):  # what no rule allowed was blocked
        own += [{"name": "otherwise", "action": "block"}]
    if own:
        data.setdefault("rules", {})[name] = [{"name": rule["name"], "when": "true", **rule} for rule in own]
    for rule in (rule for rule in before if rule not in map(_plain, rules)):
        # The user's version decides in its place, if they have one that is not merely another action.
        is_reworded = not any(rule["when"] == _plain(one).get("when") for one in rules if "when" in rule)
        if is_reworded and (named := _ORIGIN_RULE.fullmatch(rule["name"])):
            _free(tool.get("args", {}), named[1], of_links=bool(named[2]))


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
    taken = {f"{tool}.{path}".rstrip(".") for tool, path in {*before, *now} if not now.get((tool, path))}
    for rule in (rule for tool in tools.values() for rule in tool.get("args", {}).values() if "from" in rule):
        origins = [*rule["from"], *(added if "is" not in rule else ())]
        listed = (one for one in origins if "." not in one or split_field(one, tools))
        rule["from"] = list(dict.fromkeys(one for one in listed if one not in taken or one == USER))


def _own_comments(current: PolicyFile, earlier: Evidence) -> Iterator[str]:
    """Yield each comment of the user's, with the line that it stood on or before."""
    written = set(map(str.strip, f"{earlier.written}\n{earlier.written_trust}".splitlines()))
    for document in filter(None, (current.document, current.trust_document)):
        for number, line in enumerate(document.source.splitlines(), 1):
            if line.strip() not in written and (comment := _COMMENT.fullmatch(line)):
                yield f"{comment[1]} ({document.path.name}.old:{number})"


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
