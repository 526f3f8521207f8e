import sys
from typing import Annotated

import jsonschema
import pydantic
import pytest
from langchain_core.messages import ToolMessage
from langchain_core.tools import (
    BaseTool,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    ToolException,
    tool,
)

from memory_bandit.errors import InputError
from memory_bandit.tools.adapters.functions import user_tool
from memory_bandit.tools.view import ToolResult
from tests.tools.bench import call

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


async def double_later(n: int) -> int:
    """Double a number."""
    return 2 * n


class OnlyAsync(BaseTool):
    name: str = "double"
    description: str = "Double a number."

    def _run(self, n: int):
        raise NotImplementedError

    async def _arun(self, n: int):
        return 2 * n


@pytest.mark.parametrize(
    "source",
    [
        tool(double),
        tool(double_later),
        OnlyAsync(),
        StructuredTool(name="d", description="Double a number.", args_schema=SCHEMA, func=double),
    ],
)
def test_each_kind_of_tool_is_described_checked_and_run(source):
    made = user_tool(source)
    assert (made.description, made.parameters["required"]) == ("Double a number.", ["n"])
    assert call(made, {"n": 21}) == ToolResult("42")
    with pytest.raises((pydantic.ValidationError, jsonschema.ValidationError)):
        call(made, {"n": "many"})


def test_a_single_input_tool_takes_one_string():
    made = user_tool(Tool("shout", lambda text: text.upper(), "Shout."))
    (argument,) = made.parameters["properties"]
    assert call(made, {argument: "hi"}).text == "HI"


def test_a_misspelt_argument_is_not_dropped():
    with pytest.raises(jsonschema.ValidationError, match="'m' was unexpected"):
        call(user_tool(tool(double)), {"n": 1, "m": 2})


def test_the_schemas_own_validators_run_before_the_call():
    class Even(pydantic.BaseModel):
        n: int

        @pydantic.field_validator("n")
        @classmethod
        def even(cls, n):
            assert n % 2 == 0, "odd"
            return n

    with pytest.raises(pydantic.ValidationError, match="odd"):
        call(user_tool(tool(double, args_schema=Even)), {"n": 1})


def test_an_error_message_a_handled_exception_and_an_exit_are_not_ok():
    @tool
    def refuse(call_id: Annotated[str, InjectedToolCallId]):
        """Refuse."""
        return ToolMessage("no stock", tool_call_id=call_id, status="error")

    def fail():
        """Fail."""
        raise ToolException("no stock")

    @tool
    async def leave():
        """Exit."""
        sys.exit(3)

    handled = StructuredTool.from_function(fail, handle_tool_error=True)
    assert call(user_tool(refuse)) == call(user_tool(handled)) == ToolResult("no stock", ok=False)
    assert call(user_tool(leave)) == ToolResult("The tool failed: SystemExit: 3", ok=False)


def test_an_image_is_named_and_not_passed_on():
    @tool
    def photo():
        """Take a photo."""
        image = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
        return [{"type": "text", "text": "Here."}, image]

    assert call(user_tool(photo)).text == "Here.\n[image image/png]"


def test_a_broken_schema_is_refused():
    broken = StructuredTool(name="d", description="", args_schema={"required": 1}, func=double)
    with pytest.raises(InputError, match="Tool d: its arguments have no JSON schema"):
        user_tool(broken)
