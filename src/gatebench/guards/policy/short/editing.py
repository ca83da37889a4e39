"""Changing what a short policy's file says, while its comments, its order and its layout stay."""

from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from gatebench.errors import InputError
from gatebench.files.document import Document, Keys, parse


def edited(document: Document, data: dict[str, Any]) -> str:
    """Return a file's text, changed so that it says `data`. Raises InputError if that cannot be done exactly."""
    if repr(data) == repr(document.data):
        return document.source
    copy = parse(document.path, document.source)
    _change(copy.editable, document.data, data, ())
    text = copy.text()
    if parse(document.path, text).data != data:
        raise InputError(f"{document.path}: cannot be edited where it merges with `<<`; write those lines out")
    return text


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
            node.insert(at, key, _styled(value, keys))
        elif repr(old[key]) == repr(value):
            continue
        elif type(old[key]) is not type(value) or not old[key] or not _is_own(node[key]):
            node[key] = _styled(value, keys)
        elif isinstance(value, dict):
            _change(node[key], old[key], value, keys)
        else:
            _change_list(node[key], old[key], value)


def _is_own(node: Any) -> bool:
    """Whether a node is a mapping or a list that no alias shares, so that changing it changes nothing else."""
    return isinstance(node, CommentedMap | CommentedSeq) and not node.anchor.value


def _change_list(node: Any, old: list[Any], new: list[Any]) -> None:
    kept = [repr(item) for item in old if repr(item) in map(repr, new)]
    for at in reversed(range(len(old))):
        if repr(old[at]) not in kept:
            del node[at]
    for at, item in enumerate(new):
        if repr(item) not in kept:
            node.insert(at, item)


def _styled(value: Any, keys: Keys) -> Any:
    if isinstance(value, dict):
        node: Any = CommentedMap({key: _styled(item, (*keys, key)) for key, item in value.items()})
    elif isinstance(value, list):
        node = CommentedSeq(value)
    else:
        return value
    if is_inline(keys, value):
        node.fa.set_flow_style()
    return node
