import unittest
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
        def dated(day: date): ...

        for function in dated, lambda *args: None:
            self.assertRaisesRegex(TypeError, "input_schema", Tool, function)
            self.assertEqual(
                Tool(function, input_schema={"type": "object"}).declaration["inputSchema"], {"type": "object"}
            )
