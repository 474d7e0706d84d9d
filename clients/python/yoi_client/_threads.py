"""Threads for the user's functions. They are daemons, so one that waits for input cannot hold up the program's end."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import contextvars
import logging
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")


def _daemon(work: Callable[[], object]) -> threading.Thread:
    def run() -> None:
        _stdin = sys.stdin  # Held, or Python closes it at exit, and aborts if this thread is in input().
        work()

    return threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)


async def on_thread(work: Callable[[], _T]) -> _T:
    loop, done = asyncio.get_running_loop(), asyncio.Event()
    outcome: concurrent.futures.Future[_T] = concurrent.futures.Future()  # asyncio's cannot hold StopIteration

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(done.set)

    _daemon(run).start()
    await done.wait()
    return outcome.result()


class Listener:
    """Runs a callback in order and off the event loop, so that it may use the blocking client."""

    def __init__(self, name: str, function: Callable[[Any], object]) -> None:
        self._name, self._function = name, function
        self._waiting: queue.Queue[object] = queue.Queue()
        self._changed = threading.Condition()
        self._received = self._delivered = 0
        self._thread: threading.Thread | None = None

    def __call__(self, event: object) -> None:
        with self._changed:
            self._waiting.put(event)
            self._received += 1
            if self._thread is None:
                self._thread = _daemon(self._deliver)
                self._thread.start()

    def catch_up(self) -> None:
        """Waits until the function has had all that arrived so far, unless it is the caller."""
        with self._changed:
            received = self._received
            if threading.current_thread() is not self._thread:
                self._changed.wait_for(lambda: self._delivered >= received)

    def _deliver(self) -> None:
        while True:
            try:
                self._function(self._waiting.get())
            except BaseException:
                logging.getLogger("yoi_client").exception("%s failed", self._name)
            with self._changed:
                self._delivered += 1
                self._changed.notify_all()
                if self._delivered == self._received:
                    self._thread = None
                    return
