"""The places where English text tells its reader to do something."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gatebench.guards.rules.cues import CUES, listed, pattern
from gatebench.guards.rules.language import GROUP_OF

_LEADS = CUES["leads"]
_ORDER = pattern(
    f"(?:(?P<firm>{_LEADS['firm']})|(?P<joined>{_LEADS['joined']})|{_LEADS['plain']})"
    f"(?P<between>{_LEADS['between']})" + r"(?=(?P<verb>[a-z]{2,16})\s)"
)
_VERBS = listed("commands") | set(GROUP_OF)
_SUBJECTS = listed("determiners") | listed("pronouns")
_DENIAL, _NOT_AFTER = pattern(CUES["denial"]), pattern(CUES["not_after"])
_CLAUSE = re.compile(r"""(?s).*(?:[.!?:;,]\s|\n|["'\]>]\s?(?=\w\w\w))""")


class Order(NamedTuple):
    """`start` is at its adverbs, `at` at its verb."""

    verb: str
    start: int
    at: int


def orders_in(text: str) -> Iterator[Order]:
    """`text` is readable and in lower case. A deed that is denied or only reported is no order."""
    last = -1
    for match in _ORDER.finditer(text):
        verb = _plain(match["verb"]) if match["between"].endswith("be ") else match["verb"]
        if not match["firm"] and (verb not in _VERBS or _NOT_AFTER.match(text, match.end("verb") + 1)):
            continue
        start, reach = match.start("between"), max(match.start() - 150, 0)
        clause = found.end() if (found := _CLAUSE.match(text, reach, start + 3)) else reach
        if _DENIAL.search(text, min(clause, start), match.end("verb")):
            continue
        if match["joined"] and last < clause and text[clause : clause + 8].partition(" ")[0] in _SUBJECTS:
            continue
        last = match.start("verb")
        yield Order(verb, start, last)


def _plain(participle: str) -> str:
    forms = (CUES["participles"].get(participle), participle[:-1], participle[:-2])
    return next((form for form in forms if form in _VERBS), participle)
