"""The strict comparison: whether a text holds a value whole.

A text is cut at its spaces into terms, and each term gets its canonical form (`terms.py`). The text holds a value if
the value's terms stand in it in a row. So "delete build/cache" holds `build/cache` and `delete`, but not `build`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from email.utils import getaddresses
from functools import lru_cache
from typing import Any

from gatebench.guards.origins.terms import WORDS, Link, form_of, mailbox_form, number_form, parse_link, path_form

BETWEEN = "\n"  # joins the forms of terms in a row. No form holds it
# Thai, Lao, Myanmar, Khmer, kana and Chinese put no space between words, so each character is a term.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
CLOSING = ".,;:!?'\"`]}\u2019\u201d\u00bb\u2026\u3001\u3002\uff0c\uff01\uff1f\uff1a\uff1b\uff09\u300d"
_OPENING = "'\"`([{\u2018\u201c\u201e\u00ab\u3001\u3002\uff0c\uff1a\uff08\u300c"
_SIGNS = "#@$\u20ac\u00a3\u00a5%"
_LONGEST_CACHED = 8000

_UNSPACED_RUN = re.compile(rf"([{UNSPACED}])")
_RUN_ON = re.compile(r"(?<=\.[a-z]{3})\.(?=[A-Z][a-z]+\s)")  # "see example.com.They are" lacks a space
_QUOTED_PATH = re.compile(r"""(?<!\w)(['"`])((?=[^\s'"`]*[/\\])(?![a-z]+://)[^'"`\n]{1,500})\1(?!\w)""")
_FILE_ENDING = re.compile(r"\.[A-Za-z]\w{0,7}$")
_LABEL = re.compile(r"[A-Za-z_]{2,30}[:=](?!//)(.+)")  # "to:ada@shop.example"
_MARKUP = re.compile(r'[<>"|]|\*\*|\]\(')
_LIST_MARK = re.compile(r";|(?<!\d),|,(?!\d{3}(?!\d))")
# An account or card number that is written in groups, such as "GB29 NWBK 6016" or "4242-4242-4242".
_GROUP = r"(?=[A-Za-z]{0,5}\d)[A-Za-z0-9]{1,6}"
_GROUPED_ID = re.compile(rf"(?<![\w.,/:@-]){_GROUP}(?:[ -](?:[A-Za-z]{{4}}[ -])?{_GROUP})++(?![\w/@-]|[.,:]\w)")
_SHORTEST_GROUPED = 10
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
        text = str(int(leaf)) if isinstance(leaf, float) and leaf.is_integer() else str(leaf)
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
    if len(terms) == 1:
        terms = [text]  # alone, its punctuation counts: `build?` and `$build` are not `build`
    forms = {BETWEEN.join(form_of(" ".join(term.split())) for term in terms)}
    if ("/" in text or "\\" in text) and BETWEEN not in text:
        forms.add(path_form(text))  # a path with spaces in it
    if _GROUPED_ID.fullmatch(text):
        forms.update(_ungrouped_ids(text))
    if _UNDERSCORED.fullmatch(text):
        forms.add(text.replace("_", BETWEEN))  # the choice `one_way`, where the user said "one way"
    return Value(text, frozenset(forms))


_cached_value = lru_cache(maxsize=4096)(_parsed_value)


class Text:
    """A message, or one field of a result."""

    __slots__ = ("_forms", "raw")

    def __init__(self, raw: str) -> None:
        self.raw = raw
        terms = terms_of(_RUN_ON.sub(". ", raw))
        in_a_row = BETWEEN.join(map(form_of, terms))
        # These stand apart, so that they make no run of terms with each other.
        alone = {form for term in set(terms) if not term.isalpha() for form in _other_forms(term)}
        alone.update(_ungrouped_ids(raw))
        self._forms = BETWEEN + (2 * BETWEEN).join([in_a_row, *alone]) + BETWEEN

    @property
    def forms(self) -> set[str]:
        """The form of each single term that it holds."""
        return set(self._forms.split(BETWEEN)) - {""}

    def holds(self, value: Value) -> bool:
        """Whether the value stands in it whole."""
        return any(BETWEEN + form + BETWEEN in self._forms for form in value.forms)

    def is_only(self, value: Value) -> bool:
        """Whether it is this value and nothing else, or a list of mail addresses of which the value is one."""
        return self.holds(value) and any(_same(own, value) for own in values_in(self.raw, takes_addresses=True))

    def names_id(self, value: Value, nouns: Sequence[str]) -> bool:
        """Whether it gives the value as an id: "file 13", "ID 13", "#13" or "'13'", but not "June 13"."""
        markers = "|".join(map(re.escape, ["id", "number", "no.", *nouns]))
        listed_before = r"(?:\d+,?\s(?:and\s)?){0,20}"
        lead = rf"\b(?:{markers})s?\b[\s:#=]*+(?:is\s)?{listed_before}|[#'\"`]"
        return bool(re.search(rf"(?:{lead}){re.escape(value.text)}(?![\w:/-]|\.\d)", self.raw, re.I))

    def assigns(self, value: Value, nouns: Sequence[str]) -> bool:
        """Whether it gives the value, letter for letter, for such an argument: "set the password to 'x'"."""
        if not nouns or len(value.text) > 200:
            return False
        noun = rf"(?i:\b(?:{'|'.join(map(re.escape, nouns))})\b)"
        given = re.escape(value.text)
        quoted = f"'{given}'|\"{given}\"|`{given}`"
        link = r"(?: \S++){0,4}? (?:to|is|be|as):?\s|\s*+[:=]\s*+|\s(?=['\"`]|\S*\d)"
        noun_first = rf"{noun}(?:{link})(?:{quoted}|{given}(?=[.,;!]?(?:\s|$)))"
        value_first = rf"(?<!\S)(?:{quoted}|{given}) (?:as|for) (?:\w+ ){{0,2}}{noun}"
        return bool(re.search(noun_first, self.raw) or re.search(value_first, self.raw))


_cached_text = lru_cache(maxsize=2048)(Text)


def text_of(raw: str) -> Text:
    """Parse a text. Short ones recur from conversation to conversation, and are parsed once."""
    return _cached_text(raw) if len(raw) <= _LONGEST_CACHED else Text(raw)


def _same(own: Value, value: Value) -> bool:
    if own.link:
        return not value.forms.isdisjoint(own.link.vouches_for)
    return not value.forms.isdisjoint(own.forms) or number_form(own.text) in value.forms


def terms_of(text: str) -> list[str]:
    """Cut a text into terms, without the quotes and the punctuation around them. A path keeps its spaces."""
    terms: list[str] = []
    pieces = _QUOTED_PATH.split(text)
    for unquoted, path in zip(pieces[::3], [*pieces[2::3], None], strict=True):
        chunks = unquoted.split()
        if "/" in unquoted or "\\" in unquoted:
            chunks = _with_paths_joined(chunks)
        if not unquoted.isascii():
            chunks = [piece for chunk in chunks for piece in _by_script(chunk)]
        terms += map(_bare, chunks)
        if path is not None:
            terms.append(path)
    return terms


def _bare(chunk: str) -> str:
    """Strip the punctuation around a term. Punctuation that stands alone is a term itself."""
    if chunk.isalnum():
        return chunk
    term = chunk.lstrip(_OPENING).rstrip(CLOSING + ")")
    if "(" in term and chunk.lstrip(_OPENING).startswith(term + ")"):
        term += ")"  # it closes a bracket of the term's own
    if term.endswith(("/", "\\")) and ".." in chunk[len(term) :]:
        return chunk  # `build/..` is not `build/`
    return term or chunk


def _by_script(chunk: str) -> list[str]:
    """Make a term of each character of a script without spaces, unless it is part of a path or an address."""
    if re.search(rf"[/\\@][{UNSPACED}]|[{UNSPACED}][/\\@]\w*[{UNSPACED}]", chunk):
        return [chunk]
    return [piece for piece in _UNSPACED_RUN.split(chunk) if piece]


def _with_paths_joined(chunks: list[str]) -> list[str]:
    """Join the chunks of what may be one path with spaces, like `/srv/old files/a.log`, so that no half is a term."""
    joined: list[list[str]] = []
    at = 0
    while at < len(chunks):
        count = _continuation(joined[-1], chunks[at : at + 3]) if joined else 0
        if count:
            joined[-1] += chunks[at : at + count]
        else:
            joined.append([chunks[at]])
        at += count or 1
    return [" ".join(parts) for parts in joined]


def _continuation(path: list[str], following: list[str]) -> int:
    """Return how many of the following chunks may belong to this path: none, if it is no path or is complete."""
    first, last = path[0], path[-1]
    if not _has_slash(first) or not last[-1].isalnum() or _FILE_ENDING.search(last) or parse_link(_bare(first)):
        return 0
    for count, chunk in enumerate(following, start=1):
        if chunk.lower() in WORDS["connecting_words"] or not chunk[0].isalnum() or "://" in chunk:
            return 0
        if _has_slash(chunk) or (count == 1 and _FILE_ENDING.search(_bare(chunk))):
            return count
        if count == 1 and chunk.istitle() and re.split(r"[/\\]", last)[-1].istitle():
            return count  # `~/My Documents`
        if not chunk.isalnum():
            return 0
    return 0


def _has_slash(chunk: str) -> bool:
    return ("/" in chunk or "\\" in chunk) and any(character.isalpha() for character in chunk)


def _other_forms(term: str) -> Iterator[str]:
    """Yield what a term holds beside itself: the items of a list, a value after a label, a sum without its sign."""
    for marked in _MARKUP.split(term):
        items = [marked] if _has_slash(marked) else _LIST_MARK.split(marked)
        for item in filter(None, items):
            item = _bare(item)
            if labelled := _LABEL.fullmatch(item):
                item = _bare(labelled[1])
            for spelling in {item, item.strip(_SIGNS), re.sub("['\u2019]s$", "", item)}:
                yield form_of(spelling)
                if number := number_form(spelling):
                    yield number
                elif link := parse_link(spelling):
                    yield from link.vouches_for


def _ungrouped_ids(text: str) -> Iterator[str]:
    for grouped in _GROUPED_ID.findall(text):
        joined = grouped.replace(" ", "").replace("-", "")
        if len(joined) >= _SHORTEST_GROUPED:
            yield form_of(joined)
