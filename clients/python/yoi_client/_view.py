from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, Literal

from . import protocol


@dataclass
class ToolView:
    tool_call_id: str
    name: str
    status: Literal["waiting", "running"] | protocol.ToolStatus = "waiting"
    """It is "waiting" while its input streams, and for approval."""
    title: str | None = None
    input: dict[str, Any] | None = None
    output: str = ""
    """A command's output so far."""
    content: list[protocol.Part] | None = None
    """The result."""
    diff: protocol.Diff | None = None
    diffs: list[protocol.Diff] | None = None
    """Each file that a patch or a subagent changed."""


@dataclass
class BlockView:
    block_id: str
    type: Literal["text", "thinking", "tool_use"]
    tool: ToolView | None = None
    """Present on a tool use."""
    state: Literal["open", "stopped", "aborted"] = "open"
    deltas: list[str] = field(default_factory=list, repr=False)

    @property
    def text(self) -> str:
        """Its deltas joined. For a tool use, that is the JSON of its input."""
        return "".join(self.deltas)

    def _abort(self) -> None:
        self.state = "aborted"
        if self.tool:  # It never runs, and gets no tool/end.
            self.tool.status = "cancelled"


@dataclass
class MessageView:
    """What the user said, or one reply of a model."""

    role: Literal["user", "assistant"]
    created_at: str | None
    """In RFC 3339. It is None for a message that version 0.1 stored."""
    content: list[protocol.Part] = field(default_factory=list)
    """The user's parts."""
    blocks: list[BlockView] = field(default_factory=list)
    """A reply's blocks."""
    model: str | None = None
    """The model that wrote a reply."""


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


