import asyncio
import enum
import json
import os
import sys
import types
from dataclasses import dataclass
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, TypedDict
from uuid import UUID

from pydantic import BaseModel, Field, field_validator
from typing_extensions import NotRequired

from support import HANG, Case, calls
from yoi_client import AsyncClient, Tool, YoiError


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


@dataclass
class Box:
    size: Size
    sent: date


class Order(BaseModel, strict=True):
    order_id: int = Field(alias="orderId", ge=1)
    price: Decimal  # Its pattern has a lookahead.
    boxes: list[Box]

    @field_validator("order_id")
    @classmethod
    def lucky(cls, value):
        if value == 13:
            raise ValueError("is unlucky")
        return value


class Point(TypedDict):
    x: Annotated[int, "Across"]
    label: "NotRequired[str]"


BOX_JSON = {"size": "small", "sent": "2026-01-02"}
ORDER_JSON = {"orderId": 7, "price": "1.10", "boxes": [BOX_JSON]}
BOX = Box(Size.SMALL, date(2026, 1, 2))
ORDER = Order(orderId=7, price=Decimal("1.10"), boxes=[BOX])


def says(value):
    return {"text": json.dumps(value)}


def run(tool, **arguments):
    return asyncio.run(tool.run(arguments))["content"]


class TypesTest(Case):
    def session(self, **settings):
        return self.connect().create_session(**settings)

    def test_output_is_an_instance(self):
        session = self.session()
        for kind, answer, instance in (Order, ORDER_JSON, ORDER), (Box, BOX_JSON, BOX), (list[Box], [BOX_JSON], [BOX]):
            self.script(says(answer))
            self.assertEqual(session.send("Go.", response_format=kind).result()["output"], instance)
        self.script(says(BOX_JSON))
        self.assertEqual(session.send("Go.", response_format={"type": "json_object"}).result()["output"], BOX_JSON)

    def test_the_server_repairs_by_the_schema_and_the_client_runs_the_validators(self):
        self.script(says(ORDER_JSON | {"orderId": 0}), says(ORDER_JSON | {"orderId": 13}))
        turn = self.session().send("Go.", response_format=Order)
        with self.assertRaisesRegex(YoiError, "orderId: .*is unlucky") as caught:
            list(turn)
        self.assertEqual(caught.exception.kind, "invalid_output")
        self.assertEqual([warning["code"] for warning in turn.view.warnings], ["output_repair"])
        self.assertRaises(YoiError, turn.result)

    async def test_a_cancelled_turn_has_no_output(self):
        self.script(HANG)
        async with AsyncClient(env=self.env) as client:
            turn = (await client.create_session()).send("Go.", response_format=Box)
            async for _ in turn.text():
                break
            self.assertEqual(((await turn)["stopReason"], "output" in await turn), ("cancelled", False))

    def test_a_type_without_a_schema_is_refused(self):
        with self.assertRaisesRegex(TypeError, "no form in JSON.*Lock"):
            self.session().send("Go.", response_format=asyncio.Lock)

    def test_a_word_may_be_in_any_script(self):
        self.script(says("田中"), says("田 中"))
        session, word = self.session(), Annotated[str, Field(pattern=r"^\w+$")]
        self.assertEqual(session.send("Go.", response_format=word).result()["output"], "田中")
        self.assertRaisesRegex(YoiError, "should match", session.send("Go.", response_format=word).result)

    def test_a_field_may_be_a_default(self):
        def count(
            a: Annotated[int, Field(default=1)],
            b: int = Field(ge=1, description="How many"),
            c: int = Field(5, ge=1),
            d: list[int] = Field(default_factory=list),  # noqa: B008
        ):
            return [a, b, c, d]

        tool = Tool(count)
        schema = tool.declaration["inputSchema"]
        self.assertEqual((schema["required"], schema["properties"]["b"]["description"]), (["b"], "How many"))
        self.assertEqual(run(tool, b=2), "[1, 2, 5, []]")
        self.assertIn("c: Input should be greater", run(tool, b=2, c=-3))

    def test_results_keep_their_released_form(self):
        box = Box({None: 1}, datetime(2026, 1, 2, tzinfo=timezone.utc))
        self.assertEqual(run(Tool(lambda: box)), '{"size": {"null": 1}, "sent": "2026-01-02T00:00:00+00:00"}')

    def test_a_retry_can_name_its_turn(self):
        self.script({"error": {"status": 400, "message": "No."}}, says(BOX_JSON))
        session = self.session()
        failed = session.send("Go.")
        self.assertRaises(YoiError, failed.result)
        self.assertRaises(YoiError, session.send("").result)
        self.assertRaisesRegex(YoiError, "send it again", session.retry().result)
        self.assertEqual(session.retry(retries=failed.view.id, response_format=Box).result()["output"], BOX)

    def test_tools_take_and_return_instances(self):
        got = []

        def pack(order: Order, box: Box, size: Size, label: Path):
            got.append((order, box, size, label))
            return [order, box, size, label]

        good = {"order": ORDER_JSON, "box": BOX_JSON, "size": "large", "label": "a.txt"}
        unlucky = good | {"order": ORDER_JSON | {"orderId": 13}}
        self.script(*(calls("pack", **given) for given in (good | {"size": "huge"}, unlucky, good)), {"text": "Done."})
        turn = self.session(tools=[pack]).send("Pack.")
        turn.result()
        by_server, by_client, packed = (block.tool.content[0]["text"] for block in turn.view.blocks[:3])
        self.assertIn("size must be one of", by_server)
        self.assertRegex(by_client, "order.orderId: .*is unlucky")
        self.assertEqual(json.loads(packed), list(good.values()))
        self.assertEqual(got, [(ORDER, BOX, Size.LARGE, Path("a.txt"))])

    def test_plain_annotations_get_plain_values(self):
        unset = object()

        def show(points: dict[str, list[Point | None]], _kind: Literal[1], model_config, schema: int = unset):
            return repr([points, _kind, model_config, schema is unset])

        tool = Tool(show)
        shown = run(tool, points={"a": [{"x": 1.0}, None]}, _kind=1.0, model_config=[1.5])
        self.assertEqual(shown, "[{'a': [{'x': 1}, None]}, 1, [1.5], True]")
        self.assertIn('"description": "Across"', json.dumps(tool.declaration))

    def test_with_its_own_schema_a_tool_gets_json(self):
        def show(day: date, n):
            return repr([day, n])

        tool = Tool(show, input_schema={"type": "object", "properties": {"n": {"type": "integer"}}})
        self.assertEqual(run(tool, day="2026-01-02", n=3.0), "['2026-01-02', 3]")

    def test_other_values_become_json(self):
        (self.work / "a").touch()
        [entry] = os.scandir(self.work)
        values = [types.MappingProxyType({"a": BOX}), {1: 2}.values(), {1: 2}.keys(), range(1), iter("a"), entry]
        expected = [{"a": BOX_JSON}, [2], [1], [0], ["a"], entry.path, "1.10", str(UUID(int=0))]
        self.assertEqual(json.loads(run(Tool(lambda: [*values, Decimal("1.10"), UUID(int=0)]))), expected)

    def test_a_program_without_types_does_not_import_pydantic(self):
        program = (
            "import sys, yoi_client\nyoi_client.Client().create_session().send('Hi').result()\nprint(*sys.modules)"
        )
        self.assertNotIn("pydantic", self.output_of(sys.executable, "-c", program))
