"""The blocking client, which is the asyncio one on a thread of its own."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from . import protocol
from ._async import AsyncClient, AsyncSession, ClientOptions
from ._requests import Requests
from ._threads import Listener
from ._tool import Tools
from ._turn import AsyncTurn, TextFilter

if TYPE_CHECKING:
    from typing_extensions import Unpack

_T = TypeVar("_T")
_starting = threading.Lock()
_THREAD = "yoi-client"


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        with contextlib.suppress(SystemExit, KeyboardInterrupt):  # asyncio lets these out of a tool's tasks.
            loop.run_forever()


@functools.cache
def _loop_of(pid: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=_serve, args=[loop], name=_THREAD, daemon=True).start()
    return loop


def _loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _loop_of(os.getpid())  # A forked process lacks its parent's threads.


def _run(work: Coroutine[Any, Any, _T]) -> _T:
    if threading.current_thread().name == _THREAD:
        work.close()
        raise RuntimeError("an async callback cannot wait for the blocking client; make it a plain function")
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C


class Client(Requests):
    """A connection to a server of its own. Any thread may use it, and its callbacks run on other threads."""

    def __init__(self, **options: Unpack[ClientOptions]) -> None:
        self._catch_up: Callable[[], None] = lambda: None
        if function := options.get("on_notification"):
            options["on_notification"] = listener = Listener(function)
            self._catch_up = listener.catch_up
        self._client = _run(AsyncClient(**options).start())
        self.info = self._client.info
        """The server's version, features and limits."""
        self.pid = self._client.pid
        """The server's process id."""

    def close(self) -> None:
        """Cancels and saves the running turns, and waits for the server's end."""
        _run(self._client.close())
        self._catch_up()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is KeyboardInterrupt:  # on_notification may be waiting for input.
            _run(self._client.close())
        else:
            self.close()

    def create_session(self, *, tools: Tools = (), **keywords: Unpack[protocol.CreateKeywords]) -> Session:
        return Session(_run(self._client.create_session(tools=tools, **keywords)), self._catch_up)

    def session(self, session_id: str, *, tools: Tools = ()) -> Session:
        """Returns a stored session. It remembers its tools' declarations, and needs their functions again."""
        return Session(self._client.session(session_id, tools=tools), self._catch_up)

    def _request(self, method: str, params: Any) -> Any:
        return _run(self._client._request(method, params))


class Session:
    """A conversation, with the methods of AsyncSession."""

    def __init__(self, session: AsyncSession, catch_up: Callable[[], None]) -> None:
        self.id = session.id
        self._session, self._catch_up = session, catch_up

    def send(self, content: protocol.ContentInput, *, response_format: protocol.ResponseFormat | None = None) -> Turn:
        async def send() -> AsyncTurn:
            return self._session.send(content, response_format=response_format)

        return Turn(_run(send()), self._catch_up)

    def steer(self, content: protocol.ContentInput) -> bool:
        return _run(self._session.steer(content))

    def cancel(self) -> None:
        _run(self._session.cancel())

    def configure(
        self, *, tools: Tools | None = None, **keywords: Unpack[protocol.ConfigureKeywords]
    ) -> protocol.Settings:
        return _run(self._session.configure(tools=tools, **keywords))

    def get(self) -> protocol.GetResult:
        return _run(self._session.get())

    def close(self) -> None:
        _run(self._session.close())


class Turn:
    """A turn under way, with the methods of AsyncTurn. Ctrl-C cancels it, and so does leaving a loop early."""

    def __init__(self, turn: AsyncTurn, catch_up: Callable[[], None]) -> None:
        self.id, self.view = turn.id, turn.view
        self._turn, self._loop, self._catch_up = turn, _loop(), catch_up

    def cancel(self) -> None:
        self._loop.call_soon_threadsafe(self._turn.cancel)

    def result(self) -> protocol.SendResult:
        result = _run(self._turn.result())
        self._catch_up()
        return result

    def __iter__(self) -> Iterator[protocol.Event]:
        try:
            while events := _run(self._turn._take()):
                yield from events
            self._catch_up()
        finally:
            self.cancel()

    def text(self) -> Iterator[str]:
        yield from filter(None, map(TextFilter(), self))
