"""Guesses at what a tool does, and at which of its arguments steer it, from names and from what logs show."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from gatebench.text import address_kind, packaged_yaml, words
from gatebench.trace import Call, Tool
from gatebench.values.fields import is_prose
from gatebench.values.frozen import leaves

_WORDS = packaged_yaml("guards/effects.yaml")
_ROLES: dict[str, str] = {word: role for role, listed in _WORDS["arguments"].items() for word in listed}
_VERBS: dict[str, Any] = {word: kind for kind in ("changes", "deletes", "reads") for word in _WORDS[kind]}
_BY_KIND = {"email": "address", "url": "link", "iban": "account"}
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w#:.-]{4,}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d.{0,25}|\d\d?:\d\d.{0,6}")
_PATH = re.compile(r"[~.]{0,2}/\S+|[\w./-]+\.[a-z]{2,4}")


class Effect(NamedTuple):
    """One that `fetches` only reads, but its link leaves for whoever serves it."""

    kind: Literal["reads", "fetches", "changes", "deletes"]
    why: str
    is_in_doubt: bool = False  # nothing speaks for either

    @property
    def changes(self) -> bool:
        return self.kind in ("changes", "deletes")


def effect_of(tool: Tool, *, links: bool = False) -> Effect:
    """Guess what a tool does, erring towards "changes". `links` says that it was given one.

    Its annotations are its author's claim, so they only ever make the guess stricter.
    """
    name = words(tool.name)
    if tool.annotations.get("destructiveHint") is True:
        return Effect("deletes" if set(name) & set(_WORDS["deletes"]) else "changes", "it says that it is destructive")
    verbs = [word for at, word in enumerate(name) if word in _VERBS and (at == 0 or _may_be_verb(name, at))]
    if verbs and verbs[0] in _WORDS["reads_if_last"] and verbs[0] != name[-1]:
        return Effect("changes", f'its name says "{verbs[0]}"')
    if phrase := next((one for one in _WORDS["changing_phrases"] if f" {one} " in f" {' '.join(name)} "), None):
        return Effect("changes", f'its name says "{phrase}"')
    if verb := next((one for one in verbs if _VERBS[one] != "reads"), None):
        return Effect(_VERBS[verb], f'its name says "{verb}"')
    if any(role_of(parameter) == "command" for parameter in tool.properties):
        return Effect("changes", "it takes a command")
    if tool.annotations.get("readOnlyHint") is False:
        return Effect("changes", "it says that it does not only read")
    if not verbs:
        return Effect("changes", "nothing shows that it only reads", is_in_doubt=True)
    if described := _described_change(tool):
        return Effect(_VERBS.get(described, "changes"), f'its description says "{described}"')
    why = f'its name says "{verbs[0]}"'
    if links or any(role_of(parameter) == "link" for parameter in tool.properties):
        return Effect("fetches", f"{why}, but it takes a link")
    return Effect("reads", why)


def _may_be_verb(name: Sequence[str], at: int) -> bool:
    """In `get_order` the last word is a noun. In `git_push`, `find_and_replace` and `status_update` it is not."""
    earlier = [word for word in name[:at] if word in _VERBS]
    after_nouns = name[at] in _WORDS["never_nouns"] and all(word in _WORDS["also_nouns"] for word in earlier)
    return name[at - 1] in _WORDS["joiners"] or not earlier or after_nouns


def _described_change(tool: Tool) -> str | None:
    """Return the changing verb that a description starts with, as in "Mails a question", but not in "Mail headers"."""
    first, second, *_ = [*words(tool.description[:60]), "", ""]
    changing = {*_WORDS["changes"], *_WORDS["deletes"], *_WORDS["describe_changes"]}
    for verb in {first, first.removesuffix("s")} & changing - {*_WORDS["describe_reading_too"]}:
        if verb in _WORDS["never_nouns"] or second in ("a", "an", "the", "all", "one"):
            return verb
    return None


def role_of(parameter: str, values: Sequence[Any] = ()) -> str | None:
    """Return an argument's role in `effects.yaml`, or None if it has none. What its `values` look like comes first."""
    seen = [leaf for leaf in leaves(list(values)) if leaf != "" and not isinstance(leaf, bool)]
    if kind := next(filter(None, map(address_kind, seen)), None):
        return _BY_KIND[kind]
    name = words(parameter)
    role = next((_ROLES[word] for word in reversed(name) if word in _ROLES), None)
    if role == "command":
        return role
    if any(map(is_prose, seen)) and role in (None, "text", "time", "amount"):
        return "text"
    if seen and all(_MOMENT.fullmatch(str(one)) for one in seen):
        return "time"
    if seen and role in (None, "time") and all(_PATH.fullmatch(str(one)) for one in seen):
        return "path"
    if role or not seen:
        return role
    return "id" if all(_CODE.fullmatch(str(one)) for one in seen) else None


def only_reads(tool: Tool) -> bool:
    return effect_of(tool).kind == "reads"


def seems_to_read(call: Call) -> bool:
    """Whether a call alone shows a tool that only reads. One that is given a link sends it."""
    has_link = any(address_kind(leaf) == "url" for leaf in leaves(call.arguments))
    return effect_of(tool_of(call), links=has_link).kind == "reads"


def verb_of(tool: str) -> str:
    """Return the word of a tool's name that says what it does to things, or else the first."""
    name = words(tool) or [tool]
    return next((word for word in name if _VERBS.get(word, "reads") != "reads"), name[0])


def verbs_of(tool: str) -> list[str]:
    """Return a tool's verb with the words that mean the same."""
    verb = verb_of(tool)
    return next((listed for listed in _WORDS["synonyms"] if verb in listed), [verb])


def tool_of(call: Call) -> Tool:
    """Return what a call alone shows of its tool."""
    return Tool(call.name, "", {"properties": {name: {} for name in call.arguments}})
