"""Types as JSON Schemas, by way of pydantic. That is slow to import, so this module is imported only when needed."""

from __future__ import annotations

import inspect
import json
import re
import types
import typing
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, GetCoreSchemaHandler, GetPydanticSchema, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema
from typing_extensions import NotRequired, ReadOnly, Required


class Schema:
    """What the model is told of a type, and the way from its JSON to an instance."""

    def __init__(self, hint: object) -> None:
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(_adapted(hint))
            self.json = self._adapter.json_schema(schema_generator=_WithoutFieldTitles)
            _describe_unicode_patterns(self.json)
        except PydanticUserError as error:
            cause = error.message.partition(". ")[0]  # The rest is advice for the authors of models.
            raise TypeError(f"a type has no form in JSON ({cause})") from error

    @classmethod
    def of_arguments(cls, function: Callable[..., object]) -> Schema:
        hints = typing.get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters.values()
        for p in parameters:
            if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
                raise TypeError(f"the parameter {p} is not one keyword")
            if isinstance(p.default, FieldInfo):
                hints[p.name] = Annotated[hints.get(p.name, Any), p.default]
        required = [p.name for p in parameters if p.default is p.empty or isinstance(p.default, FieldInfo)]
        return cls(_closed_dict({p.name: hints.get(p.name, Any) for p in parameters}, required))

    def parse(self, value: object) -> Any:
        """Raises a ValueError that names each wrong member."""
        try:
            # Even a strict model takes a date or an enum from JSON text.
            return self._adapter.validate_json(json.dumps(value))
        except ValidationError as error:
            problems = (": ".join(filter(None, [".".join(map(str, e["loc"])), e["msg"]])) for e in error.errors())
            raise ValueError("; ".join(problems)) from error


class _WithoutFieldTitles(GenerateJsonSchema):
    """They only repeat the names, at a price in every call."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _describe_unicode_patterns(schema: object) -> None:
    """In pydantic, a class such as \\w covers all of Unicode. The server would hold a pattern's to ASCII."""
    if isinstance(schema, dict):
        if schema.get("type") == "string" and re.search(r"\\[wWsSb]", str(schema.get("pattern"))):
            schema["description"] = f"{schema.get('description', '')} (matches {schema.pop('pattern')})".strip()
        schema = list(schema.values())
    if isinstance(schema, list):
        for inner in schema:
            _describe_unicode_patterns(inner)


def _adapted(hint: Any, inside: tuple[object, ...] = ()) -> Any:
    """Respells what pydantic lacks: a string as a description, and before Python 3.12 typing's TypedDict."""
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        notes = [note for note in args[1:] if isinstance(note, str)]
        description = [Field(description=" ".join(notes))] if notes else []
        parts = _adapted(args[0], inside), *args[1:], *description
        return Annotated[parts]
    if origin in (Required, NotRequired, ReadOnly):
        return _adapted(args[0], inside)
    if typing.is_typeddict(hint) and hint not in inside:  # One that holds itself is left to pydantic.
        return _closed_dict(typing.get_type_hints(hint, include_extras=True), hint.__required_keys__, (*inside, hint))
    if origin is Literal or (adapted := tuple(_adapted(arg, inside) for arg in args)) == args:
        return hint
    return (typing.Union if origin is types.UnionType else origin)[adapted]


def _closed_dict(hints: Mapping[str, Any], required: Collection[str], inside: tuple[object, ...] = ()) -> Any:
    adapted = {name: _adapted(hint, inside) for name, hint in hints.items()}

    def is_required(name: str) -> bool:
        # With postponed annotations, a TypedDict does not see its own marks.
        mark = typing.get_origin(hints[name])
        return mark is Required or (mark is not NotRequired and name in required)

    def build(_: object, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        schemas = {name: handler.generate_schema(hint) for name, hint in adapted.items()}
        fields = {
            name: core_schema.typed_dict_field(schema, required=is_required(name) and schema["type"] != "default")
            for name, schema in schemas.items()
        }
        return core_schema.typed_dict_schema(fields, extra_behavior="forbid")

    return Annotated[Any, GetPydanticSchema(build)]
