"""A new user's first minute with the wheel: a key, a model, a budget and an answer. The key is the argument."""

import sys

from yoi_client import Client, YoiError


def ask(client: Client) -> str:
    try:
        result = client.create_session().send("Hello").result()
    except YoiError as error:
        return error.kind
    return result["text"] or result["stopReason"]


with Client() as client:
    client.set_config({"model": "fake/model", "budget.daily_usd": 5})
    print(ask(client))
    print(client.login("fake", api_key=sys.argv[1])["status"])
    client.set_config({"budget.daily_usd": 0.000001})
    print(ask(client))
    client.set_config({"budget.daily_usd": 5})

with Client() as restarted:
    print(ask(restarted))
