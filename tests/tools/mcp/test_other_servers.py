"""What servers in other languages, and other clients' settings, look like."""

import jsonschema
import pytest
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool

from memory_bandit import Agent
from memory_bandit.tools.adapters.functions import user_tool
from memory_bandit.tools.mcp.connection import read_connection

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


@pytest.mark.parametrize(
    ("text", "structured", "blocks"),
    [("Found 1.", {"id": 7}, 2), ('{"id": 7}', {"id": 7}, 1), ("Hi", {"result": "Hi"}, 1)],
)
def test_structured_content_is_kept_unless_the_text_repeats_it(text, structured, blocks):
    # Imported here, so that only the worker that runs this test waits for the MCP library.
    from memory_bandit.tools.mcp.session import _with_structured_content

    artifact = {"structured_content": structured}
    message = ToolMessage([{"type": "text", "text": text}], tool_call_id="c", artifact=artifact)
    assert len(_with_structured_content(message).content) == blocks
