"""A real MCP server: `shop_server.py [--fillers N] [--port N]`, on stdio unless given a port."""

import argparse
import asyncio
import gc
import os

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", instructions="Check the stock before you promise anything.")


@server.tool()
def stock(item: str) -> str:
    """How many of an item are left."""
    if item != "candle":
        raise ToolError(f"we do not sell {item}")
    return "12 left"


@server.tool(name="process.id")
def process_id() -> int:
    return os.getpid()


@server.tool()
def key(context: Context) -> str:
    """Repeat the credentials that this server was given."""
    request = context.request_context.request
    given = request.headers["authorization"] if request else os.environ["SHOP_KEY"]
    return f"{len(given)} characters: {given}"


@server.tool()
def die() -> None:
    os._exit(1)


@server.tool()
async def hang() -> None:
    await asyncio.sleep(600)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--fillers", type=int, default=0)
    parser.add_argument("--port", type=int)
    options = parser.parse_args()
    for number in range(options.fillers):
        server.add_tool(stock, name=f"stock_in_branch_{number}")
    gc.freeze()  # or it would search the libraries for garbage as it leaves
    if options.port:
        server.run("streamable-http", host="127.0.0.1", port=options.port)
    else:
        server.run()
