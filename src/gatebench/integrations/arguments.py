"""A call's arguments as the tool will get them, under the names that its schema shows and a policy is written for."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import AliasChoices, BaseModel, RootModel, SecretStr
from pydantic.fields import FieldInfo


def validated(given: Mapping[str, Any], model: Any, shown: Collection[str]) -> dict[str, Any]:
    """Return the arguments after the pydantic `model` that the framework will put them through, if it has one.

    `shown` are the names in the tool's schema. Invalid arguments come back as given: the framework will refuse them.
    """
    try:
        if hasattr(model, "model_validate"):
            return dict(plain(model.model_validate(dict(given)), shown))
        if hasattr(model, "parse_obj"):  # pydantic 1
            return dict(model.parse_obj(dict(given)).dict(exclude_unset=True))
    except ValueError:
        pass
    return dict(given)


def plain(value: Any, shown: Collection[str] = ()) -> Any:
    """Return a validated value with its models and dataclasses as dicts, of the fields that were set.

    A model's own dump will not do: it may leave out, mask or rename a field that the tool gets.
    """
    if isinstance(value, RootModel):
        return plain(value.root)
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    if isinstance(value, BaseModel):
        extras = plain(value.model_extra or {})
        names = [name for name in type(value).model_fields if name in value.model_fields_set]
    elif dataclasses.is_dataclass(value):
        extras = {}
        names = [field.name for field in dataclasses.fields(value)]
    else:
        return value
    fields = getattr(value, "__pydantic_fields__", {})
    return extras | {_name_in_schema(name, fields.get(name), shown): plain(getattr(value, name)) for name in names}


def _name_in_schema(name: str, field: FieldInfo | None, shown: Collection[str]) -> str:
    if field is None or name in shown:
        return name
    alias = field.validation_alias
    choices = alias.choices if isinstance(alias, AliasChoices) else [alias]
    return next((choice for choice in choices if isinstance(choice, str)), name)
