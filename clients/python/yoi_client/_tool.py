"""Plain functions as client tools."""

from __future__ import annotations

import inspect
import json
import types
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

from . import protocol
from ._threads import on_thread
from ._values import as_json, with_integers

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", types.NoneType: "null"}


@dataclass
class ToolResult:
    """What a tool returns to answer with images, or to fail without raising."""

    content: protocol.ContentInput
    is_error: bool = False


class Tool:
    """A function that the model may call, with the input as its keyword arguments.

    The defaults come from the function's name, docstring and annotations. The model is told a returned string as
    it is, any other value as JSON, and whatever is raised.
    """

    def __init__(
        self,
        function: Callable[..., object],
        *,
        name: str | None = None,
        description: str | None = None,
        input_schema: dict[str, Any] | None = None,
    ) -> None:
        self.function = function
        self.declaration: protocol.Tool = {
            "name": name or function.__name__,
            "description": description or inspect.getdoc(function) or "",
            "inputSchema": input_schema or _input_schema(function),
        }

    async def run(self, arguments: dict[str, Any]) -> protocol.ToolCallResult:
        value = await call(self.function, **with_integers(arguments, [self.declaration["inputSchema"]]))
        if isinstance(value, ToolResult):
            return {"content": value.content, "isError": value.is_error}
        return {"content": value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=as_json)}


Tools: TypeAlias = Iterable[Tool | Callable[..., object]]


def as_tools(tools: Tools) -> list[Tool]:
    return [tool if isinstance(tool, Tool) else Tool(tool) for tool in tools]


async def call(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
    """Calls either kind of function. One that may block gets a thread, so that other turns go on."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    value = await on_thread(lambda: function(*args, **kwargs))
    return await value if inspect.isawaitable(value) else value


def _input_schema(function: Callable[..., object]) -> dict[str, Any]:
    hints = typing.get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters.values()
    for p in parameters:
        if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            raise TypeError(f"the parameter {p} is not one keyword; give the Tool an input_schema")
    required = [p.name for p in parameters if p.default is p.empty]
    return _object({p.name: hints.get(p.name, Any) for p in parameters}, required)


def _object(hints: dict[str, Any], required: list[str]) -> dict[str, Any]:
    properties = {name: _schema(hint) for name, hint in hints.items()}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _schema(hint: Any) -> dict[str, Any]:
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is Any:
        return {}
    if origin in _SCALARS:
        return {"type": _SCALARS[origin]}
    if origin is Annotated:
        notes = [note for note in args[1:] if isinstance(note, str)]
        return _schema(args[0]) | ({"description": " ".join(notes)} if notes else {})
    if origin is Literal:
        kinds = {type(value) for value in args}
        return (_schema(kinds.pop()) if len(kinds) == 1 else {}) | {"enum": list(args)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_schema(choice) for choice in args]}
    if origin is list:
        return {"type": "array", "items": _schema(args[0] if args else Any)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(args[1] if args else Any)}
    if typing.is_typeddict(hint):
        return _object(typing.get_type_hints(hint), sorted(hint.__required_keys__))
    raise TypeError(f"{hint} is not a type of JSON; annotate with one, or give the Tool an input_schema")
