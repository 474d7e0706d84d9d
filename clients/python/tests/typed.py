"""Read by mypy and never run. An ignore that is not needed fails it, so each marks a mistake that must be caught."""

from typing_extensions import assert_type

from yoi_client import Client, protocol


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
