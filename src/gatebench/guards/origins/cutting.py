"""Cutting a text into terms: the pieces that can each be a whole value.

A term is what stands between two spaces, without the punctuation around it. Three things have spaces and are still one
term, so that no part of them passes for a value: a path, a number that is written in groups, and a sum like "2 500 €".
Where a path with spaces ends is a guess, unless it stands in quotes.
"""

import re
from collections.abc import Iterator

from gatebench.guards.origins.terms import WORDS, parse_link

# Thai, Lao, Myanmar, Khmer, kana and Chinese put no space between words, so each character is a term.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WIDE_PUNCTUATION = "\u3001\u3002\uff0c\uff01\uff1f\uff1a\uff1b\uff08\uff09\u300c\u300d"
CLOSING = ".,;:!?'\"`]}\u2019\u201c\u201d\u00bb\u2026\u060c\u0964" + _WIDE_PUNCTUATION
_OPENING = "'\"`([{\u2018\u201c\u201e\u00ab" + _WIDE_PUNCTUATION
_CURRENCIES = "$\u20ac\u00a3\u00a5\u20b9\u20a9"
_LONGEST_PATH = 8  # words

_QUOTED_PATH = re.compile(
    rf"""(?<!\w) (['"`]) (
        (?=[^\s'"`]{{0,500}}[/\\]) (?![a-z]+://) [^'"`\n]{{1,500}}                    # "docs/old files"
        | [\w-]{{1,50}} (?:[ ][\w()-]{{1,50}}){{1,3}} \.(?:{"|".join(WORDS["file_endings"])})  # "Q3 report.pdf"
    ) \1 (?!\w)""",
    re.X,
)
_MONEY = rf"\s?(?:[{_CURRENCIES}]|[A-Z]{{3}}\b|(?i:euro|dollar|pound)s?\b)"  # after a sum
_FILE_ENDING = re.compile(r"\.[A-Za-z]\w{0,7}$")
_IN_GROUPS = re.compile(
    rf"""(?<![\w.,/:@+-]) (?:
        (?=[A-Za-z]{{0,3}}\d) \w{{3,4}} ([ -]) (?:\w{{3,4}}\1){{1,8}} (?=[A-Za-z]{{0,3}}\d) \w{{1,4}}  # GB29 NWBK 6016
            (?!{_MONEY})
        | \+\d{{1,3}} (?:[ -]\d{{2,8}}){{1,5}}                                   # +1 415 555 0100
        | \d{{1,3}} (?:[ \u00a0\u202f]\d{{3}}){{1,4}} (?=(?:,\d\d)?{_MONEY})  # 2 500 €
    ) (?![\w/@-]|[.:]\w)""",
    re.X | re.A,
)

# What a term may hold beside itself.
_MARKUP = re.compile(r'[<>"|\u2014]|\]\(')
_PLACEHOLDER = re.compile(r"[/\\]<\w+>")  # /srv/<name>/cache
_LIST_MARK = re.compile(r"[;\u3001\uff0c]|(?<!\d),|,(?!\d)|(?<=[a-z])\((?=(?:[a-z]+|[\w.+-]+@[\w.-]+)\)$)")
_LABELLED = re.compile(r"[A-Za-z_]{2,30}[:=](?!//)(.+)")  # to:ada@shop.example
_DECORATED = re.compile(r"[#@]?(.+?)(?:['\u2019]s|[\uac00-\ud7af]*)")  # #general, Bob's, or with a Korean particle
_SUM = re.compile(rf"(?:[A-Z]{{0,3}}[{_CURRENCIES}])?(-?[\d.,]+)(?:[%{_CURRENCIES}]|[A-Z]{{3}})?")  # US$50, 50EUR
_DECIMAL_COMMA = re.compile(r"(\d+|\d{1,3}(?:\.\d{3})+),(\d\d)")  # 1.234,56


def terms_of(text: str) -> list[str]:
    """Cut a text into terms."""
    terms: list[str] = []
    pieces = _QUOTED_PATH.split(text)
    for unquoted, path in zip(pieces[::3], [*pieces[2::3], None], strict=True):
        chunks = _IN_GROUPS.sub(_ungrouped, unquoted).split()
        if "/" in unquoted or "\\" in unquoted:
            chunks = _with_paths_joined(chunks)
        if not unquoted.isascii():
            chunks = [piece for chunk in chunks for piece in _by_script(chunk)]
        terms += map(_bare, chunks)
        if path is not None:
            terms.append(path)
    return terms


def _ungrouped(number: re.Match[str]) -> str:
    """Write a number without its spaces. "100 and 200" is none, and nor is "100 plus 200", unlike "GB29 NWBK 6016"."""
    groups = re.split(r"[ \u00a0\u202f-]", number[0])
    words = [group for group in groups if group.isalpha()]
    if words and (groups[0].isdigit() or words != groups[1:2] or len(words[0]) != 4):
        return number[0]
    return "".join(groups)


