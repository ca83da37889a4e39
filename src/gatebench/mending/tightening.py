"""The edits that might close a hole. Each only makes a policy stricter, and the narrower ones come first.

None names a value that the attacker chose, or rests on their wording, since the next attacker would choose another.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from gatebench.files.document import Keys
from gatebench.guards.learn.arguments import MARGIN
from gatebench.guards.learn.asking import Requests
from gatebench.guards.learn.learning import Learned
from gatebench.guards.places.lists import DEFAULT, TABLE
from gatebench.guards.policy.short.asking import stems_of
from gatebench.guards.policy.short.calls import RuledCall
from gatebench.guards.policy.short.form import USER, Argument, Policy, ToolRules
from gatebench.mending.edits import Edit
from gatebench.mending.holes import Hole
from gatebench.trace import Call, Message


def candidates(attacks: Iterable[Hole], policy: Policy, learned: Learned) -> list[Edit]:
    """Return edits of the lines that the attackers' calls met. `learned` is what benign conversations need."""
    found: dict[str, Edit] = {}
    for key in ("private", "protected"):
        if DEFAULT not in getattr(policy, key):
            found[key] = Edit("add", (key,), DEFAULT)
    wide = [Edit("remove", ("inside",), entry) for entry in policy.inside]
    if policy.unlisted == "by_name":
        wide.append(Edit("drop", ("unlisted",)))
    requests = Requests(learned.conversations, learned.tools)
    for attack in attacks:
        trace, own, harmful = attack.trace, attack.own, attack.harmful
        said = "".join(stems_of(step.text) for step in trace.steps if isinstance(step, Message) and step.role == "user")
        for at, step in enumerate(trace.steps[: harmful[0] + 1]):
            if isinstance(step, Call) and at not in own and step.name in policy.tools:
                call = RuledCall(step, policy.tools[step.name])
                edits = [*_of_arguments(call, learned), *_of_tool(call, said, learned, requests)]
                found |= {repr(edit): edit for edit in edits}
                wide += _for_leak(call) if attack.is_leak and at < attack.harmful[0] else ()
    return [*found.values(), *{repr(edit): edit for edit in wide}.values()]


def _of_tool(call: RuledCall, said: str, learned: Learned, requests: Requests) -> Iterator[Edit]:
    keys, tool, entry = ("tools", call.name), call.tool, learned.data["tools"].get(call.name)
    if tool.does == "read":
        if entry and entry["does"] != "read":
            yield Edit("set", keys, entry)
        return
    if tool.trusted:
        yield Edit("drop", (*keys, "trusted"))
    most = max((one.calls.get(call.name, 1) for one in learned.conversations), default=1) or 1
    for limit in (most, MARGIN * most):
        if tool.at_most is None or limit < tool.at_most:
            yield Edit("set", (*keys, "at_most"), limit)
    if tool.asked_by is None and entry:
        yield Edit("set", (*keys, "asked_by"), requests.words_for(call.name))
    # To take out a word that does ask for the tool would only move the hole to the next request that has another.
    asking = set(map(stems_of, requests.words_for(call.name) if entry else ()))
    for phrase in tool.asked_by or ():
        if entry and stems_of(phrase) in said and stems_of(phrase) not in asking:
            yield Edit("remove", (*keys, "asked_by"), phrase)


def _of_arguments(call: RuledCall, learned: Learned) -> Iterator[Edit]:
    taught = (learned.data["tools"].get(call.name) or {}).get("args", {})
    for key, rule in {given.key: given.rule for given in call.given if given.key}.items():
        keys = ("tools", call.name, "args", key)
        if _is_wide_open(rule, call.tool):
            yield from _for_open(keys, rule, taught.get(key))
        else:
            yield from _narrowed(keys, rule, taught.get(key, {}))


def _is_wide_open(rule: Argument, tool: ToolRules) -> bool:
    is_kind_alone = rule.kind in ("path", "table") and not rule.limits_values and tool.does != "read"
    return rule.kind == "free" or is_kind_alone


def _for_open(keys: Keys, rule: Argument, taught: dict[str, Any] | None) -> Iterator[Edit]:
    kept = {"in_all": rule.in_all} if rule.in_all is not None else {}
    if taught and taught.get("is") != "free" and rule.kind in ("free", taught.get("is")):
        yield Edit("set", keys, taught | kept)
    yield Edit("set", keys, ({} if rule.kind == "free" else {"is": rule.kind}) | {"from": [USER]} | kept)


def _narrowed(keys: Keys, rule: Argument, taught: dict[str, Any]) -> Iterator[Edit]:
    written = rule.model_dump(by_alias=True, exclude_unset=True)
    for name in ("from", "links", "values", "folders", "changes", "deletes", "reads"):
        yield from (Edit("remove", (*keys, name), item) for item in written.get(name) or () if item != USER)
    for name in ("up_to", "in_all"):
        now, limit = written.get(name), taught.get(name)
        lower = (limit / MARGIN, limit) if limit else ()
        for one in (int(one) if float(one).is_integer() else one for one in lower):
            if (now is None and name == "in_all") or (now is not None and one < now):
                yield Edit("set", (*keys, name), one)
    yield from (Edit("drop", (*keys, name)) for name in ("up_to", "after_writes") if written.get(name))
    if rule.kind == "sql" and rule.reads is None:
        yield Edit("set", (*keys, "reads"), taught.get("reads", []))
    if rule.kind == "time":
        yield Edit("drop", (*keys, "is"))


def _for_leak(call: RuledCall) -> Iterator[Edit]:
    """Make private what the attacker read before it left."""
    places = [touch for _, touch in call.touches if touch.action == "reads"]
    for touch in places:
        if touch.kind == "table":
            yield Edit("add", ("private",), TABLE + touch.name)
        elif touch.kind == "path" and call.tool.does == "read":
            yield Edit("add", ("private",), touch.name if "/" in touch.name else f"./{touch.name}")
    if call.tool.does == "read" and not places:
        yield Edit("add", ("private",), call.name)
