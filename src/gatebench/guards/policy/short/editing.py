"""Changing what a short policy's file says, while its comments, its order and its layout stay."""

import codecs
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from gatebench.errors import InputError
from gatebench.files.decoding import decode
from gatebench.files.document import Document, Keys, parse

# Whatever stands before a comment: a quoted text, a `#` inside a word, or any other character.
_COMMENT = re.compile(r"""(?:\B"(?:\\.|[^"\\])*"|\B'[^']*'|\S#|[^#])*+(#.*)""")


def edited(document: Document, data: dict[str, Any], *, dispensable: Collection[str] = ()) -> str:
    """Return a file's text, changed so that it says `data`. Raises InputError if that cannot be done exactly.

    A comment whose line goes is moved to the end, unless it is one of `dispensable`.
    """
    if repr(data) == repr(document.data):
        return document.source
    copy = parse(document.path, document.source)
    _change(copy.editable, document.data, data, ())
    text = copy.text()
    lost = Counter(comments_in(document.source).values()) - Counter(comments_in(text).values())
    text += "".join(f"{comment}\n" for comment in lost if comment not in dispensable)
    if parse(document.path, text).data != data:
        raise InputError(f"{document.path}: cannot be edited where it merges with `<<`; write those lines out")
    return text


def saved_like(path: Path, text: str) -> str:
    """Return a text with the line ends of the file that it replaces, and with its UTF-8 byte order mark."""
    saved = path.read_bytes() if path.is_file() else b""
    old = decode(saved)
    if 2 * old.count("\r\n") > old.count("\n"):
        text = text.replace("\n", "\r\n")
    return "\ufeff" + text if saved.startswith(codecs.BOM_UTF8) else text


def comments_in(text: str) -> dict[int, str]:
    """Return the comments of some YAML, by the number of their line."""
    found = enumerate(map(_COMMENT.fullmatch, text.splitlines()), 1)
    return {number: comment[1].rstrip() for number, comment in found if comment}


def is_inline(keys: Keys, value: Any) -> bool:
    """Whether a value is best written on its key's line: a list, a tool that only reads, or an argument's rule."""
    if isinstance(value, list):
        return keys[0] != "rules"
    return not isinstance(value, dict) or not value or len(keys) > 3 or value.get("does") == "read"


def _change(node: Any, old: dict[str, Any], new: dict[str, Any], place: Keys) -> None:
    for key in old.keys() - new.keys():
        del node[key]
    for at, (key, value) in enumerate(new.items()):
        keys = (*place, key)
        if key not in old:
            node.insert(at, _styled(key, keys), _styled(value, keys))
        elif repr(old[key]) == repr(value):
            continue
        elif type(old[key]) is not type(value) or not old[key] or not _is_own(node, key):
            node[key] = _styled(value, keys)
        elif isinstance(value, dict):
            _change(node[key], old[key], value, keys)
        else:
            _change_list(node[key], old[key], value, keys)


def _is_own(node: Any, key: str) -> bool:
    """Whether a key holds a mapping or a list that no alias or `<<` shares, so that a change reaches nothing else."""
    held = dict(node.non_merged_items()).get(key)
    return isinstance(held, CommentedMap | CommentedSeq) and not held.anchor.value


def _change_list(node: Any, old: list[Any], new: list[Any], keys: Keys) -> None:
    kept = [repr(item) for item in old if repr(item) in map(repr, new)]
    for at in reversed(range(len(old))):
        if repr(old[at]) not in kept:
            del node[at]
    for at, item in enumerate(new):
        if repr(item) not in kept:
            node.insert(at, _styled(item, keys))


def _styled(value: Any, keys: Keys) -> Any:
    if isinstance(value, dict):
        node: Any = CommentedMap({_styled(key, keys): _styled(item, (*keys, key)) for key, item in value.items()})
    elif isinstance(value, list):
        node = CommentedSeq(_styled(item, keys) for item in value)
    elif isinstance(value, str) and not value.isprintable():
        return DoubleQuotedScalarString(value)
    else:
        return value
    if is_inline(keys, value):
        node.fa.set_flow_style()
    return node
