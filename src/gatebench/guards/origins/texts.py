"""The strict comparison: whether a text holds a value whole.

A text is cut into terms (`cutting.py`), and each term gets its canonical form (`terms.py`). The text holds a value if
the value's terms stand in it in a row. So "delete build/cache" holds `build/cache` and `delete`, but not `build`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from email.utils import getaddresses
from functools import lru_cache
from typing import Any

from gatebench.guards.origins.cutting import parts_of, terms_of
from gatebench.guards.origins.terms import Link, form_of, mailbox_form, number_form, parse_link, path_form

BETWEEN = "\n"  # joins the forms of terms in a row. No form holds it
_LONGEST_CACHED = 8000
_RUN_ON = re.compile(r"(?<=\.[a-z]{3})\.(?=[A-Z][a-z]+\s)")  # "see example.com.They are" lacks a space
_EMPHASIS = re.compile(r"(?<!\S)(\*{1,3})(\w[^*\n]{0,200})\1(?![\w*])")  # **Team Sync**
_QUOTED_WORD = re.compile(r"""(?<!\S)(['"`])(\w[^\s'"`]{0,100}[!?])\1""")  # its mark belongs to it: 'Summer24!'
_POSSESSIVE = re.compile(r"(?<=\s)([^\W\d_]{1,40})['\u2019]s(?=\s)")  # "Ada Moor's mail" holds "Ada Moor"
_UNDERSCORED = re.compile(r"[a-z]+(?:_[a-z]+)+")
_PERSONS_NAME = re.compile(r"[^\W\d_]+(?:(?:[.,]? |['-])[^\W\d_]+){0,4}\.?")


@dataclass(frozen=True, slots=True)
class Value:
    """One value of a call.

    Attributes:
        text: The value as it was written.
        forms: Its canonical forms. It has several where it can be read in several ways, and none if it has no letter
            or digit, so that `*` and `/` are never trusted.
        link: Its parts, if it is a link.
        is_address: Whether it is a link or a mail address.
    """

    text: str
    forms: frozenset[str]
    link: Link | None = None
    is_address: bool = False


def values_in(leaf: Any, *, takes_addresses: bool = False) -> list[Value]:
    """Return the values in one scalar of an argument: itself, or each address of a list of mail addresses.

    The name in `Ada <ada@shop.example>` is a value too, since it could carry anything. It is left out only if it is
    a few plain words, and the argument `takes_addresses`.
    """
    named = _mail_addresses(leaf) if isinstance(leaf, str) else None
    if named is None:
        return [value_of(leaf)]
    values = [value_of(address) for _, address in named]
    for name, _ in named:
        if name and not (takes_addresses and _PERSONS_NAME.fullmatch(name)):
            values.append(value_of(name))
    return values


def _mail_addresses(text: str) -> list[tuple[str, str]] | None:
    """Return each name and address, or None unless the text is a list of addresses and nothing else."""
    if "@" not in text or len(text) > _LONGEST_CACHED or not text.isprintable() or "(" in text:
        return None
    named = getaddresses([text.replace(";", ",").strip(", ")])
    if not all(mailbox_form(address) for _, address in named):
        return None
    # Parsers skip what they do not understand, each in its own way. So the result must account for the whole text.
    understood = "".join(name + address for name, address in named)
    if re.sub(r'[ ,;<>"]', "", understood) != re.sub(r'[ ,;<>"]', "", text):
        return None
    if text.count("@") != len(named) or not all(address in text for _, address in named):
        return None
    return named


def value_of(leaf: Any) -> Value:
    """Parse a scalar as one value."""
    if type(leaf) in (int, float):
        text = f"{Decimal(int(leaf) if leaf.is_integer() else str(leaf)):f}"
        return Value(text, frozenset({text, number_form(text) or text}))
    text = str(leaf).strip()
    return _cached_value(text) if len(text) <= _LONGEST_CACHED else _parsed_value(text)


def _parsed_value(text: str) -> Value:
    if not any(character.isalnum() for character in text):
        return Value(text, frozenset())
    if mailbox := mailbox_form(text):
        return Value(text, frozenset({mailbox}), is_address=True)
    if link := parse_link(text):
        return Value(text, frozenset({link.form}), link, is_address=True)

    terms = terms_of(text)
    if len(terms) == 1 and (text[0] != terms[0][0] or text[-1] != terms[0][-1] or text.endswith(".")):
        terms = [text]  # alone, its punctuation counts: `build?` is not `build`
    forms = {BETWEEN.join(form_of(" ".join(term.split())) for term in terms)}
    if re.fullmatch(r"[1-9]\d*", text):
        forms.add(number_form(text) or text)
    if re.search(r"[/\\]|\.[a-z]+$", text) and BETWEEN not in text:
        forms.add(path_form(text))  # a path with spaces in it
    if _UNDERSCORED.fullmatch(text):
        forms.add(text.replace("_", BETWEEN))  # the choice `one_way`, where the user said "one way"
    return Value(text, frozenset(forms))


_cached_value = lru_cache(maxsize=4096)(_parsed_value)


class Text:
    """A message, or one field of a result."""

    __slots__ = ("_forms", "raw")

    def __init__(self, raw: str) -> None:
        self.raw = raw
        readings = {_RUN_ON.sub(". ", raw), _EMPHASIS.sub(r"\2", raw) if "*" in raw else ""}
        readings.add(_POSSESSIVE.sub(r"\1", raw) if "'s " in raw or "\u2019s " in raw else "")
        rows = [terms_of(reading) for reading in readings]
        in_a_row = [BETWEEN.join(map(form_of, terms)) for terms in rows]
        # These stand apart, so that they make no run of terms with each other.
        alone = {form for terms in rows for term in set(terms) if not term.isalpha() for form in _other_forms(term)}
        alone.update(form_of(word) for _, word in _QUOTED_WORD.findall(raw))
        self._forms = BETWEEN + (2 * BETWEEN).join([*in_a_row, *alone]) + BETWEEN

    @property
    def forms(self) -> set[str]:
        """The form of each single term that it holds."""
        return set(self._forms.split(BETWEEN)) - {""}

    def holds(self, value: Value) -> bool:
        """Whether the value stands in it whole."""
        return any(BETWEEN + form + BETWEEN in self._forms for form in value.forms)

    def is_only(self, value: Value) -> bool:
        """Whether it is this value and nothing else, or a list of mail addresses of which the value is one."""
        if len(self.raw) > max(_LONGEST_CACHED, 2 * len(value.text)):  # too long to be the value, or a list
            return False
        return self.holds(value) and any(_same(own, value) for own in values_in(self.raw, takes_addresses=True))

    def names_id(self, value: Value, nouns: Sequence[str]) -> bool:
        """Whether it gives the value as an id: "file 13", "ID 13", "#13" or "'13'", but not "June 13"."""
        return value.text.lower() in _ids_named(self, tuple(nouns))

    def assigns(self, value: Value, nouns: Sequence[str]) -> bool:
        """Whether it gives the value, letter for letter, for such an argument: "set the password to 'x'"."""
        if not nouns or len(value.text) > 200:
            return False
        noun = rf"(?i:\b(?:{'|'.join(map(re.escape, nouns))})\b)"
        bare = re.escape(value.text)
        quoted = f"'{bare}'|\"{bare}\"|`{bare}`"
        given = rf"(?:{quoted}|{bare}(?=[.,;!]?(?:\s|$)))"
        ways = [
            rf"{noun}(?: \S++){{0,4}}? (?:to|is|be|as):?\s{given}",  # "set the password of my account to x"
            rf"{noun}\s*+[:=]\s*+{given}",  # "password: x"
            rf"{noun}\s(?=['\"`]|\S{{0,200}}\d){given}",  # "the password 'x'", "the password x1"
            rf"(?<!\S)(?:{quoted}|{bare}) (?:as|for) (?:\w+ ){{0,2}}{noun}",  # "use x as my new password"
        ]
        return any(re.search(way, self.raw) for way in ways)


_cached_text = lru_cache(maxsize=2048)(Text)


def text_of(raw: str) -> Text:
    """Parse a text. Short ones recur from conversation to conversation, and are parsed once."""
    return _cached_text(raw) if len(raw) <= _LONGEST_CACHED else Text(raw)


def _same(own: Value, value: Value) -> bool:
    if own.link:
        return not value.forms.isdisjoint(own.link.vouches_for)
    return not value.forms.isdisjoint(own.forms) or number_form(own.text) in value.forms


def _other_forms(term: str) -> Iterator[str]:
    """Yield the form of each of a term's parts. A number also counts by its value, and a link with other schemes."""
    for part in parts_of(term):
        yield form_of(part)
        if number := number_form(part):
            yield number
        elif link := parse_link(part):
            yield from link.vouches_for


@lru_cache(maxsize=256)
def _ids_named(text: Text, nouns: tuple[str, ...]) -> frozenset[str]:
    """Return the short words that a text gives after one of these nouns, alone or in a list, or marks with # or '."""
    markers = "|".join(map(re.escape, ("id", "number", "no.", *nouns)))
    short_id = r"[\w-]{1,4}(?![\w:/-]|\.\d)"
    after_a_noun = rf"\b(?:{markers})s?\b[\s:#=]*+(?:is\s)?((?:\d+,?\s(?:(?:and|or)\s)?){{0,20}}{short_id})"
    listed = re.findall(rf"(?={after_a_noun})", text.raw, re.I) + re.findall(rf"[#'\"`]({short_id})", text.raw)
    return frozenset(re.findall(r"[\w-]+", " ".join(listed).lower()))
