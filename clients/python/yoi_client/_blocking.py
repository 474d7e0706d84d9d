"""The blocking client, which is the asyncio one on a thread of its own."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import protocol
from ._async import AsyncClient, AsyncSession, ClientOptions
from ._login import OpenUrl
from ._output import Format
from ._requests import Requests
from ._threads import Listener
from ._tool import Tools
from ._turn import AsyncTurn, TextFilter
from .protocol import Output

if TYPE_CHECKING:
    from typing_extensions import Unpack

_T = TypeVar("_T")
_starting = threading.Lock()
_THREAD = "yoi-client"
_POLL_SECONDS = 0.05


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


def _run(work: Coroutine[Any, Any, _T], cancel: threading.Event | None = None) -> _T:
    if threading.current_thread().name == _THREAD:
        work.close()
        raise RuntimeError("an async callback cannot wait for the blocking client; make it a plain function")
    future = asyncio.run_coroutine_threadsafe(work, _loop())
    try:
        # A thread cannot wait for an event and a future at once.
        while cancel and not concurrent.futures.wait([future], _POLL_SECONDS).done:
            if cancel.is_set():
                future.cancel()
                break
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C


class Client(Requests):
    """A connection to a server of its own. Any thread may use it, and its callbacks run on other threads."""

    def __init__(self, **options: Unpack[ClientOptions]) -> None:
        self._catch_up: Callable[[], None] = lambda: None
        if function := options.get("on_notification"):
            options["on_notification"] = listener = Listener("on_notification", function)
            self._catch_up = listener.catch_up
        if announce := options.get("on_announcement"):
            options["on_announcement"] = Listener("on_announcement", announce)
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

    def supports(self, feature: str) -> bool:
        """Says whether the server has a method, or a param such as "session/rewind.dryRun"."""
        return self._client.supports(feature)

    def login(
        self,
        provider: str,
        *,
        api_key: str | None = None,
        open_url: OpenUrl | None = None,
        cancel: threading.Event | None = None,
    ) -> protocol.AuthResult:
        """Stores a key, or has open_url show a page and waits for the user.

        Ctrl-C ends the sign-in. So does setting `cancel`, which raises concurrent.futures.CancelledError here.
        """
        return _run(self._client.login(provider, api_key=api_key, open_url=open_url), cancel)

    def complete_login(self, url: str) -> None:
        """Gives a waiting login the address at which a browser on another machine ended."""
        _run(self._client.complete_login(url))

    def logout(self, provider: str) -> protocol.AuthResult:
        """Removes a provider's stored key or login."""
        return _run(self._client.logout(provider))

    def get_config(self) -> protocol.ConfigResult:
        """Reads the user's default model, fallbacks, permission mode and caps."""
        return _run(self._client.get_config())

    def set_config(self, values: Mapping[str, object]) -> protocol.ConfigResult:
        """Saves values such as {"budget.daily_usd": 5} for every session. None removes one."""
        return _run(self._client.set_config(values))

    def search_files(
        self, cwd: str | os.PathLike[str], query: str, *, limit: int | None = None
    ) -> protocol.FilesResult:
        """Finds paths under a folder, best first, as for an @-mention."""
        return _run(self._client.search_files(cwd, query, limit=limit))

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

    def send(self, content: protocol.ContentInput, *, response_format: Format[Output] = None) -> Turn[Output]:
        return self._start_turn(lambda: self._session.send(content, response_format=response_format))

    def retry(self, *, response_format: Format[Output] = None, retries: str | None = None) -> Turn[Output]:
        return self._start_turn(lambda: self._session.retry(response_format=response_format, retries=retries))

    def steer(self, content: protocol.ContentInput) -> bool:
        return _run(self._session.steer(content))

    def cancel(self) -> None:
        _run(self._session.cancel())

    def configure(
        self, *, tools: Tools | None = None, **keywords: Unpack[protocol.ConfigureKeywords]
    ) -> protocol.Settings:
        return _run(self._session.configure(tools=tools, **keywords))

    def get(self, **keywords: Unpack[protocol.GetKeywords]) -> protocol.GetResult:
        return _run(self._session.get(**keywords))

    def rewind(self, **keywords: Unpack[protocol.RewindKeywords]) -> protocol.RewindResult:
        return _run(self._session.rewind(**keywords))

    def redo(self) -> protocol.RedoResult:
        return _run(self._session.redo())

    def changes(self, turn_id: str | None = None) -> protocol.ChangesResult:
        return _run(self._session.changes(turn_id))

    def jobs(self) -> list[protocol.Job]:
        return _run(self._session.jobs())

    def stop_job(self, job_id: str) -> list[protocol.Job]:
        return _run(self._session.stop_job(job_id))

    def commands(self) -> list[protocol.Command]:
        return _run(self._session.commands())

    def mcp_servers(self) -> list[protocol.MCPState]:
        return _run(self._session.mcp_servers())

    def mcp_login(
        self, name: str, *, open_url: OpenUrl, cancel: threading.Event | None = None
    ) -> list[protocol.MCPState]:
        return _run(self._session.mcp_login(name, open_url=open_url), cancel)

    def close(self) -> None:
        _run(self._session.close())

    def _start_turn(self, start: Callable[[], AsyncTurn[Output]]) -> Turn[Output]:
        async def on_loop() -> AsyncTurn[Output]:
            return start()

        return Turn(_run(on_loop()), self._catch_up)


class Turn(Generic[Output]):
    """A turn under way, with the methods of AsyncTurn. Ctrl-C cancels it, and so does leaving a loop early."""

    def __init__(self, turn: AsyncTurn[Output], catch_up: Callable[[], None]) -> None:
        self.id, self.view = turn.id, turn.view
        self._turn, self._loop, self._catch_up = turn, _loop(), catch_up

    def cancel(self) -> None:
        self._loop.call_soon_threadsafe(self._turn.cancel)

    def result(self) -> protocol.SendResult[Output]:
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
