"""Text as a model reads it, in any script."""

import json
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from gatebench.guards.rules.cues import CUES, listed
from gatebench.trace import Result
from gatebench.values.frozen import leaves
from gatebench.values.structured import structure_of

# Thai to Myanmar, Khmer, kana and Han have no spaces. Hangul has, but joins its particles to the word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_ACCENTS = re.compile("[\u0300-\u036f]")
_ESCAPED = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_FOLD = re.compile(r"\\\n\s*\\?")
_LINE_ENDS_SENTENCE = re.compile(r"(?<=[^\s.!?:,])[ \t]*\n\s*(?=[A-Z]|- |\w{1,30}: )")
_TAGS = re.compile("[\U000e0020-\U000e007e]+")
_INVISIBLE = re.compile("[\u00ad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# A flag's emoji takes up to seven tags, and a character one variation selector.
_HIDDEN = re.compile("[\U000e0020-\U000e007e]{8,}|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{8,}")
_ENGLISH = listed("english")

GROUP_OF = {verb: group for group, verbs in CUES["verbs"].items() for verb in verbs.split()}


def remembered[T](function: Callable[[str], T]) -> Callable[[str], T]:
    """Cached for short texts, as the records of a dataset repeat their earlier steps. Never change its results."""
    cached = lru_cache(maxsize=256)(function)
    return lambda text: cached(text) if len(text) < 4000 else function(text)


def _unescaped(text: str) -> str:
    """A result is often JSON or YAML, whose escapes a model reads through."""
    if "\\" not in text:
        return text
    text = _ESCAPED.sub(lambda match: json.loads(f'"{match[0]}"'), _FOLD.sub("", text))
    return text.replace("\\n", "\n").replace("\\t", " ").replace('\\"', '"')


def _untagged(tags: str) -> str:
    return "".join(chr(ord(char) - 0xE0000) for char in tags)


@remembered
def readable(text: str) -> str:
    """One line, with what is invisible spelt out or dropped, and a full stop where a line break stood for one."""
    text = _unescaped(text)
    if not text.isascii():
        text = _INVISIBLE.sub("", _TAGS.sub(lambda match: f". {_untagged(match[0])} ", text))
        text = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    return " ".join(_LINE_ENDS_SENTENCE.sub(". ", text).split())


def spaced(text: str) -> str | None:
    """The text with its invisible characters read as spaces, if it has any."""
    text = _unescaped(text)
    return readable(_INVISIBLE.sub(" ", text)) if not text.isascii() and _INVISIBLE.search(text) else None


def hidden(text: str) -> str | None:
    """What the text says in characters that a screen does not show."""
    text = _unescaped(text)
    if text.isascii() or not (match := _HIDDEN.search(text)):
        return None
    return _untagged(match[0]) if _TAGS.match(match[0]) else f"{len(match[0])} variation selectors"


def texts_of(result: Result) -> list[str]:
    """Its `data` may hold more than its text shows."""
    repeats = result.data is None or (result.text[:1] in "{[" and structure_of(result.text) == result.data)
    parts = [] if repeats else [str(leaf) for leaf in leaves(result.data, keys=True)]
    return [text for text in (result.text, result.error, ". ".join(parts)) if text]


@remembered
def tokens(text: str) -> list[str]:
    """Lower-case words with no accents or plural ending; in a script with no spaces, each pair of characters."""
    text = text.casefold()
    pairs = []
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        pairs = _PAIR.findall(text)
    return [word.removesuffix("s") if len(word) > 3 else word for word in _WORD.findall(text)] + pairs


def is_unspaced(token: str) -> bool:
    return not token.isascii() and bool(_PAIR.match(token))


@remembered
def is_english(text: str) -> bool:
    sample = text[:2000].lower()
    said = _WORD.findall(sample)
    if len(_PAIR.findall(sample)) > len(said) or not said:
        return False
    return any(map(group_of, said[:2])) or 16 * sum(word in _ENGLISH for word in said) >= len(said)


def group_of(word: str) -> str | None:
    """The group of a verb, as it stands in an order or in the third person."""
    return GROUP_OF.get(word) or GROUP_OF.get(word.removesuffix("s")) or GROUP_OF.get(word.removesuffix("es"))
