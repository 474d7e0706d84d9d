"""Turns each line of stdin into a line of JSON, in many sessions at once, and under one spending cap.

    echo 'Aiko Tanaka, 34, lives in Osaka.' | python examples/extract.py
    python examples/extract.py --max-usd 5 --output people.jsonl < lines.txt

Run the second again after a failure or a kill, and it does only the lines that the file lacks. The cap is for all the
runs with that file together.
"""

import argparse
import asyncio
import json
import sys
import uuid
from pathlib import Path
from typing import TextIO

from pydantic import BaseModel

from yoi_client import AsyncClient, YoiError, protocol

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


def resume(path: Path) -> set[tuple[int, str]]:
    """Returns the lines that are done, and cuts off a row that a kill left half written."""
    with path.open("a+b") as file:
        file.seek(0)
        whole = [line for line in file if line.endswith(b"\n")]
        done = {(row["line"], row["text"]) for row in map(json.loads, whole)}
        file.truncate(sum(map(len, whole)))
    return done


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--max-usd", type=float, default=1, help="the most that the job may cost (default: 1)")
    parser.add_argument("--output", type=Path, help="the file to add the rows to, in place of stdout")
    options = parser.parse_args()

    lines = [(number, line.strip()) for number, line in enumerate(sys.stdin, 1) if line.strip()]
    job = uuid.uuid5(uuid.NAMESPACE_URL, options.output.resolve().as_uri()) if options.output else uuid.uuid4()
    budget: protocol.Budget = {"pool": f"extract-{job}", "maxUsd": options.max_usd}
    done = resume(options.output) if options.output else set()
    with options.output.open("a", encoding="utf-8") if options.output else sys.stdout as output:
        failed = asyncio.run(extract_all([line for line in lines if line not in done], budget, output))
    return 1 if failed else 0


sys.exit(main())
