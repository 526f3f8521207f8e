"""What servers in other languages, and other clients' settings, look like."""

import json
import multiprocessing
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jsonschema
import pytest
from langchain_core.tools import StructuredTool

from memory_bandit import Agent
from memory_bandit.errors import InputError
from memory_bandit.tools.adapters.functions import user_tool
from memory_bandit.tools.calling import resolve_call
from memory_bandit.tools.mcp.connection import read_connection
from memory_bandit.tools.mcp.mounting import close_servers, mount_mcp
from memory_bandit.tools.tool import Toolbox
from memory_bandit.tools.view import ToolResult
from tests.tools.bench import by_name, call

pytestmark = pytest.mark.xdist_group("mcp")


def test_unicode_classes_and_draft_4_bounds():
    properties = {
        "name": {"type": "string", "pattern": r"^\p{L}+$"},
        "pattern": {
            "type": "number",
            "minimum": 0,
            "exclusiveMinimum": True,
            "exclusiveMaximum": False,
        },
    }
    schema = {"type": "object", "properties": properties}
    tool = user_tool(StructuredTool(name="t", description="d", args_schema=schema, func=dict))
    assert tool.validate({"name": "熊", "pattern": 1}) and r"\p{L}" in str(tool.parameters).replace(
        "\\\\", "\\"
    )
    with pytest.raises(jsonschema.ValidationError):
        tool.validate({"pattern": 0})


@pytest.mark.parametrize(("timeout", "seconds"), [(90, 90), (30_000, 30)])
def test_a_pasted_block(monkeypatch, timeout, seconds):
    monkeypatch.setenv("SET", "value")
    entry = {"command": "${NONE:-npx}", "args": ["${SET:-x}", "${NONE:-}"], "autoApprove": []}
    connection, _ = read_connection("a", entry | {"timeout": timeout, "disabled": False})
    assert (connection.command, connection.args, connection.seconds) == (
        "npx",
        ["value", ""],
        seconds,
    )
    assert not Agent(mcp={"mcpServers": {"a": entry | {"disabled": True}}})._definition.directories


def result_of(*content, **more):
    # Imported here, so that only the worker that runs these tests waits for the MCP library.
    from mcp.types import CallToolResult

    from memory_bandit.tools.mcp.session import as_tool_result

    return as_tool_result(CallToolResult.model_validate({"content": [*content], **more}))


@pytest.mark.parametrize(
    ("text", "structured", "shown"),
    [
        ("Found 1.", {"id": 7}, 'Found 1.\n{"id":7}'),
        ('{"id": 7}', {"id": 7}, '{"id": 7}'),
        ("Hi", {"result": "Hi"}, "Hi"),
    ],
)
def test_structured_content_is_kept_unless_the_text_repeats_it(text, structured, shown):
    assert result_of({"type": "text", "text": text}, structuredContent=structured).text == shown


def test_audio_is_named_and_a_link_is_text():
    link = {"type": "resource_link", "name": "Map", "uri": "https://example.com/map.png"}
    audio = {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}
    result = result_of({"type": "text", "text": "Sent."}, audio, link | {"mimeType": "image/png"})
    assert result == ToolResult("Sent.\n[audio audio/wav]\nMap https://example.com/map.png")


class OlderServer(BaseHTTPRequestHandler):
    """It has sessions, and its tool's result misses the schema that it declares."""

    def do_POST(self):
        shop, asked = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        method, session = asked["method"], self.headers["mcp-session-id"]
        tool = {"inputSchema": {"type": "object", "properties": {"cents": {"type": "integer"}}}}
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "older", "version": "1"},
            },
            "tools/list": {
                "tools": [
                    tool | {"name": "pay", "outputSchema": {"type": "object", "required": ["id"]}},
                    tool | {"name": "quote", "annotations": {"readOnlyHint": True}},
                    {"name": "untyped", "inputSchema": {"anyOf": [tool["inputSchema"]]}},
                    {"name": "no_tool", "inputSchema": "none"},
                ]
            },
            "tools/call": {"content": [{"type": "text", "text": "Paid."}]},
        }
        if shop.locked or (session and session != shop.session):
            return self.answer(401 if shop.locked else 404)
        if method not in results:
            return self.answer(400 if "id" in asked else 202)
        shop.calls += method == "tools/call"
        return self.answer(200, {"jsonrpc": "2.0", "id": asked["id"], "result": results[method]})

    def do_GET(self):
        self.answer(405)

    def do_DELETE(self):
        self.answer(405)

    def answer(self, status, body=None):
        data = json.dumps(body).encode() if body else b""
        self.send_response(status)
        self.send_header("content-type", "application/json" if body else "text/plain")
        self.send_header("content-length", str(len(data)))
        if body:
            self.send_header("mcp-session-id", self.server.session)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def older():
    with ThreadingHTTPServer(("127.0.0.1", 0), OlderServer) as server:
        server.locked, server.session, server.calls = False, "first", 0
        server.connection = {"url": f"http://127.0.0.1:{server.server_port}/mcp"}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        close_servers()
        server.shutdown()


def test_a_result_that_misses_its_schema_counts_and_an_expired_session_is_renewed(older):
    tools = by_name(mount_mcp("older", older.connection))
    assert (tools["pay"].parallel, tools["quote"].parallel) == (False, True)
    assert call(tools["pay"]) == ToolResult("Paid.")
    older.session = "second"
    assert call(tools["pay"]) == ToolResult("Paid.") and older.calls == 2
    assert "cents" in tools["pay"].problem_with({"cents": "many"})


def test_one_odd_tool_costs_no_other_and_a_number_as_text_is_converted(older, caplog):
    tools = by_name(mount_mcp("older", older.connection))
    assert [*tools] == ["pay", "quote", "untyped"] and "'no_tool' is left out" in caplog.text
    toolbox = Toolbox(tools.values(), [])
    assert resolve_call(toolbox, "/older/pay", {"cents": "3"})[1] == {"cents": 3}


def test_refused_credentials_are_named_at_a_call_and_at_the_start(older):
    tools = by_name(mount_mcp("older", older.connection))
    older.locked = True
    for _ in range(2):
        refused = call(tools["pay"])
        assert not refused.ok and "not run: HTTP 401" in refused.text
    with pytest.raises(InputError, match="refused the credentials: HTTP 401"):
        mount_mcp("older", older.connection)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_worker_that_is_forked_later_has_its_own_loops_and_session(older):
    tool = by_name(mount_mcp("older", older.connection, timeout=5))["pay"]
    assert call(tool).ok
    worker = multiprocessing.get_context("fork").Process(target=lambda: os._exit(not call(tool).ok))
    worker.start()
    worker.join()
    assert worker.exitcode == 0 and call(tool).ok and older.calls == 3
