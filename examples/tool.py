"""Lends the model a plain function.

python examples/tool.py 'How many days are there from 2026-07-01 to 2026-09-10?'
"""

import sys
from datetime import date
from typing import Annotated

from yoi_client import Client


def days_between(first: date, last: Annotated[date, "Not itself counted"]) -> int:
    """Counts the days from one date to another."""
    return (last - first).days


with Client() as client:
    session = client.create_session(ephemeral=True, tools=[days_between])
    turn = session.send(" ".join(sys.argv[1:]))
    answer = turn.result()["text"]
    for block in turn.view.blocks:
        if block.tool:
            print(f"[{block.tool.name} {block.text}: {block.tool.status}]")
    print(answer)
