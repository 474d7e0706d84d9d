from __future__ import annotations

from typing import Literal, TypeAlias

from .protocol import ErrorData, ErrorKind, ErrorObject

INTERNAL_ERROR = -32603

Kind: TypeAlias = "ErrorKind | Literal['invalid_request', 'internal', 'server_exited', 'server_too_old']"
"""The server's kinds of failure, and four that only a client can meet."""


class YoiError(Exception):
    """Any failure of a request. Test `kind`, and show the message."""

    def __init__(self, kind: Kind, message: str, code: int | None = None, data: ErrorData | None = None) -> None:
        super().__init__(kind, message)  # both, so that it can be pickled
        self.kind: Kind = kind
        self.message = message
        self.code = code
        """The JSON-RPC code, if the server answered."""
        self.data = data
        """The provider, its HTTP status, and when to try again, as far as they are known."""

    def __str__(self) -> str:
        return self.message

    @classmethod
    def of(cls, error: ErrorObject) -> YoiError:
        code, data = error["code"], error.get("data")
        if data:
            return cls(data["kind"], error["message"], code, data)
        return cls("internal" if code == INTERNAL_ERROR else "invalid_request", error["message"], code)
