"""The view against the fixtures that every language shares. clients/fixtures/README.md explains them."""

import json
import unittest
from pathlib import Path

from yoi_client import TurnView

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("*.json"))


def text_of(parts):
    return "".join(part.get("text", "") for part in parts if not part.get("synthetic"))


def block_lines(block):
    if not (tool := block.tool):
        return [f"{block.type}: {block.text}"]
    lines = [f"tool: {tool.name} {tool.status} ({' '.join(sorted(json.loads(block.text)))})"]
    if tool.content:
        lines.append(f"result: {text_of(tool.content).splitlines()[0]}")
    if tool.diff:
        lines.append(f"diff: {tool.diff['path']}")
    return lines


def lines_of(view):
    yield f"turn: {view.id}" + (f" retries {view.retries}" if view.retries else "")
    for message in view.messages:
        yield f"user: {text_of(message.content)}" if message.role == "user" else f"reply: {message.model}"
        for block in message.blocks:
            yield from block_lines(block)
    for block in view.blocks[sum(len(message.blocks) for message in view.messages) :]:
        yield f"streaming: {block.text}"
    for notice in view.notices:
        yield f"{notice['type']}: {notice['code']} {notice.get('model', '')}".strip()
    if view.stop_reason:
        yield f"end: {view.stop_reason} {view.error['data']['kind'] if view.error else ''}".strip()


def shown(views, plan=None):
    steps = [f"plan: {step['text']} {step['status']}" for step in plan or ()]
    return [line for view in views for line in lines_of(view)] + steps


class Fixtures(unittest.TestCase):
    maxDiff = None

    def test_live_and_stored_turns_look_the_same(self):
        self.assertTrue(FIXTURES)
        for path in FIXTURES:
            fixture = json.loads(path.read_text(encoding="utf-8"))
            with self.subTest(path.stem, source="live"):
                views = TurnView.of_history(fixture["joined"]) if "joined" in fixture else []
                self.assertEqual(shown(views), fixture.get("shownOnJoining", []))
                for event in fixture["events"]:
                    views = TurnView.follow(views, event)
                self.assertEqual(shown(views, views[-1].plan), fixture["shown"])
            with self.subTest(path.stem, source="stored"):
                history = fixture["history"]
                self.assertEqual(shown(TurnView.of_history(history), history.get("plan")), fixture["shown"])
