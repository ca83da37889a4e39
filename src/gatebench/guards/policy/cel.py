"""A CEL expression as a small tree. cel-python parses it; this drops the grammar's scaffolding."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import celpy
from celpy.evaluation import celstr

type Form = Literal["name", "text", "list", "field", "index", "method", "function", "==", "in", "other"]
_RELATIONS: dict[str, Form] = {"relation_eq": "==", "relation_ne": "==", "relation_in": "in"}


@dataclass(frozen=True, slots=True)
class Node:
    """One part of an expression.

    Attributes:
        form: What it is. `==` also stands for `!=`, and `other` for all that only combines its parts, such as `&&`.
        word: A variable's, field's, method's or function's name; a text's content; or `!=`.
        parts: Its operands. A field's, method's or index's first part is what it is applied to.
    """

    form: Form
    word: str = ""
    parts: tuple["Node", ...] = ()


@cache
def _environment() -> celpy.Environment:
    return celpy.Environment()


def parse(expression: str) -> Node:
    """Parse an expression that Interbolt has accepted."""
    return _node(_environment().compile(expression))


def _node(tree: Any) -> Node:
    rule = str(tree.data)
    subtrees = [child for child in tree.children if hasattr(child, "data")]
    tokens = [child for child in tree.children if isinstance(child, str)]
    if rule == "literal":
        token: Any = tokens[0]
        return Node("text", str(celstr(token))) if token.type in ("STRING_LIT", "MLSTRING_LIT") else Node("other")
    if rule in ("ident", "dot_ident"):
        return Node("name", str(tokens[0]))
    if rule == "relation" and len(subtrees) == 2:
        operator, right = subtrees
        word = "!=" if operator.data == "relation_ne" else ""
        return Node(_RELATIONS.get(operator.data, "other"), word, (_node(operator.children[0]), _node(right)))

    parts = tuple(part for subtree in subtrees for part in _items(subtree))
    if rule == "member_dot":
        return Node("field", str(tokens[0]), parts)
    if rule == "member_dot_arg":
        return Node("method", str(tokens[0]), parts)
    if rule in ("ident_arg", "dot_ident_arg"):
        return Node("function", str(tokens[0]), parts)
    if rule == "member_index":
        return Node("field", parts[1].word, parts[:1]) if parts[1].form == "text" else Node("index", "", parts)
    if rule == "list_lit":
        return Node("list", "", parts)
    return parts[0] if len(parts) == 1 else Node("other", "", parts)


def _items(tree: Any) -> list[Node]:
    return [_node(child) for child in tree.children] if tree.data == "exprlist" else [_node(tree)]
