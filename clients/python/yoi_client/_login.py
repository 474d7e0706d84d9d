"""Sign-ins that wait for the user's browser."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Literal, TypeAlias, TypeVar

from ._tool import call
from .protocol import AuthOpen

_T = TypeVar("_T")
OpenUrl: TypeAlias = Callable[[str], object]


class Logins:
    def __init__(self) -> None:
        self._waiting: dict[asyncio.Future[str], tuple[str, str]] = {}

    async def run(
        self, kind: Literal["provider", "mcpServer"], name: str, open_url: OpenUrl, request: Coroutine[Any, Any, _T]
    ) -> _T:
        """Awaits a request, and shows the page that it announces. If open_url raises, that ends the sign-in."""
        url: asyncio.Future[str] = asyncio.get_running_loop().create_future()

        async def show() -> None:
            await call(open_url, await url)

        self._waiting[url] = kind, name
        reply, shown = asyncio.ensure_future(request), asyncio.ensure_future(show())
        try:
            await asyncio.wait([reply, shown], return_when=asyncio.FIRST_COMPLETED)
            if not reply.done():
                shown.result()
            return await reply
        finally:
            del self._waiting[url]
            reply.cancel()
            shown.cancel()

    def open(self, page: AuthOpen) -> None:
        """Gives a page to the oldest sign-in that waits for it."""
        for url, (kind, name) in self._waiting.items():
            if page.get(kind) == name and not url.done():
                url.set_result(page["url"])
                return
