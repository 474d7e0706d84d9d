"""Read by mypy and never run. An ignore that is not needed fails it, so each marks a mistake that must be caught."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from typing_extensions import assert_type

from yoi_client import AsyncSession, Client, Session, Turn, protocol


def use(client: Client) -> None:
    assert_type(client.request("providers/list"), protocol.ProvidersResult)
    client.request("session/get")  # type: ignore[call-overload]
    session = client.create_session(permission_mode="anything")  # type: ignore[arg-type]
    session.configure(temperature=None)
    session.send([{"type": "text"}])  # type: ignore[list-item]
    for event in session.send([{"type": "file", "path": "a"}]):
        if event["method"] == "turn/start":
            for part in event["params"]["content"]:
                if part["type"] == "tool_result":
                    assert_type(part["isError"], bool)


class Person(BaseModel):
    name: str


@dataclass
class Place:
    city: str


async def outputs(session: Session, other: AsyncSession) -> Turn:
    assert_type(session.send("", response_format=Person).result()["output"], Person)
    assert_type(session.retry(response_format=list[Place]).result()["output"], list[Place])
    assert_type((await other.send("", response_format=Place))["output"], Place)
    assert_type(session.send("", response_format={"type": "json_object"}).result()["output"], Any)
    assert_type(session.send("").result(), protocol.SendResult)
    session.send("", response_format={"type": "xml"})  # type: ignore[arg-type]
    session.rewind(dry_run="yes")  # type: ignore[arg-type]
    return session.send("")
