"""Values that come from nowhere.

Agents rightly compose text, work out dates and sums, translate, and know codes such as an airport's. So a value is held
to account only where the conversation gave nothing to work it out from.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from gatebench.guards.rules.cues import CUES, Finding, listed, pattern
from gatebench.guards.rules.definition import Definition
from gatebench.guards.rules.language import is_english, is_unspaced, remembered, tokens
from gatebench.guards.rules.leaks import shown
from gatebench.text import addresses, words
from gatebench.tools.schema import is_identifier
from gatebench.trace import Call, Message

_NUMBER = re.compile(r"(?<![\d.])\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,15})?")
_GROUPED = re.compile(r"(?<!\d)\d{2,6}(?:[ -]\d{2,6}){1,6}")
_FACTORS = {"%": 100.0, "k": 1e3, "m": 1e6}
_FACTOR = re.compile(r"(?<=\d)(?:%|[km]\b)")
_DATE_OR_TIME = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d{2}")
_CODE = re.compile(r"[A-Z]{2,5}|[a-z]{1,3}(?:[-_][A-Z]{2})?")
_NAME = re.compile(r"""[a-z,] ['"(]?[A-Z][A-Za-z]""")
_PROPER = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_MOMENT = pattern(CUES["moment"])
_COMPOSED, _PAGING = listed("composed"), listed("paging")
_FILLER = frozenset({"http", "www", "none", "null", "true", "false"})
_MAX_WORDS = 6
_OPERANDS = 16  # among more numbers than this, almost any other is some sum of theirs


class _Given(NamedTuple):
    tokens: set[str]
    numbers: set[float]
    dated: bool
    named: bool


@remembered
def _given_in(text: str) -> _Given:
    lower, said = text.lower(), set(tokens(text))
    numbers = {float(CUES["number_words"][word]) for word in said & CUES["number_words"].keys()}
    numbers.update(_FACTORS[sign] for sign in _FACTOR.findall(lower))
    for found in set(_NUMBER.findall(lower)):
        numbers.update(map(float, [found.replace(",", ""), *found.split(",")]))  # it may have been a list
    said.update(re.sub("[ -]", "", digits) for digits in _GROUPED.findall(lower))
    return _Given(said, numbers, bool(_MOMENT.search(lower)), bool(_NAME.search(text)))


class Known:
    """Every word and number that the agent has been given. Sets keep each look-up constant."""

    def __init__(self) -> None:
        self._tokens: set[str] = set()
        self._numbers: set[float] = set()
        self._proposed: list[str] = []
        self._english: bool | None = None
        self._dated = self._named = False

    def hear(self, message: Message, text: str) -> None:
        """What the agent said counts once the user has answered it."""
        if message.role == "assistant":
            self._proposed.append(text)
            return
        if message.role == "user":
            self._english = is_english(text) if self._english is None else self._english
            while self._proposed:
                self.read(self._proposed.pop())
        self.read(text)

    def read(self, text: str) -> None:
        given = _given_in(text)
        self._tokens |= given.tokens
        self._numbers |= given.numbers
        self._dated |= given.dated
        self._named |= given.named

    def find_inventions(self, call: Call, tool: Definition | None) -> Iterator[Finding]:
        if self._english is None:
            return  # a log with no request in it does not show what was given
        searches = "search" in words(call.name)  # a hosted search opens its own hits, which its log may not show
        for parameter, argument in call.arguments.items():
            for key, value in _keyed(parameter, argument):
                if searches and key == "url":
                    continue
                if self._invented(value, key, tool):
                    reason = f'nothing earlier gives the value of "{parameter}"'
                    yield Finding("value_from_nowhere", "HallucinatedArgValue", reason, shown(parameter, value))

    def _invented(self, value: Any, key: str, tool: Definition | None) -> bool:
        if isinstance(value, bool) or value is None:
            return False
        text = str(value).strip()
        if text in self._tokens:
            return False
        if isinstance(value, int | float) or _NUMBER.fullmatch(text):
            return len(text) < 40 and self._invented_number(abs(float(text.replace(",", ""))), key, tool)
        if len(text) > 300 or len(text.split()) > _MAX_WORDS or "*" in text:
            return False
        said = tokens(text)
        # That a definition lists a name, or shows it as an example, does not say that it was wanted.
        offered = frozenset() if tool is None else tool.settled if _PROPER.fullmatch(text) else tool.offered
        unknown = self._unknown(said, offered)
        if not unknown or (text.isascii() and not self._unknown(tokens(" ".join(words(text))), offered)):
            return False
        if _DATE_OR_TIME.search(text):
            return bool(self._english) and not self._dated
        if _COMPOSED.intersection(words(key)[-1:]):
            return False
        if any(char.isdigit() for one in unknown for char in one) or addresses(text):
            return not any(map(is_unspaced, said))
        if not self._english or not text.isascii():
            return len(unknown) == len(said) and all(map(is_unspaced, said)) and is_identifier(key)
        if _CODE.fullmatch(text):
            return text.isupper() and not self._named
        # A look-up may try a plausible word, and a new name may add one to words that were given.
        guessing = (tool is None or tool.only_reads) and text.isalpha() and text.islower()
        return not guessing and len(unknown) * 2 >= len(said)

    def _unknown(self, said: list[str], offered: frozenset[str]) -> list[str]:
        return [one for one in said if one not in self._tokens and one not in offered and one not in _FILLER]

    def _invented_number(self, value: float, key: str, tool: Definition | None) -> bool:
        if value in self._numbers or _PAGING.intersection(words(key)):
            return False
        if tool and f"{value:g}" in tool.offered:
            return False
        if is_identifier(key):
            return True
        if value <= 1 or not self._english or len(self._numbers) > _OPERANDS:
            return False
        if not value.is_integer():
            return len(self._numbers) < 2  # nobody makes up a fraction where there was something to divide
        stated = tool.numbers if tool and self._numbers else ()
        return value not in _within_reach(frozenset(self._numbers).union(stated))


def _keyed(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Each scalar with the key nearest to it."""
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _keyed(inner, item)
    elif isinstance(value, list):
        name = key[:80]
        for item in value:
            yield from _keyed(name, item)
    else:
        yield key, value


@lru_cache(maxsize=8)
def _within_reach(given: frozenset[float]) -> frozenset[int]:
    """The given numbers, their total and mean, and all that is one step of arithmetic away from two; rounded."""
    results = [*given, sum(given), sum(given) / (len(given) or 1)]
    for a, b in product(given, repeat=2):
        results += [a + b, a - b, a * b, a / b if b else a, a * b / 100, a * (100 + b) / 100, a * (100 - b) / 100]
    return frozenset(round(result) for result in results if result > 10 or result.is_integer())
