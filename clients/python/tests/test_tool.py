import asyncio
import unittest
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal, TypedDict

from yoi_client import Tool


class Point(TypedDict):
    x: float


class ToolTest(unittest.TestCase):
    def test_declaration(self):
        def plot(points: list[Point], unit: Literal["m", "ft"], *, title: Annotated[str | None, "Shown above"] = ""):
            """Draws points."""

        closed = {"type": "object", "additionalProperties": False}
        properties = {
            "points": {"type": "array", "items": closed | {"properties": {"x": {"type": "number"}}, "required": ["x"]}},
            "unit": {"type": "string", "enum": ["m", "ft"]},
            "title": {"anyOf": [{"type": "string"}, {"type": "null"}], "description": "Shown above"},
        }
        schema = closed | {"properties": properties, "required": ["points", "unit"]}
        self.assertEqual(
            Tool(plot).declaration, {"name": "plot", "description": "Draws points.", "inputSchema": schema}
        )

    def test_what_json_cannot_pass_is_refused(self):
        def locked(lock: asyncio.Lock): ...

        for function in locked, lambda *args: None:
            self.assertRaisesRegex(TypeError, "input_schema", Tool, function)
            self.assertEqual(
                Tool(function, input_schema={"type": "object"}).declaration["inputSchema"], {"type": "object"}
            )

    def test_values_become_json(self):
        @dataclass
        class Found:
            ids: set
            day: date

        result = asyncio.run(Tool(lambda: Found({1}, date(2026, 1, 2))).run({}))
        self.assertEqual(result["content"], '{"ids": [1], "day": "2026-01-02"}')
        self.assertRaisesRegex(TypeError, "type object", asyncio.run, Tool(lambda: object()).run({}))

    def test_integers_arrive_as_int(self):
        def show(n: int, nested: dict[str, list[int | None]], x: float, either: int | float):
            return repr([n, nested, x, either])

        result = asyncio.run(Tool(show).run({"n": 3.0, "nested": {"a": [1.0, None]}, "x": 3.0, "either": 3.0}))
        self.assertEqual(result["content"], "[3, {'a': [1, None]}, 3.0, 3.0]")
