"""The client for asyncio."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar, cast

from . import protocol
from ._connection import Connection
from ._error import YoiError
from ._requests import AsyncRequests
from ._tool import Tool, Tools, as_tools, call
from ._turn import AsyncTurn

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Params = TypeVar("_Params")
_Answer = TypeVar("_Answer")
Callback: TypeAlias = Callable[[_Params], _Answer | Awaitable[_Answer]]


class ClientOptions(TypedDict, total=False):
    command: str | os.PathLike[str]
    """The default is $YOI_SERVER, or else yoi-server on the PATH."""
    args: Sequence[str]
    cwd: str | os.PathLike[str]
    env: Mapping[str, str]
    """Added to this process's environment."""
    approve: Callback[protocol.ApproveParams, protocol.Decision | protocol.ApproveResult]
    """Asks the user. Without it, whatever needs approval is denied."""
    ask: Callback[protocol.AskParams, Sequence[str] | None]
    """Returns an answer to each question, or None if the user declines. Without it, the model cannot ask."""
    read_file: Callback[protocol.ReadParams, str | None]
    """Returns the text of an unsaved buffer, or None to use the disk."""
    write_file: Callback[protocol.WriteParams, bool]
    """Writes through a buffer and returns True, or returns False to leave the write to the server."""
    on_notification: Callable[[protocol.Event], object]
    """Gets every notification of every session, in order: on the event loop, or for Client on another thread."""


class AsyncClient(AsyncRequests):
    """A connection to a server of its own. Use it in `async with`, or call start() and close()."""

    info: protocol.InitializeResult
    """The server's version, features and limits."""

    def __init__(self, **options: Unpack[ClientOptions]) -> None:
        if unknown := options.keys() - ClientOptions.__annotations__.keys():
            raise TypeError(f"there is no option {', '.join(sorted(unknown))}")
        self._options = options
        self._started: Connection | None = None
        self._turns: dict[str, tuple[AsyncTurn, AsyncSession]] = {}

    async def start(self) -> AsyncClient:
        self._started = await self._spawn()
        capabilities: protocol.Capabilities = {
            "approvals": bool(self._options.get("approve")),
            "questions": bool(self._options.get("ask")),
            "fs": bool(self._options.get("read_file") or self._options.get("write_file")),
        }
        try:
            self.info = await self.request("initialize", {"capabilities": capabilities})
        except BaseException:
            await self.close()
            raise
        self._connection.max_bytes = self.info["limits"]["messageBytes"]
        return self

    async def close(self) -> None:
        """Cancels and saves the running turns, and waits for the server's end."""
        await self._connection.close()

    async def __aenter__(self) -> AsyncClient:
        return await self.start()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def pid(self) -> int:
        """The server's process id."""
        return self._connection.process.get_pid()

    async def create_session(self, *, tools: Tools = (), **keywords: Unpack[protocol.CreateKeywords]) -> AsyncSession:
        tools = as_tools(tools)
        created = await self._request("session/create", _params(keywords, tools or None))
        return self.session(created["sessionId"], tools=tools)

    def session(self, session_id: str, *, tools: Tools = ()) -> AsyncSession:
        """Returns a stored session. It remembers its tools' declarations, and needs their functions again."""
        return AsyncSession(self, session_id, as_tools(tools))

    @property
    def _connection(self) -> Connection:
        if self._started is None:
            raise RuntimeError("the client has not started; use it in `async with`, or await start()")
        return self._started

    async def _spawn(self) -> Connection:
        env = {**os.environ, **self._options.get("env", {})}
        command = os.fspath(self._options.get("command") or env.get("YOI_SERVER") or "yoi-server")
        try:
            _, connection = await asyncio.get_running_loop().subprocess_exec(
                lambda: Connection(self._notify, self._answer),
                command,
                *self._options.get("args", ()),
                cwd=self._options.get("cwd"),
                env=env,
                start_new_session=True,  # Ctrl-C is this program's to handle. The server still ends when its pipes do.
            )
        except OSError as error:
            fix = "put yoi-server on the PATH, or name it in YOI_SERVER or the option `command`"
            raise YoiError("server_exited", f"cannot start {command} ({error}); {fix}") from error
        return connection

    async def _request(self, method: str, params: Any) -> Any:
        reply, cancel = self._connection.request(method, params)
        try:
            return await reply
        finally:
            cancel()

    def _send(self, session: AsyncSession, params: dict[str, object]) -> AsyncTurn:
        turn_id = str(uuid.uuid4())
        reply, cancel = self._connection.request("session/send", {**params, "sessionId": session.id, "turnId": turn_id})
        turn = AsyncTurn(turn_id, reply, cancel)
        self._turns[turn_id] = turn, session
        reply.add_done_callback(lambda _: self._turns.pop(turn_id))
        return turn

    def _notify(self, event: protocol.Event) -> None:
        if running := self._turns.get(event["params"].get("turnId", "")):
            running[0]._receive(event)
        if listener := self._options.get("on_notification"):
            try:
                listener(event)
            except Exception:  # The messages behind this one must still be read.
                logging.getLogger("yoi_client").exception("on_notification failed")

    async def _answer(self, method: str, params: Any) -> object:
        match method:
            case "tool/call":
                return await self._tool(params["turnId"], params["name"]).run(params["input"])
            case "tool/approve":
                answer = await call(self._options["approve"], params)
                return {"decision": answer} if isinstance(answer, str) else answer
            case "user/ask":
                return {"answers": list(await call(self._options["ask"], params) or ())}
            case "fs/read":
                read = self._options.get("read_file")
                return {"text": await call(read, params) if read else None}
            case "fs/write":
                write = self._options.get("write_file")
                return {"written": bool(write and await call(write, params))}
        raise LookupError(f"this client has no method {method}")

    def _tool(self, turn_id: str, name: str) -> Tool:
        for tool in self._turns[turn_id][1]._tools if turn_id in self._turns else ():
            if tool.declaration["name"] == name:
                return tool
        raise LookupError(f"this client has no function for the tool {name}")


