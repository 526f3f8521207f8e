"""The family tree of a thread's checkpoints, read from their stubs."""

from collections.abc import Sequence

from langgraph.checkpoint.base import CheckpointTuple

from memory_bandit.storage.database import Checkpointer


def thread_stubs(saver: Checkpointer, thread_id: str) -> list[CheckpointTuple]:
    """Every checkpoint of the thread, oldest first."""
    return saver.stubs({"configurable": {"thread_id": thread_id}})[::-1]


def id_of(stub: CheckpointTuple) -> str:
    return stub.checkpoint["id"]


def parent_of(stub: CheckpointTuple) -> str | None:
    return stub.parent_config["configurable"]["checkpoint_id"] if stub.parent_config else None


def namespace_of(stub: CheckpointTuple) -> str:
    """Empty, except in a subgraph."""
    return str(stub.config["configurable"]["checkpoint_ns"])


def turn_ended(stub: CheckpointTuple) -> int | None:
    turn = stub.metadata.get("turn_end")
    return turn if isinstance(turn, int) else None


def current_branch(stubs: Sequence[CheckpointTuple]) -> list[CheckpointTuple]:
    """The latest checkpoint and its ancestors, oldest first."""
    branch: list[CheckpointTuple] = []
    for stub in reversed(stubs):
        if not namespace_of(stub) and (not branch or id_of(stub) == parent_of(branch[-1])):
            branch.append(stub)
    return branch[::-1]


def nearest_kept_ancestors(
    stubs: Sequence[CheckpointTuple], kept: set[str]
) -> dict[str, str | None]:
    """The parent that each checkpoint has once only `kept` are left."""
    ancestors: dict[str, str | None] = {}
    for stub in stubs:
        parent = parent_of(stub)
        ancestors[id_of(stub)] = (
            parent if parent is None or parent in kept else ancestors.get(parent)
        )
    return ancestors
