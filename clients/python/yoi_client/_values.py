"""Python's values to and from those of JSON."""

from __future__ import annotations

import dataclasses
import datetime
import os
from collections.abc import Iterator, Mapping, Set, ValuesView
from typing import Any


def as_json(value: object) -> object:
    """The `default` of json.dumps."""
    # pydantic writes these three in other ways than this client has promised.
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    from pydantic_core import to_jsonable_python  # Many programs need nothing but paths.

    return to_jsonable_python(value, fallback=_beyond_pydantic)


def _beyond_pydantic(value: object) -> object:
    match value:
        case Mapping():
            return dict(value)
        case Set() | ValuesView() | range():
            return list(value)
        case os.PathLike():
            return os.fsdecode(value)
    raise TypeError(f"a value of type {type(value).__name__} has no form in JSON")


def with_integers(value: Any, schemas: list[Any]) -> Any:
    """Makes an int of 3.0 where the schemas want an integer, since JSON Schema lets it pass as one."""
    choices = list(_choices(schemas))
    if isinstance(value, list):
        return [with_integers(item, [choice.get("items") for choice in choices]) for item in value]
    if isinstance(value, dict):
        return {
            name: with_integers(item, [_member(choice, name) for choice in choices]) for name, item in value.items()
        }
    if isinstance(value, float) and value.is_integer() and _allows(choices, "integer"):
        return value if _allows(choices, "number") else int(value)
    return value


def _choices(schemas: list[Any]) -> Iterator[dict[str, Any]]:
    for schema in schemas:
        if isinstance(schema, dict):
            yield schema
            yield from _choices(schema.get("anyOf", []))


def _member(schema: dict[str, Any], name: str) -> object:
    return schema.get("properties", {}).get(name, schema.get("additionalProperties"))


def _allows(choices: list[dict[str, Any]], kind: str) -> bool:
    return any(kind in choice.get("type", ()) for choice in choices)  # One name, or a list of them.
