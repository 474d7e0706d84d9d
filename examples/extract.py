"""Turns each line of stdin into a line of JSON, in many sessions at once, and under one spending cap.

    echo 'Aiko Tanaka, 34, lives in Osaka.' | python examples/extract.py
    python examples/extract.py --max-usd 5 --output people.jsonl < lines.txt

Run the second again after a failure or a kill, and it does only the lines that the file lacks. The cap is for all the
runs with that file's path together, so give a new job a new path.
"""

import argparse
import asyncio
import json
import sys
import uuid
from collections import Counter
from pathlib import Path
from typing import TextIO

from pydantic import BaseModel

from yoi_client import AsyncClient, YoiError, protocol

if sys.platform != "win32":
    import fcntl

ROW_START = b'{"line": '
AT_ONCE = 16
MAX_TOKENS = 2000  # Each running call reserves the price of this many.


class Person(BaseModel, extra="forbid"):
    name: str
    age: int
    city: str


async def extract(client: AsyncClient, budget: protocol.Budget, text: str) -> Person | str:
    """Returns the person, or why there is none. The server itself waits out a rate limit."""
    session = await client.create_session(
        ephemeral=True, system="Extract the person from the text.", budget=budget, max_tokens=MAX_TOKENS
    )
    try:
        result = await session.send(text, response_format=Person)
    except YoiError as error:
        return f"{error.kind}: {error}"
    finally:
        await session.close()
    return result.get("output", f"the turn stopped: {result['stopReason']}")


async def extract_all(lines: list[tuple[int, str]], budget: protocol.Budget, output: TextIO) -> int:
    """Writes each row as soon as it is there, and returns how many failed."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def one(client: AsyncClient, number: int, text: str) -> bool:
        async with slots:
            person = await extract(client, budget, text)
        if isinstance(person, str):
            print(f"line {number}: {person}", file=sys.stderr)
            return False
        row = {"line": number, "text": text, "person": person.model_dump()}
        print(json.dumps(row, ensure_ascii=False), file=output, flush=True)
        return True

    async with AsyncClient() as client:
        return (await asyncio.gather(*(one(client, *line) for line in lines))).count(False)


def resume(output: TextIO) -> Counter[str]:
    """Locks the file, cuts off a row that a kill left half written, and counts the texts that are done."""
    try:
        if sys.platform != "win32":
            fcntl.flock(output, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"another run is writing to {output.name}")
    data = Path(output.name).read_bytes()
    *rows, half = data.split(b"\n")
    if not all(row.startswith(ROW_START) for row in rows) or not ROW_START.startswith(half[: len(ROW_START)]):
        sys.exit(f"{output.name} holds something other than rows of this program; name another file")
    output.truncate(len(data) - len(half))
    return Counter(json.loads(row)["text"] for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--max-usd", type=float, default=1, help="the most that the job may cost (default: 1)")
    parser.add_argument("--output", type=Path, help="the file to add the rows to, in place of stdout")
    options = parser.parse_args()

    lines = [(number, line.strip()) for number, line in enumerate(sys.stdin, 1) if line.strip()]
    job = uuid.uuid5(uuid.NAMESPACE_URL, options.output.resolve().as_uri()) if options.output else uuid.uuid4()
    budget: protocol.Budget = {"pool": f"extract-{job}", "maxUsd": options.max_usd}
    with options.output.open("a", encoding="utf-8") if options.output else sys.stdout as output:
        done = resume(output) if options.output else Counter()
        lacking = []
        for number, text in lines:  # A line is known by its text, since lines may have been added above it.
            done[text] -= 1
            if done[text] < 0:
                lacking.append((number, text))
        failed = asyncio.run(extract_all(lacking, budget, output))
    return 1 if failed else 0


sys.exit(main())
