"""Lists tools and makes calls with the official Python client, and prints what it got as JSON.

Usage: python_client.py URL MODE CALLS, where CALLS is a JSON array of {name, arguments}.
"""

import asyncio
import json
import sys

from mcp import Client


async def main(url: str, mode: str, calls: str) -> None:
    async with Client(url, mode=mode) as client:
        listed = await client.list_tools()
        results = [await client.call_tool(call["name"], call["arguments"]) for call in json.loads(calls)]
        seen = {
            "revision": client.protocol_version,
            "tools": [tool.name for tool in listed.tools],
            "results": [result.model_dump(mode="json", by_alias=True) for result in results],
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
