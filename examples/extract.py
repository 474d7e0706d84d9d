"""Turns each line of stdin into a line of JSON, in many sessions at once.

echo 'Aiko Tanaka, 34, lives in Osaka.' | python examples/extract.py
"""

import asyncio
import json
import sys

from yoi_client import AsyncClient, YoiError

AT_ONCE = 16
PERSON = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "city": {"type": "string"}},
    "required": ["name", "age", "city"],
    "additionalProperties": False,
}


async def extract(client: AsyncClient, slots: asyncio.Semaphore, text: str) -> dict[str, object]:
    async with slots:
        session = await client.create_session(ephemeral=True, system="Extract the person from the text.")
        try:
            result = await session.send(text, response_format={"type": "json_schema", "schema": PERSON})
        except YoiError as error:
            return {"text": text, "error": error.kind, "message": str(error)}
        finally:
            await session.close()
    if "output" not in result:
        return {"text": text, "error": result["stopReason"]}
    return {"text": text, "person": result["output"]}


async def main(texts: list[str]) -> None:
    slots = asyncio.Semaphore(AT_ONCE)
    async with AsyncClient() as client:
        for row in await asyncio.gather(*(extract(client, slots, text) for text in texts)):
            print(json.dumps(row, ensure_ascii=False))


asyncio.run(main([line.strip() for line in sys.stdin if line.strip()]))