class AsyncSession:
    """A conversation. The client's request() has the methods that are not here."""

    def __init__(self, client: AsyncClient, session_id: str, tools: list[Tool]) -> None:
        self.id = session_id
        self._client, self._tools = client, tools

    def send(
        self, content: protocol.ContentInput, *, response_format: protocol.ResponseFormat | None = None
    ) -> AsyncTurn:
        """Starts a turn, or queues it behind the running one."""
        return self._client._send(self, {"content": content, "responseFormat": response_format})

    async def steer(self, content: protocol.ContentInput) -> bool:
        """Adds to the running turn. It returns False if there is none."""
        return (await self._client.request("session/steer", {"sessionId": self.id, "content": content}))["accepted"]

    async def cancel(self) -> None:
        """Ends the running turn and those that are queued."""
        await self._client.request("session/cancel", {"sessionId": self.id})

    async def configure(
        self, *, tools: Tools | None = None, **keywords: Unpack[protocol.ConfigureKeywords]
    ) -> protocol.Settings:
        """Changes settings: absent keeps, and None resets. It returns those in force."""
        new_tools = None if tools is None else as_tools(tools)
        params = {**_params(keywords, new_tools), "sessionId": self.id}
        settings = await self._client._request("session/configure", params)
        if new_tools is not None:
            self._tools = new_tools
        return cast(protocol.Settings, settings)

    async def get(self) -> protocol.GetResult:
        """Reads the settings and the newest page of the history."""
        return await self._client.request("session/get", {"sessionId": self.id})

    async def close(self) -> None:
        """Frees the session for other processes."""
        await self._client.request("session/close", {"sessionId": self.id})


def _params(keywords: Mapping[str, object], tools: list[Tool] | None) -> dict[str, object]:
    """Spells keyword arguments as the wire does."""
    params = {re.sub("_(.)", lambda match: match[1].upper(), name): value for name, value in keywords.items()}
    if tools is not None:
        params["tools"] = [tool.declaration for tool in tools]
    return params
