"""A typed client for yoi-server: Client blocks, and AsyncClient is for asyncio."""

from . import protocol
from ._async import AsyncClient, AsyncSession, ClientOptions
from ._blocking import Client, Session, Turn
from ._error import YoiError
from ._tool import Tool, ToolResult
from ._turn import AsyncTurn
from ._view import BlockView, MessageView, ToolView, TurnView

__all__ = [
    "AsyncClient",
    "AsyncSession",
    "AsyncTurn",
    "BlockView",
    "Client",
    "ClientOptions",
    "MessageView",
    "Session",
    "Tool",
    "ToolResult",
    "ToolView",
    "Turn",
    "TurnView",
    "YoiError",
    "protocol",
]
