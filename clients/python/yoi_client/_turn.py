from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Generator
from typing import Any, Generic

from ._view import TurnView
from .protocol import Event, Output, SendResult


class AsyncTurn(Generic[Output]):
    """A turn under way. Iterate over its notifications, once, or await it for its result.

    Cancelling a task that does either cancels the turn, and so does leaving a loop early.
    """

    def __init__(self, turn_id: str, reply: asyncio.Future[SendResult[Output]], cancel: Callable[[], None]) -> None:
        self.id = turn_id
        self.view = TurnView()
        """The turn as far as it has arrived, which may be ahead of an iteration."""
        self._reply, self._cancel = reply, cancel
        self._unread: list[Event] = []
        self._changed = asyncio.Event()
        reply.add_done_callback(self._end)

    def cancel(self) -> None:
        """Ends this turn alone. Its result then has the stop reason "cancelled"."""
        self._cancel()

    async def result(self) -> SendResult[Output]:
        try:
            return await asyncio.shield(self._reply)
        finally:
            self.cancel()

    def __await__(self) -> Generator[Any, None, SendResult[Output]]:
        return self.result().__await__()

    async def __aiter__(self) -> AsyncIterator[Event]:
        try:
            while events := await self._take():
                for event in events:
                    yield event
        finally:
            self.cancel()

    async def text(self) -> AsyncIterator[str]:
        """Yields the answer as it streams. Each call starts a new line. A retry repeats here, but not in `view`."""
        text_of = TextFilter()
        async for event in self:
            if text := text_of(event):
                yield text

    async def _take(self) -> list[Event]:
        """Waits for notifications. After the last it returns none, or raises the turn's failure."""
        while not self._unread and not self._reply.done():
            self._changed.clear()
            await self._changed.wait()
        events, self._unread = self._unread, []
        if not events:
            self._reply.result()
        return events

    def _receive(self, event: Event) -> None:
        self.view.apply(event)
        self._unread.append(event)
        self._changed.set()

    def _end(self, _reply: object) -> None:
        self.view.abandon()
        self._changed.set()


class TextFilter:
    """Gives the text to print for each notification of a turn."""

    def __init__(self) -> None:
        self._mid_line = False

    def __call__(self, event: Event) -> str:
        if event["method"] == "block/delta" and event["params"]["type"] == "text":
            self._mid_line = not event["params"]["delta"].endswith("\n")
            return event["params"]["delta"]
        if event["method"] == "call/start" and self._mid_line:
            self._mid_line = False
            return "\n"
        return ""
