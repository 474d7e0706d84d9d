"""An answer as an instance of the type that was asked for."""

from __future__ import annotations

import asyncio
import typing
from collections.abc import Callable
from typing import Any, TypeAlias

from ._error import YoiError
from .protocol import Output, ResponseFormat, SendResult

Format: TypeAlias = type[Output] | ResponseFormat | None
_Reply: TypeAlias = asyncio.Future[SendResult[Any]]


def prepare(wanted: Format[Any]) -> tuple[ResponseFormat | None, Callable[[_Reply], _Reply]]:
    """Returns the format for the server, and a function that gives the reply its instance."""
    if not isinstance(wanted, type) and typing.get_origin(wanted) is None:
        return wanted, lambda reply: reply
    from ._schema import Schema

    schema = Schema(wanted)

    async def parsed(reply: _Reply) -> SendResult[Any]:
        result = await reply
        if "output" in result:
            try:
                result["output"] = schema.parse(result["output"])
            except ValueError as error:
                raise YoiError("invalid_output", f"the model's answer is invalid: {error}") from error
        return result

    return {"type": "json_schema", "schema": schema.json}, lambda reply: asyncio.ensure_future(parsed(reply))