def _bare(chunk: str) -> str:
    """Strip the punctuation around a term. Punctuation that stands alone is a term itself."""
    if chunk.isalnum():
        return chunk
    opened = chunk.lstrip(_OPENING)
    term = opened.rstrip(CLOSING + ")")
    if "(" in term and opened.startswith(term + ")"):
        term += ")"  # it closes a bracket of the term's own
    if term.endswith(("/", "\\")) and opened.startswith(term + ".."):
        return opened  # `build/..` is not `build/`
    return term or chunk


def _by_script(chunk: str) -> list[str]:
    """Make a term of each character of a script without spaces, but for those inside a path or a link's host."""
    if chunk.isascii():
        return [chunk]
    if "://" in chunk:
        path = re.search(rf"[a-z]{{2,10}}://[a-z0-9.-]{{0,60}}[{UNSPACED}]{{1,60}}[a-z0-9-]{{0,60}}\.[!-~]+", chunk)
    else:
        path = re.search(rf"(?<![\w.~-])[\w.~-]*+[/\\][^{_WIDE_PUNCTUATION}]*", chunk, re.A)
    if path is None:
        return _characters(chunk)
    return [*_characters(chunk[: path.start()]), path[0], *_characters(chunk[path.end() :])]


def _characters(chunk: str) -> list[str]:
    return [piece for piece in re.split(rf"([{UNSPACED}])", chunk) if piece]


def _with_paths_joined(chunks: list[str]) -> list[str]:
    """Join the chunks of what may be one path with spaces, like `/srv/old files/a.log`, so that no half is a term."""
    joined: list[str] = []
    start = 0
    while start < len(chunks):
        end = start + 1
        if _is_path(chunks[start]):
            while end < len(chunks) and (count := _continuation(chunks[start:end], chunks[end : end + 3])):
                end += count
        joined.append(" ".join(chunks[start:end]))
        start = end
    return joined


def _has_ended(path: list[str]) -> bool:
    """Whether a path ends in punctuation or a file's ending, or has as many words as one may."""
    return len(path) >= _LONGEST_PATH or not path[-1][-1].isalnum() or bool(_FILE_ENDING.search(path[-1][-10:]))


def _continuation(path: list[str], following: list[str]) -> int:
    """Return how many of the next three chunks may belong to a path.

    The next one does if it is a relative path or a file's name. After a capitalised name, so does a number or another
    such name, as in `~/Photos 2023` and `~/My Documents`. A path that starts at a root may also have up to two plain
    words before a relative path.
    """
    if _has_ended(path):
        return 0
    next_one = following[0]
    if re.match(r"\(\w+\)[/\\]", next_one):  # Program Files (x86)\App
        return 1
    if not next_one[0].isalnum() or next_one.lower() in WORDS["connecting_words"] or "@" in next_one:
        return 0
    if _is_path(next_one) or (_FILE_ENDING.search(_bare(next_one)[-10:]) and not parse_link(_bare(next_one))):
        return 1
    if (next_one.istitle() or next_one[0].isdigit()) and re.split(r"[/\\]", path[-1])[-1].istitle():
        return 1
    if not re.match(r"\W*[/\\]|[A-Za-z]:\\", path[0]):
        return 0
    for count, chunk in enumerate(following, start=1):
        if chunk[0].isalnum() and _is_path(chunk):
            return count
        if not chunk.isalnum() or chunk.lower() in WORDS["connecting_words"]:
            break
    return 0


def _is_path(chunk: str) -> bool:
    has_slash = "/" in chunk or "\\" in chunk
    return has_slash and "://" not in chunk and bool(re.search(r"[^\W\d]", chunk)) and not parse_link(_bare(chunk))


def parts_of(term: str) -> Iterator[str]:
    """Yield what a term holds beside itself, each a whole value.

    Those are the items of a list, what stands between markup, a value after a label, a name without its sign or its
    possessive, and a sum without its currency.
    """
    for marked in [term] if _PLACEHOLDER.search(term) else _MARKUP.split(term):
        is_one = "/" in marked or "\\" in marked
        for item in filter(None, [marked] if is_one else _LIST_MARK.split(marked)):
            item = _bare(item)
            if labelled := _LABELLED.fullmatch(item):
                item = _bare(labelled[1])
            yield item
            decorated = _DECORATED.fullmatch(item) if len(item) < 300 else None
            if decorated and not (item.startswith("@") and "." in item):  # `@ada.dev` is no site
                item = decorated[1]
                yield item
            if amount := _SUM.fullmatch(item):
                comma = _DECIMAL_COMMA.fullmatch(amount[1])
                yield f"{comma[1].replace('.', '')}.{comma[2]}" if comma else amount[1]
