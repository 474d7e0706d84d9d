"""Plain functions as client tools."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from . import protocol
from ._threads import on_thread
from ._values import as_json, with_integers

if TYPE_CHECKING:
    from ._schema import Schema


@dataclass
class ToolResult:
    """What a tool returns to answer with images, or to fail without raising."""

    content: protocol.ContentInput
    is_error: bool = False


class Tool:
    """A function that the model may call, with the input as its keyword arguments.

    The defaults come from the function's name, docstring and annotations, and each argument arrives as an instance of
    its annotation. With an input_schema, it arrives as plain JSON. The model is told a returned string as it is, any
    other value as JSON, and whatever is raised.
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
        self._schema: Schema | None = None
        if not input_schema:
            self._schema = _schema_of(function)
            input_schema = self._schema.json
        self.declaration: protocol.Tool = {
            "name": name or function.__name__,
            "description": description or inspect.getdoc(function) or "",
            "inputSchema": input_schema,
        }

    async def run(self, arguments: dict[str, Any]) -> protocol.ToolCallResult:
        arguments = with_integers(arguments, [self.declaration["inputSchema"]])
        try:
            arguments = self._schema.parse(arguments) if self._schema else arguments
        except ValueError as error:
            return {"content": f"Not run: the input is invalid: {error}", "isError": True}
        value = await call(self.function, **arguments)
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


def _schema_of(function: Callable[..., object]) -> Schema:
    from ._schema import Schema

    try:
        return Schema.of_arguments(function)
    except TypeError as error:
        name = getattr(function, "__name__", function)
        raise TypeError(f"in {name}, {error}; change that, or give the Tool an input_schema") from error
