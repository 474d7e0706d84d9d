"""What an older server lacks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ._error import YoiError
from .protocol import FEATURES, Capabilities, InitializeResult

# A server lists only methods and their params. Each of these came in the same release as one that it lists.
_CAME_WITH = {
    "budget.pool": "usage/get.pool",
    "content.command": "commands/list",
    "capabilities.questions": "mcp/list",
    "capabilities.serverEvents": "config/get",
}


class Features:
    def __init__(self, info: InitializeResult) -> None:
        self._version = info["serverInfo"].get("version", "")
        self._listed = set(info["features"])

    def has(self, feature: str) -> bool:
        return _CAME_WITH.get(feature, feature) in self._listed

    def require(self, method: str, params: object) -> None:
        """Refuses a request that needs a newer server. What this client does not know is the server's to refuse."""
        for feature in _used(method, params if isinstance(params, Mapping) else {}):
            if (feature in FEATURES or feature in _CAME_WITH) and not self.has(feature):
                raise YoiError("server_too_old", self._lacks(feature))

    def ignored(self, capabilities: Capabilities) -> list[str]:
        """Has a message for each capability that the server ignores."""
        wanted = (f"capabilities.{name}" for name, on in capabilities.items() if on)
        return [self._lacks(feature) for feature in wanted if feature in _CAME_WITH and not self.has(feature)]

    def _lacks(self, feature: str) -> str:
        return f"yoi-server {self._version} lacks the feature {feature}; install a newer server"


def _used(method: str, params: Mapping[str, Any]) -> Iterator[str]:
    yield method
    yield from (f"{method}.{name}" for name in params)
    match params.get("budget"):
        case {"pool": _}:
            yield "budget.pool"
    match params.get("content"):
        case [*parts] if any(isinstance(part, Mapping) and part.get("type") == "command" for part in parts):
            yield "content.command"
