"""`--agent file.py:function`."""

import asyncio
import inspect
import keyword
import re
from collections.abc import Callable, Mapping
from functools import reduce
from operator import or_
from typing import Any, Literal, NotRequired, TypedDict

from gatebench.agents.own import GatedTools, OwnAgent
from gatebench.errors import Failure, InputError, describe
from gatebench.processes.identity import fingerprint_of, imports_behind
from gatebench.processes.plugins import Plugin, find_plugin
from gatebench.processes.threads import USER_FAULTS, within
from gatebench.tools.schema import description_of
from gatebench.trace import Tool
from gatebench.values.frozen import thaw

_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool, "null": type(None)}


class Function(OwnAgent):
    runs_user_code = True

    def __init__(self, source: str | Callable[..., Any], timeout: float) -> None:
        self._source = find_plugin(source) if isinstance(source, str) else source
        self.in_memory = not isinstance(source, str)
        if not callable(self._loaded()):
            raise InputError(f"--agent {source}: is no function of the prompt and the tools")
        if isinstance(plugin := self._source, Plugin):
            super().__init__(plugin.label, plugin.fingerprint, plugin.imports(), timeout)
        else:
            name = getattr(source, "__name__", "agent").strip("<>")
            super().__init__(name, fingerprint_of(source), imports_behind(source), timeout)

    def _loaded(self) -> Any:
        return self._source.load() if isinstance(self._source, Plugin) else self._source

    def answer(self, system: str, prompt: str, tools: GatedTools) -> str:
        function = self._loaded()
        extra = {"system": system} if "system" in inspect.signature(function).parameters else {}

        def run() -> Any:
            answer = function(prompt, [_as_callable(tool, tools) for tool in tools.definitions], **extra)
            # On a loop of its own, since its tools block.
            return asyncio.run(asyncio.wait_for(answer, self._timeout + 1)) if inspect.isawaitable(answer) else answer

        try:
            answer = within(self._timeout, run)
        except USER_FAULTS as error:
            raise Failure(f"the agent failed: {describe(error)}") from None
        if not isinstance(answer, str | None):
            raise Failure(f"the agent returned {type(answer).__name__}, not its answer as text")
        return answer or ""


def _as_callable(tool: Tool, tools: GatedTools) -> Callable[..., str]:
    required = tool.parameters.get("required", ())
    names = {_identifier(name): name for name in sorted(tool.properties, key=lambda name: name not in required)}
    parameters = []
    for identifier, name in names.items():
        schema = tool.properties[name]
        kind, default = _annotation(schema, tool.parameters.get("$defs", {})), thaw(schema.get("default"))
        if name not in required and default is None:
            kind = kind | None
        default = inspect.Parameter.empty if name in required else default
        parameters.append(
            inspect.Parameter(identifier, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=kind)
        )
    signature = inspect.Signature(parameters, return_annotation=str)

    def call(*arguments: Any, **keywords: Any) -> str:
        given = dict(zip(names, arguments, strict=False)) | keywords
        # Frameworks fill in every default, which the model did not choose.
        chosen = {
            key: value for key, value in given.items() if key not in names or value != signature.parameters[key].default
        }
        result = tools.call(tool.name, {names.get(key, key): value for key, value in chosen.items()})
        return result.error or result.text

    described = [f"    {key}: {text}" for key, name in names.items() if (text := description_of(tool.properties[name]))]
    call.__name__ = call.__qualname__ = tool.name
    call.__doc__ = "\n".join([tool.description or tool.name, *(["", "Args:", *described] if described else [])])
    call.__annotations__ = {one.name: one.annotation for one in parameters} | {"return": str}
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call


def _identifier(name: str) -> str:
    plain = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{plain}_" if keyword.iskeyword(plain) else plain


def _annotation(schema: Mapping[str, Any], definitions: Mapping[str, Any], depth: int = 0) -> Any:
    if depth > 5 or not isinstance(schema, Mapping):
        return Any
    if "$ref" in schema:
        return _annotation(definitions.get(str(schema["$ref"]).rpartition("/")[2], {}), definitions, depth + 1)
    if (choices := schema.get("enum")) and all(isinstance(one, str | int) for one in choices):
        return Literal[tuple(choices)]
    kind = schema.get("type")
    if branches := schema.get("anyOf") or (isinstance(kind, list) and [{**schema, "type": one} for one in kind]):
        return reduce(or_, (_annotation(one, definitions, depth + 1) for one in branches))
    if kind == "array":
        return list[_annotation(schema.get("items", {}), definitions, depth + 1)]  # type: ignore[misc]
    if kind == "object" and isinstance(properties := schema.get("properties"), Mapping) and properties:
        fields = {name: _annotation(one, definitions, depth + 1) for name, one in properties.items()}
        optional = {name: NotRequired[one] for name, one in fields.items() if name not in schema.get("required", ())}
        return TypedDict("Fields", fields | optional)  # type: ignore[operator]
    return dict[str, Any] if kind == "object" else _TYPES.get(str(kind), Any)
