"""Everything that leans on the private parts of LangGraph or LangChain.

`tests/test_upstream.py` holds each of these against the installed libraries, so that a change there
fails loudly. Nothing else in the package may use a private name of theirs.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

# The key of `configurable` under which the server, or a parent graph, hands over its checkpointer.
INJECTED_CHECKPOINTER = "__pregel_checkpointer"
# The `as_node` of an update that copies a checkpoint, as a fork in Studio does.
COPY_NODE = "__copy__"
# The task that a run's input is written by. LangGraph adds to its writes in later calls.
NULL_TASK_ID = "00000000-0000-0000-0000-000000000000"


def constructor_arguments(compiled_graph: object) -> dict[str, Any]:
    """What makes the same graph as a subclass, which `compile` has no way to ask for."""
    return {key: value for key, value in vars(compiled_graph).items() if key != "__orig_class__"}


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
    """A copy of a DeepSeek model that sends `reasoning_content` back, as its server demands."""
    copy = model.model_copy()
    build = model._get_request_payload

    def payload(messages: Any, **options: Any) -> Any:
        built = build(messages, **options)
        for message, sent in zip(
            model._convert_input(messages).to_messages(), built["messages"], strict=True
        ):
            if sent["role"] == "assistant":
                sent["reasoning_content"] = message.additional_kwargs.get("reasoning_content", "")
        return built

    object.__setattr__(copy, "_get_request_payload", payload)
    return copy
