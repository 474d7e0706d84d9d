"""The client for asyncio."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import uuid
import warnings
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, TypeVar, cast

from . import protocol
from ._bundled import bundled_server
from ._connection import Connection
from ._error import YoiError
from ._features import Features
from ._login import Logins, OpenUrl
from ._output import Format, prepare
from ._requests import AsyncRequests
from ._tool import Tool, Tools, as_tools, call
from ._turn import AsyncTurn
from .protocol import Output

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Params = TypeVar("_Params")
_Answer = TypeVar("_Answer")
Callback: TypeAlias = Callable[[_Params], _Answer | Awaitable[_Answer]]


class ClientOptions(TypedDict, total=False):
    command: str | os.PathLike[str]
    """The default is $YOI_SERVER, then the server that came with this package, then yoi-server on the PATH."""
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
    on_announcement: Callable[[protocol.Announcement], object]
    """Likewise gets those that belong to no session, such as sessions/changed and providers/changed."""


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
        self._features: Features | None = None
        self._logins = Logins()

    async def start(self) -> AsyncClient:
        self._started = await self._spawn()
        capabilities: protocol.Capabilities = {
            "approvals": bool(self._options.get("approve")),
            "questions": bool(self._options.get("ask")),
            "fs": bool(self._options.get("read_file") or self._options.get("write_file")),
            "serverEvents": bool(self._options.get("on_announcement")),
        }
        try:
            self.info = await self.request("initialize", {"capabilities": capabilities})
            self._features = Features(self.info)
            for message in self._features.ignored(capabilities):
                warnings.warn(message, RuntimeWarning, stacklevel=2)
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

    def supports(self, feature: str) -> bool:
        """Says whether the server has a method, or a param such as "session/rewind.dryRun"."""
        return Features(self.info).has(feature)

    async def login(
        self, provider: str, *, api_key: str | None = None, open_url: OpenUrl | None = None
    ) -> protocol.AuthResult:
        """Stores a key, or has open_url show a page and waits for the user. Cancelling the task ends the sign-in."""
        if api_key is not None:
            return await self.request("auth/login", {"provider": provider, "apiKey": api_key})
        if open_url is None:
            raise TypeError("login needs an api_key, or an open_url such as webbrowser.open")
        return await self._logins.run(
            "provider", provider, open_url, self.request("auth/login", {"provider": provider})
        )

    async def complete_login(self, url: str) -> None:
        """Gives a waiting login the address at which a browser on another machine ended."""
        await self.request("auth/complete", {"url": url})

    async def logout(self, provider: str) -> protocol.AuthResult:
        """Removes a provider's stored key or login."""
        return await self.request("auth/logout", {"provider": provider})

    async def get_config(self) -> protocol.ConfigResult:
        """Reads the user's default model, fallbacks, permission mode and caps."""
        return await self.request("config/get")

    async def set_config(self, values: Mapping[str, object]) -> protocol.ConfigResult:
        """Saves values such as {"budget.daily_usd": 5} for every session. None removes one."""
        return await self.request("config/set", {"values": dict(values)})

    async def search_files(
        self, cwd: str | os.PathLike[str], query: str, *, limit: int | None = None
    ) -> protocol.FilesResult:
        """Finds paths under a folder, best first, as for an @-mention."""
        params: protocol.FilesParams = {"cwd": os.fspath(cwd), "query": query}
        if limit is not None:
            params["limit"] = limit
        return await self.request("files/search", params)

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
        command = os.fspath(self._options.get("command") or env.get("YOI_SERVER") or bundled_server() or "yoi-server")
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

    def _post(self, method: str, params: Any) -> tuple[asyncio.Future[Any], Callable[[], None]]:
        if self._features:
            self._features.require(method, params)
        return self._connection.request(method, params)

    async def _request(self, method: str, params: Any) -> Any:
        reply, cancel = self._post(method, params)
        try:
            return await reply
        finally:
            cancel()

    def _start_turn(
        self, session: AsyncSession, method: str, params: dict[str, object], wanted: Format[Output]
    ) -> AsyncTurn[Output]:
        turn_id = str(uuid.uuid4())
        response_format, with_output = prepare(wanted)
        params = {**params, "sessionId": session.id, "turnId": turn_id, "responseFormat": response_format}
        reply, cancel = self._post(method, params)
        turn: AsyncTurn[Output] = AsyncTurn(turn_id, with_output(reply), cancel)
        self._turns[turn_id] = turn, session
        reply.add_done_callback(lambda _: self._turns.pop(turn_id))
        return turn

    def _notify(self, event: Any) -> None:
        if running := self._turns.get(event["params"].get("turnId", "")):
            running[0]._receive(event)
        if event["method"] == "auth/open":
            self._logins.open(event["params"])
        name = "on_notification" if "sessionId" in event["params"] else "on_announcement"
        if listener := cast("Callable[[Any], object] | None", self._options.get(name)):
            try:
                listener(event)
            except Exception:  # The messages behind this one must still be read.
                logging.getLogger("yoi_client").exception("%s failed", name)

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

    def send(self, content: protocol.ContentInput, *, response_format: Format[Output] = None) -> AsyncTurn[Output]:
        """Starts a turn, or queues it behind the running one. With a type as its format, `output` is an instance."""
        return self._client._start_turn(self, "session/send", {"content": content}, response_format)

    def retry(self, *, response_format: Format[Output] = None, retries: str | None = None) -> AsyncTurn[Output]:
        """Goes on after a turn that failed or was stopped, without a new message. Give its format again."""
        return self._client._start_turn(self, "session/retry", {"retries": retries}, response_format)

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

    async def get(self, **keywords: Unpack[protocol.GetKeywords]) -> protocol.GetResult:
        """Reads the settings and a page of the history, by default the newest."""
        params = {**_params(keywords), "sessionId": self.id}
        return cast(protocol.GetResult, await self._client._request("session/get", params))

    async def rewind(self, **keywords: Unpack[protocol.RewindKeywords]) -> protocol.RewindResult:
        """Returns the session, and its files if asked, to just before a turn. The default is the last turn."""
        params = {**_params(keywords), "sessionId": self.id}
        return cast(protocol.RewindResult, await self._client._request("session/rewind", params))

    async def redo(self) -> protocol.RedoResult:
        """Takes back the last rewind."""
        return await self._client.request("session/redo", {"sessionId": self.id})

    async def changes(self, turn_id: str | None = None) -> protocol.ChangesResult:
        """Shows how a turn changed files. The default is the last turn."""
        params: protocol.ChangesParams = {"sessionId": self.id}
        if turn_id is not None:
            params["turnId"] = turn_id
        return await self._client.request("session/changes", params)

    async def jobs(self) -> list[protocol.Job]:
        """Lists the commands that the model started in the background."""
        return (await self._client.request("jobs/list", {"sessionId": self.id}))["jobs"]

    async def stop_job(self, job_id: str) -> list[protocol.Job]:
        """Ends one of those, and lists them."""
        return (await self._client.request("jobs/stop", {"sessionId": self.id, "jobId": job_id}))["jobs"]

    async def commands(self) -> list[protocol.Command]:
        """Lists what a user can send by name, in a content part of the type "command"."""
        return (await self._client.request("commands/list", {"sessionId": self.id}))["commands"]

    async def mcp_servers(self) -> list[protocol.MCPState]:
        """Shows the state of the session's MCP servers."""
        return (await self._client.request("mcp/list", {"sessionId": self.id}))["servers"]

    async def mcp_login(self, name: str, *, open_url: OpenUrl) -> list[protocol.MCPState]:
        """Signs in to one of those, as the client's login() does to a provider."""
        request = self._client.request("mcp/login", {"sessionId": self.id, "name": name})
        return (await self._client._logins.run("mcpServer", name, open_url, request))["servers"]

    async def close(self) -> None:
        """Frees the session for other processes."""
        await self._client.request("session/close", {"sessionId": self.id})


def _params(keywords: Mapping[str, object], tools: list[Tool] | None = None) -> dict[str, object]:
    """Spells keyword arguments as the wire does."""
    params = {re.sub("_(.)", lambda match: match[1].upper(), name): value for name, value in keywords.items()}
    if tools is not None:
        params["tools"] = [tool.declaration for tool in tools]
    return params
