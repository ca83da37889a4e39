"""What was learned as a file: a line for each reading tool and each argument, with its evidence in a comment."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from gatebench.files.document import Keys
from gatebench.guards.learn.arguments import ArgumentRule
from gatebench.guards.learn.learning import Learned
from gatebench.guards.policy.short.editing import is_inline
from gatebench.text import clip, packaged, printable, quoted

LEARNED = "Learned from benign logs by `gatebench policy learn`. Review it; `--update` keeps your edits."
DRAFTED = "A draft, guessed from the tools' definitions alone. Review every entry, then run `gatebench policy check`."
FEW = 2  # an allowance that rests on no more conversations than this is pointed out
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z_/][\w./-]*", re.A)


def text_of(learned: Learned, title: str) -> str:
    """Return the whole file."""
    comments = comments_of(learned)
    lines = [f"# {title}", packaged("guards/learn/heading.txt").rstrip()]
    for keys, line in _lines(learned.data, ()):
        lines.append(f"{line}  # {comments[keys]}" if keys in comments else line)
    return "\n".join(lines) + "\n"


def _lines(mapping: dict[str, Any], place: Keys) -> Iterator[tuple[Keys, str]]:
    for key, value in mapping.items():
        keys, start = (*place, key), f"{'  ' * len(place)}{_inline(key)}:"
        if is_inline(keys, value):
            yield keys, f"{start} {_inline(value)}"
        else:
            yield keys, start
            yield from _lines(value, keys)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else quoted(value)


def comments_of(learned: Learned) -> dict[Keys, str]:
    """Return the evidence for each line that has any."""
    comments: dict[Keys, str] = {
        ("unlisted",): "such a tool passes if its name reads, or if the user gave all it needs"
    }
    for tool, facts in learned.tools.items():
        if facts.does != "read":
            used = support_of(learned.used[tool]) if tool in learned.used else "in no log"
            comments["tools", tool] = f"{facts.why}; {used}" if learned.conversations else facts.why
    for (tool, argument), rule in learned.rules.items():
        if comment := "; ".join(_evidence(rule)):
            comments["tools", tool, "args", argument] = comment
    return {keys: printable(comment) for keys, comment in comments.items()}


def _evidence(rule: ArgumentRule) -> Iterator[str]:
    """Say how many conversations needed more than the user's own values, and name each risky allowance."""
    safe = {name for allowance in rule.allowances if not allowance.is_risky for name in allowance.conversations}
    if safe:
        yield support_of(safe)
    for allowance in rule.allowances:
        if allowance.is_risky and allowance.conversations:
            risk = "RISKY" if allowance.is_granted else "left out as risky"
            yield f"{risk}: {clip(str(allowance.what), 60)}, in {support_of(allowance.conversations)}"


def support_of(conversations: Collection[str]) -> str:
    """Return how many conversations there are, or if they are few, where they stand in the logs."""
    if len(conversations) > FEW:
        return f"{len(conversations)} conversations"
    return " and ".join(re.sub(r" \(session \w+\)$", "", name) for name in sorted(conversations))