class TurnView:
    """A turn assembled from its notifications: what a screen should show."""

    def __init__(self, running: protocol.Running | None = None) -> None:
        """To join a turn, pass `running` from session/get, and apply the notifications after that result's `seq`."""
        self.id: str | None = running["turnId"] if running else None
        self.messages: list[MessageView] = []
        """The user's message, the steers and the finished replies, in order."""
        self.blocks: list[BlockView] = []
        """In the order of their start, without those of calls that failed."""
        self.model: str | None = None
        """The model of the latest call."""
        self.retry: protocol.CallRetry | None = None
        """Present from a failure until the next call starts."""
        self.warnings: list[protocol.SessionWarning] = []
        self.notices: list[protocol.Notice] = list(running.get("notices", ())) if running else []
        """Its retries, fallbacks and warnings, oldest first."""
        self.retries: str | None = None
        """The turn that this one goes on from, after the session's retry()."""
        self.plan: list[protocol.PlanStep] | None = None
        """The latest plan that the model wrote in this turn."""
        self.stop_reason: protocol.StopReason | None = None
        self.error: protocol.ErrorObject | None = None
        self.end: protocol.TurnEnd | None = None
        """The notification that ended the turn. A stored turn has none."""
        self._settled = 0  # how many of the blocks belong to earlier calls
        # News of something whose start this view missed goes to a stand-in that nobody sees.
        self._blocks: dict[str, BlockView] = defaultdict(lambda: BlockView("", "text"))
        self._tools: dict[str, ToolView] = defaultdict(lambda: ToolView("", ""))
        for block in running["blocks"] if running else ():
            self._join(block)

    @classmethod
    def of_history(cls, page: protocol.GetResult) -> list[TurnView]:
        """Returns a view of each turn on a page of session/get, oldest first. The last may still be running."""
        views: dict[str, TurnView] = defaultdict(cls)
        for message in page["messages"]:
            views[message["turnId"]]._restore(message)
        for turn in page["turns"]:
            view = views[turn["turnId"]]
            view.stop_reason, view.error = turn["stopReason"], turn.get("error")
            view.notices, view.retries = list(turn.get("notices", ())), turn.get("retries")
            view.abandon()
        if running := page.get("running"):
            view = views[running["turnId"]]
            view.notices = list(running.get("notices", ()))
            for block in running["blocks"]:
                view._join(block)
        for turn_id, view in views.items():
            view.id = turn_id
        # A failed retry has no message, so only the list of turns knows its place.
        ended = [views.pop(turn["turnId"]) for turn in page["turns"]]
        return [*ended, *views.values()]

    @classmethod
    def follow(cls, views: list[TurnView], event: protocol.Event) -> list[TurnView]:
        """Returns a session's views after one of its notifications. After a redo, read the history again instead."""
        if event["method"] == "session/rewound" and not event["params"].get("redo"):
            return [view for view in views if view.id not in event["params"]["turnIds"]]
        if event["method"] == "turn/start" and "parent" not in event["params"]:
            started = cls()
            started.apply(event)
            return [*views, started]
        if view := next((view for view in reversed(views) if view.id == event["params"].get("turnId")), None):
            view.apply(event)
        return list(views)

    @property
    def text(self) -> str:
        """The text blocks, with a blank line between them."""
        return "\n\n".join(block.text for block in self.blocks if block.type == "text")

    def apply(self, event: protocol.Event) -> None:
        if event["method"] == "block/delta":
            self._blocks[event["params"]["blockId"]].deltas.append(event["params"]["delta"])
        elif event["method"] == "block/start":
            self._open(event["params"])
        elif event["method"] == "block/stop":
            block = self._blocks[event["params"]["blockId"]]
            block.state = "stopped"
            if "input" in event["params"]:  # The server has repaired it.
                block.deltas = [json.dumps(event["params"]["input"])]
        elif event["method"] == "block/abort":
            self._blocks[event["params"]["blockId"]]._abort()
        elif event["method"] == "call/start":
            self.model, self.retry = event["params"]["model"], None
        elif event["method"] == "call/end":
            self._end_call(event["params"])
        elif event["method"] == "call/retry":
            self._retry(event["params"])
        elif event["method"] == "tool/start":
            tool, start = self._tools[event["params"]["toolCallId"]], event["params"]
            tool.status, tool.title, tool.input = "running", start["title"], start["input"]
        elif event["method"] == "tool/output":
            self._tools[event["params"]["toolCallId"]].output += event["params"]["delta"]
        elif event["method"] == "tool/end":
            tool, end = self._tools[event["params"]["toolCallId"]], event["params"]
            tool.status, tool.content, tool.diff = end["status"], end["content"], end.get("diff")
            tool.diffs = end.get("diffs")
        elif event["method"] == "session/warning":
            self.warnings.append(event["params"])
            code, message = event["params"]["code"], event["params"]["message"]
            self.notices.append({"type": "warning", "code": code, "message": message, "createdAt": _now()})
        elif event["method"] == "plan/updated":
            self.plan = event["params"]["steps"]
        elif event["method"] == "turn/start":
            self.id, self.retries = event["params"].get("turnId"), event["params"].get("retries")
            self._hear(event["params"]["content"], _now())
        elif event["method"] == "turn/steered":
            self._hear(event["params"]["content"], _now())
        elif event["method"] == "turn/end":
            self.end, self.retry = event["params"], None
            self.stop_reason, self.error = self.end["stopReason"], self.end.get("error")

    def abandon(self) -> None:
        """Closes whatever is still under way, for a turn whose server died."""
        self.retry = None
        for block in self.blocks:
            if block.state == "open":
                block._abort()
            if block.tool and block.tool.status in ("waiting", "running"):
                block.tool.status = "cancelled"

    def _hear(self, content: list[protocol.Part], created_at: str | None) -> None:
        if any(not part.get("synthetic") for part in content):  # The server also writes to the model as the user.
            self.messages.append(MessageView("user", created_at, content))

    def _end_call(self, call: protocol.CallEnd) -> None:
        self.model = call["model"]
        if call["finishReason"] == "error":  # The history lacks its blocks, whether or not a retry follows.
            self._settle(self.blocks[: self._settled])
        else:
            self._end_reply(call["model"], _now())

    def _end_reply(self, model: str | None, created_at: str | None) -> None:
        if blocks := self.blocks[self._settled :]:
            self.messages.append(MessageView("assistant", created_at, blocks=blocks, model=model))
        self._settle(self.blocks)

    def _retry(self, retry: protocol.CallRetry) -> None:
        failed = self.retry["model"] if self.retry else self.model
        self.notices.append(
            {
                "type": "retry" if retry["model"] == failed else "fallback",
                "code": retry["reason"],
                "message": retry["message"],
                "model": retry["model"],
                "createdAt": _now(),
            }
        )
        self.retry = retry
        self._settle([block for block in self.blocks if block.block_id not in retry["discardedBlockIds"]])

    def _restore(self, message: protocol.Message) -> None:
        if message["role"] == "user":
            self._hear(message["content"], message.get("createdAt"))
            return
        for part in message["content"]:
            block_id = f"{message['turnId']}/{len(self.blocks)}"  # The history keeps no ids of blocks.
            if part["type"] == "text" or part["type"] == "thinking":
                self.blocks.append(BlockView(block_id, part["type"], None, "stopped", [part["text"]]))
            elif part["type"] == "tool_use":
                tool = ToolView(part["toolCallId"], part["name"], title=part.get("title"), input=part["input"])
                self._tools[tool.tool_call_id] = tool
                self.blocks.append(BlockView(block_id, "tool_use", tool, "stopped", [json.dumps(tool.input)]))
            elif part["type"] == "tool_result":
                tool = self._tools[part["toolCallId"]]
                tool.status = part.get("status", "error" if part["isError"] else "ok")
                tool.content, tool.diff = part["content"], part.get("diff")
        self.model = message.get("model", self.model)
        self._end_reply(message.get("model"), message.get("createdAt"))

    def _join(self, running: protocol.RunningBlock) -> None:
        block = self._open(running)
        block.deltas.append(running["text"])
        if running.get("aborted"):
            block._abort()
        elif running["done"]:
            block.state = "stopped"

    def _open(self, start: protocol.BlockStart | protocol.RunningBlock) -> BlockView:
        block = self._blocks[start["blockId"]] = BlockView(start["blockId"], start["type"])
        if "toolCallId" in start:
            block.tool = self._tools[start["toolCallId"]] = ToolView(start["toolCallId"], start.get("name", ""))
        self.blocks.append(block)
        return block

    def _settle(self, blocks: list[BlockView]) -> None:
        self.blocks, self._settled = blocks, len(blocks)
