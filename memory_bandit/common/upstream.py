"""Everything that leans on the private parts of LangGraph or LangChain.

`tests/common/test_upstream.py` checks these against the installed libraries, so that a change there
fails loudly. Nothing else in the package may use a private name of theirs.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from importlib import import_module
from typing import Any, TypeVar

T = TypeVar("T")

# The key of `configurable` under which the server, or a parent graph, hands over its checkpointer.
INJECTED_CHECKPOINTER = "__pregel_checkpointer"
# The `as_node` of an update that copies a checkpoint, as a fork in Studio does.
COPY_NODE = "__copy__"
# The `as_node` of an update that stands for a run's input.
INPUT_NODE = "__input__"
# The task that a run's input is written by. LangGraph adds to its writes in later calls.
NULL_TASK_ID = "00000000-0000-0000-0000-000000000000"
# The key of `configurable` that holds what `get_runtime` gives.
RUNTIME = "__pregel_runtime"
# The key of `configurable` that holds the answers to interrupts, and the channel that stores one.
SCRATCHPAD, RESUME = "__pregel_scratchpad", "__resume__"


def parents_answer(configurable: Mapping[str, Any], *, take: bool = False) -> Any:
    """Return the value that a parent graph was resumed with, unless an interrupt has taken it."""
    scratchpad = configurable.get(SCRATCHPAD)
    return scratchpad.get_null_resume(take) if scratchpad else None


def constructor_arguments(compiled_graph: object) -> dict[str, Any]:
    """Return the arguments that rebuild a compiled graph as a subclass."""
    return {key: value for key, value in vars(compiled_graph).items() if key != "__orig_class__"}


def with_nodes_of(graph: T, other: Any) -> T:
    """Copy a compiled graph, with its checkpointer and config, but with another's nodes."""
    copied = copy(graph)
    for name in ("builder", "nodes", "channels", "trigger_to_nodes"):
        setattr(copied, name, getattr(other, name))
    return copied


@contextmanager
def no_beta_warnings() -> Iterator[None]:
    from langchain_core._api import suppress_langchain_beta_warning

    with suppress_langchain_beta_warning():
        yield


class OwnPostgresCursor:
    """Goes before `PostgresSaver` among a class's bases, and gives it its cursors."""

    def open_cursor(self) -> AbstractContextManager[Any]:
        raise NotImplementedError

    def _cursor(self, *, pipeline: bool = False) -> Any:
        return self.open_cursor()


def returning_reasoning(model: Any) -> Any:
    """Copy a DeepSeek model so that it sends `reasoning_content` back, as its server demands."""
    copied = model.model_copy()
    build = model._get_request_payload

    def payload(messages: Any, **options: Any) -> Any:
        built = build(messages, **options)
        for message, sent in zip(
            model._convert_input(messages).to_messages(), built["messages"], strict=True
        ):
            if sent["role"] == "assistant":
                sent["reasoning_content"] = message.additional_kwargs.get("reasoning_content", "")
        return built

    object.__setattr__(copied, "_get_request_payload", payload)
    return copied


def as_google_asks(model: Any, declare: Callable[[Any], Any]) -> Any:
    """Copy a Gemini model so that it sends calls with their ids, and no `candidate_count` of one.

    `declare` converts each function, since the client would drop unions and free keys.
    """
    copied = model.model_copy()

    def request(messages: Any, **options: Any) -> Any:
        if tools := options.get("tools"):
            functions = (one.get("function") if isinstance(one, dict) else None for one in tools)
            pairs = zip(functions, tools, strict=True)
            options["tools"] = [declare(function) if function else one for function, one in pairs]
        built = model._prepare_request(messages, **options)
        if built["config"].candidate_count == 1:
            built["config"].candidate_count = None
        calls = (call["id"] for one in messages for call in getattr(one, "tool_calls", ()))
        results = (one.tool_call_id for one in messages if one.type == "tool")
        for part in (part for turn in built["contents"] for part in turn.parts):
            if part.function_call:
                part.function_call.id = next(calls)
            elif part.function_response:
                part.function_response.id = next(results)
        return built

    object.__setattr__(copied, "_prepare_request", request)
    return copied


def add_mcp_middleware(client: Any, middleware: Any) -> None:
    """Give a FastMCP client's sessions a middleware of the MCP library."""
    client._session_kwargs["middleware"] = [middleware]


def untraced(function: Any, coroutine: Any, name: str) -> Any:
    """Return a runnable with both forms, and no span of its own.

    LangGraph makes these of plain nodes.
    """
    from langgraph._internal._runnable import RunnableCallable

    return RunnableCallable(function, coroutine, name=name, trace=False)


def streams_messages(handler: object) -> bool:
    """Return whether a callback handler is the one behind a graph's `messages` stream."""
    from langgraph.pregel._messages import StreamMessagesHandler

    return isinstance(handler, StreamMessagesHandler)


def own_configurable(configurable: Mapping[str, Any]) -> dict[str, Any]:
    """Return a caller's values, without those that tie a config to the graph that it came from."""
    ties = ("__pregel_", "checkpoint_", "thread_id")
    return {key: value for key, value in configurable.items() if not key.startswith(ties)}


def model_is_async(model: Any) -> bool:
    """Return whether the model has async code. If not, LangChain runs it on the loop's threads."""
    from langchain_core.language_models import BaseChatModel

    return type(model)._agenerate is not BaseChatModel._agenerate


def tool_is_async(tool: Any) -> bool:
    from langchain_core.tools import BaseTool

    if hasattr(tool, "coroutine"):
        return tool.coroutine is not None
    return type(tool)._arun is not BaseTool._arun


def code_of_tool(tool: Any) -> Any:
    """Return the function whose parameters a LangChain tool's arguments fill."""
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run


async def set_listed_state(thread_id: str, state: Any) -> None:
    """Set the status and values with which the server lists a thread. Its API takes a run."""
    database, ops = (import_module(f"langgraph_runtime.{name}") for name in ("database", "ops"))
    async with database.connect() as connection:
        await ops.Threads.set_status(connection, thread_id, state, None)


class OpenProperties(dict[str, Any]):
    """A schema's properties. The server drops each key of a context that is not `in` them."""

    def __contains__(self, key: object) -> bool:
        return True
