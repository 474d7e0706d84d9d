from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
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


class TurnView:
    """A turn assembled from its notifications: what a screen should show."""

    def __init__(self, running: protocol.Running | None = None) -> None:
        """To join a turn, pass `running` from session/get, and apply the notifications after that result's `seq`."""
        self.blocks: list[BlockView] = []
        """In the order of their start, without those of calls that failed."""
        self.model: str | None = None
        """The model of the latest call."""
        self.retry: protocol.CallRetry | None = None
        """Present from a failure until the next call starts."""
        self.warnings: list[protocol.SessionWarning] = []
        self.end: protocol.TurnEnd | None = None
        """Present once the turn is over."""
        self._settled = 0  # how many of the blocks belong to earlier calls
        # News of something whose start this view missed goes to a stand-in that nobody sees.
        self._blocks: dict[str, BlockView] = defaultdict(lambda: BlockView("", "text"))
        self._tools: dict[str, ToolView] = defaultdict(lambda: ToolView("", ""))
        for block in running["blocks"] if running else ():
            self._join(block)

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
            self._blocks[event["params"]["blockId"]].state = "stopped"
        elif event["method"] == "block/abort":
            self._blocks[event["params"]["blockId"]]._abort()
        elif event["method"] == "call/start":
            self.model, self.retry = event["params"]["model"], None
        elif event["method"] == "call/end":
            # The history lacks a failed call's blocks, whether or not a retry follows.
            failed = event["params"]["finishReason"] == "error"
            self._settle(self.blocks[: self._settled] if failed else self.blocks)
        elif event["method"] == "call/retry":
            self.retry = retry = event["params"]
            self._settle([block for block in self.blocks if block.block_id not in retry["discardedBlockIds"]])
        elif event["method"] == "tool/start":
            tool, start = self._tools[event["params"]["toolCallId"]], event["params"]
            tool.status, tool.title, tool.input = "running", start["title"], start["input"]
        elif event["method"] == "tool/output":
            self._tools[event["params"]["toolCallId"]].output += event["params"]["delta"]
        elif event["method"] == "tool/end":
            tool, end = self._tools[event["params"]["toolCallId"]], event["params"]
            tool.status, tool.content, tool.diff = end["status"], end["content"], end.get("diff")
        elif event["method"] == "session/warning":
            self.warnings.append(event["params"])
        elif event["method"] == "turn/end":
            self.end, self.retry = event["params"], None

    def abandon(self) -> None:
        """Closes whatever is still under way, for a turn whose server died."""
        self.retry = None
        for block in self.blocks:
            if block.state == "open":
                block._abort()
            if block.tool and block.tool.status in ("waiting", "running"):
                block.tool.status = "cancelled"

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
