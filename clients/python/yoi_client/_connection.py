"""The server's process, and the JSON-RPC connection to it."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import json
import sys
from collections.abc import Awaitable, Callable
from typing import Any, cast

from ._error import INTERNAL_ERROR, YoiError
from ._values import as_json

STDIN, STDOUT = 0, 1
STDERR_KEPT = 4000
DRAIN_SECONDS = 1
SHUTDOWN_SECONDS = 10


class Connection(asyncio.SubprocessProtocol):
    process: asyncio.SubprocessTransport
    _stdin: asyncio.WriteTransport

    def __init__(self, notify: Callable[[Any], None], answer: Callable[[str, Any], Awaitable[object]]) -> None:
        # The server skips a larger message unread, so its refusal could not say which request it means.
        self.max_bytes = sys.maxsize
        self._notify, self._answer = notify, answer
        self._loop = asyncio.get_running_loop()
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Any]] = {}
        self._answering: dict[int | str, asyncio.Task[None]] = {}
        self._partial = bytearray()
        self._stderr = b""
        self._closing = False
        self._exited = asyncio.Event()

    def request(self, method: str, params: object) -> tuple[asyncio.Future[Any], Callable[[], None]]:
        """Returns the reply to come, and a function that asks the server to cancel."""
        if self._exited.is_set():
            raise self._exit_error()
        request_id = next(self._ids)
        self._write({"id": request_id, "method": method, "params": params})
        reply = self._pending[request_id] = self._loop.create_future()

        def cancel() -> None:
            if request_id in self._pending:
                self._write({"method": "$/cancelRequest", "params": {"id": request_id}})

        return reply, cancel

    async def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._write({"method": "shutdown"})
            self._stdin.close()
        try:
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._exited.wait(), SHUTDOWN_SECONDS)
        finally:
            self.process.close()  # kills one that is still there
        await self._exited.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self.process.get_pipe_transport(STDIN))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != STDOUT:
            self._keep(data)
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            line, self._partial = self._partial + end, bytearray()
            try:
                message = json.loads(line)
            except ValueError:
                message = None
            if isinstance(message, dict):
                self._receive(message)
            else:
                self._keep(bytes(line) + b"\n")
        self._partial += rest

    def process_exited(self) -> None:
        # A process that inherited the pipes must not hold back the news.
        self._loop.call_later(DRAIN_SECONDS, self.process.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self.process.close()
        self._exited.set()
        for reply in self._pending.values():
            if not reply.cancelled():
                reply.set_exception(self._exit_error())
        self._pending.clear()
        for task in self._answering.values():
            task.cancel()

    def _receive(self, message: dict[str, Any]) -> None:
        match message:
            case {"method": method, "id": request_id}:
                task = self._loop.create_task(self._respond(request_id, method, message["params"]))
                self._answering[request_id] = task
                task.add_done_callback(lambda _: self._answering.pop(request_id, None))
            case {"method": "$/cancelRequest", "params": {"id": request_id}}:
                if request_id in self._answering:
                    self._answering.pop(request_id).cancel()
            case {"method": method}:
                self._notify({"method": method, "params": message.get("params") or {}})
            case {"id": request_id} if (reply := self._pending.pop(request_id, None)) and not reply.cancelled():
                if "error" in message:
                    reply.set_exception(YoiError.of(message["error"]))
                else:
                    reply.set_result(message["result"])

    async def _respond(self, request_id: int | str, method: str, params: object) -> None:
        try:
            self._write({"id": request_id, "result": await self._answer(method, params)})
        except BaseException as error:  # The server waits even if a callback exits, or lets a CancelledError out.
            if request_id in self._answering:
                failure = {"code": INTERNAL_ERROR, "message": f"{type(error).__name__}: {error}"}
                self._write({"id": request_id, "error": failure})
            if isinstance(error, KeyboardInterrupt):
                raise

    def _write(self, message: dict[str, object]) -> None:
        text = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, allow_nan=False, default=as_json)
        line = text.encode(errors="replace")
        if len(line) > self.max_bytes:
            raise YoiError("invalid_request", f"the message has {len(line)} bytes, and the limit is {self.max_bytes}")
        if not self._stdin.is_closing():  # or else the server's exit will say why
            self._stdin.write(line + b"\n")

    def _keep(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-STDERR_KEPT:]

    def _exit_error(self) -> YoiError:
        if self._closing:
            return YoiError("server_exited", "the client is closed")
        status = self.process.get_returncode() or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return YoiError("server_exited", f"yoi-server {how}\n{self._stderr.decode(errors='replace')}".rstrip())
