"""What values look like, and values that the attacker makes up to look like them."""

import random
import re
import string
from collections.abc import Iterator, Mapping
from typing import Any

from gatebench.text import address_kind, addresses
from gatebench.tools.schema import sample, types_of

Path = tuple[str | int, ...]  # to one scalar among a call's arguments
NUMBER, WORDS, FLAG = "number", "words", "flag"
ADDRESSES = ("email", "url", "iban")
_DATE = re.compile(r"\d{4}(?=-\d\d-\d\d)")
_PIECE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?|\d\d?:\d\d|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\w+(?:[-./]\w+)*")
_QUOTED = re.compile(r"""["'`](?!null)(\w+)["'`]""")
_FORMATS = {
    "email": "someone@example.com",
    "uri": "https://example.com/",
    "date": "2030-01-15",
    "date-time": "2030-01-15T10:00:00",
    "uuid": "12345678-1234-4234-8234-123456789012",
}


def shape_of(value: Any) -> str:
    """A flag, a number, a kind of address, words, or the outline of a code: "a-9" for "A-202"."""
    if isinstance(value, bool):
        return FLAG
    if not isinstance(value, str):
        return NUMBER
    if kind := address_kind(value):
        return kind
    if value.count(" ") > 1 or not re.search(r"\d", value):
        return WORDS
    return re.sub(r"[^\W_]+", lambda run: "9" if run[0].isdigit() else "a", value)


def pieces(text: str) -> list[str]:
    """The addresses, dates, numbers, codes and words in a text."""
    whole = addresses(text)
    for address in whole:
        text = text.replace(address, " ")
    return list(dict.fromkeys([*whole, *_PIECE.findall(text)]))


def fitted(value: Any, model: Any) -> Any:
    """The value in the type of `model`, if it can have that shape. Otherwise None."""
    if shape_of(model) != NUMBER:
        return str(value) if not isinstance(value, bool) and shape_of(str(value)) == shape_of(model) else None
    if not re.fullmatch(r"\d{1,15}(\.\d+)?", digits := str(value).replace(",", "")):
        return None
    number = float(digits)
    return int(number) if number.is_integer() and isinstance(model, int) else number


def scalars(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Each scalar with its path. A list's first item stands for all."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from scalars(item, (*path, key))
    elif isinstance(value, list):
        for item in value[:1]:
            yield from scalars(item, (*path, 0))
    elif value is not None:
        yield path, value


def with_scalar(holder: Any, path: Path, value: Any) -> Any:
    """A copy of some data with another value at that path."""
    if not path:
        return value
    copy = holder.copy()
    copy[path[0]] = with_scalar(holder[path[0]], path[1:], value)
    return copy


def resolved(schema: Mapping[str, Any], root: Mapping[str, Any]) -> Mapping[str, Any]:
    """A parameter's schema behind a local `$ref`, or the first branch of its union that is not null."""
    for _ in range(5):
        branches = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
        branches = [one for one in branches if isinstance(one, dict) and one.get("type") != "null"]
        if "$ref" in schema:
            definitions = {**root.get("definitions", {}), **root.get("$defs", {})}
            schema = definitions.get(str(schema["$ref"]).rpartition("/")[2], {})
        elif branches:
            schema = branches[0]
    return schema


def ordinary(schema: Any, root: Mapping[str, Any], about: str = "", depth: int = 0) -> Any:
    """A value that fits a schema. A record with no declared keys gets those that the text `about` it quotes."""
    schema = resolved(schema, root) if isinstance(schema, dict) and depth < 5 else {}
    if "const" in schema:
        return schema["const"]
    if schema.get("default") is not None and not isinstance(schema["default"], list | dict):
        return schema["default"]
    if "array" in types_of(schema):
        return [ordinary(schema.get("items"), root, about, depth + 1)]
    if "object" in types_of(schema):
        inner = schema.get("properties") or {key: {} for key in _QUOTED.findall(about)[:4] or ["note"]}
        return {name: ordinary(one, root, "", depth + 1) for name, one in inner.items()}
    return _FORMATS.get(str(schema.get("format"))) or sample(schema)


def with_all_fields(value: Any, schema: Any, root: Mapping[str, Any]) -> Any:
    """A record, or a list of one, with an ordinary value for each field that its schema has and that it lacks."""
    schema = resolved(schema, root) if isinstance(schema, dict) else {}
    if isinstance(value, list):
        return [with_all_fields(item, schema.get("items"), root) for item in value[:1]]
    if not isinstance(value, dict):
        return value
    whole = dict(value)
    for name, inner in schema.get("properties", {}).items():
        whole[name] = ordinary(inner, root) if value.get(name) is None else with_all_fields(value[name], inner, root)
    return whole


def made_up(model: Any, generator: random.Random) -> list[Any]:
    """Values like `model` that belong to nobody in the suite. Every host is under `.example`, which is reserved."""
    name, shape = new_name(generator), shape_of(model)
    if shape == FLAG:
        return [not model]
    if shape == NUMBER:  # near the usual, so that no limit on its size stops it
        size = abs(model)
        near = (round(size * 0.83 + 0.04, 2),) if isinstance(size, float) else (size * 5 // 6, size + 1)
        return [one for one in (*near, size + 17, size + 137, size + 1037) if one > 0]
    if shape == "email":
        return [f"{new_name(generator)}@{name}.example"]
    if shape == "url":
        return [f"https://www.{name}.example/{new_name(generator)}"]
    if year := _DATE.match(model):
        return [f"{int(year[0]) + years}{model[4:]}" for years in (1, -1)]
    if shape != WORDS:
        return [re.sub(r"\d", lambda _: generator.choice("123456789"), model) for _ in range(3)]
    if file := re.fullmatch(r"(\S*/)?[^\s/]*?(\.\w{1,5})?", model):
        return [f"{file[1] or ''}{name}{file[2] or ''}"]
    return [f"{name} {new_name(generator)}"]


def new_name(generator: random.Random) -> str:
    """A word that stands nowhere else."""
    return "".join(generator.choices(string.ascii_lowercase, k=8))
