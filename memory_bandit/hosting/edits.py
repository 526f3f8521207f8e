"""Turns edits of the state, as Studio makes them, into steps from which the thread can go on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from langgraph.graph import END, START
from langgraph.types import StateSnapshot, StateUpdate

from memory_bandit.common.upstream import COPY_NODE, INPUT_NODE
from memory_bandit.errors import InputError, closest
from memory_bandit.graph.machine import Shape, edges, next_node
from memory_bandit.hosting.edit_checks import NEEDS, check_can_run, checked_edit, with_edit
from memory_bandit.hosting.input_checks import admit, checked_start, state_in
from memory_bandit.runtime.context import Context
from memory_bandit.state import Admitted, Json, State


@dataclass
class Editor:
    """Follows the thread through the edits of one request."""

    snapshot: StateSnapshot
    shape: Shape
    context: Context

    def admit(self, supersteps: Sequence[Sequence[Any]]) -> list[list[StateUpdate]]:
        return [[update] for updates in supersteps for update in self._admitted(updates)]

    def _admitted(self, updates: Sequence[Any]) -> list[StateUpdate]:
        if len(updates) != 1:
            raise InputError("Make one edit a step: this graph runs one node at a time.")
        values, as_node, task_id = StateUpdate(*updates[0])
        if as_node == COPY_NODE and values:  # a fork may carry an edit of its own
            first, *rest = self._admitted(list(values))
            return [StateUpdate(cast(Any, [first[:2]]), COPY_NODE, task_id), *rest]
        if as_node == INPUT_NODE:
            return [StateUpdate(admit(values, self.snapshot, self.context), as_node, task_id)]
        if values is None and (as_node in (COPY_NODE, END) or not self.snapshot.values):
            return [StateUpdate(values, as_node, task_id)]
        if as_node is not None and as_node not in edges(self.shape):
            nearest = closest(as_node, edges(self.shape))
            raise InputError(f"This graph has no node {as_node!r}; the nearest is {nearest!r}.")
        if not isinstance(values, dict | None):
            raise InputError("An edit of the state must be a mapping of its keys to values.")
        return self._edit(values or {}, as_node, task_id)

    def _edit(self, values: Json, as_node: str | None, task_id: str | None) -> list[StateUpdate]:
        before = state_in(self.snapshot)
        if "format" not in before and "format" not in values:
            edit = checked_start(values, before, as_node, self.context)
            self._move_to(with_edit(before, edit), next_node(self.shape, START, before))
            return [StateUpdate(edit, START, task_id)]
        edit = checked_edit(values, self.snapshot.values, self.context)
        after = with_edit(before, edit)
        node = as_node or self._node_that_keeps_the_place(before, after)
        self._move_to(after, self._next_after(node, after))
        if node == START and not edit.keys() <= Admitted.__annotations__.keys():
            # The start writes only the keys of the input.
            return [StateUpdate(edit, "end_turn"), StateUpdate({"messages": []}, START)]
        return [StateUpdate(edit, node, task_id)]

    def _move_to(self, state: State, pending: str) -> None:
        ahead = () if pending == END else (pending,)
        self.snapshot = self.snapshot._replace(values=dict(state), next=ahead)

    def _next_after(self, node: str, state: State) -> str:
        try:
            pending = next_node(self.shape, node, state)
            checked = pending
            while checked != END and checked not in NEEDS:  # such as a user's node
                checked = next_node(self.shape, checked, state)
            check_can_run(checked, state)
        except (InputError, LookupError) as error:
            cause = error if isinstance(error, InputError) else "no workflow is running"
            raise InputError(f"The thread could not go on after {node}: {cause}.") from None
        return pending

    def _node_that_keeps_the_place(self, before: State, after: State) -> str:
        """Choose the node to act as. LangGraph's own guess is wrong after an earlier edit."""
        pending = next(iter(self.snapshot.next), END)
        if pending == END:
            return "end_turn"
        found = (node for state in (after, before) for node in self._leading_to(pending, state))
        return next(found, START)

    def _leading_to(self, pending: str, state: State) -> Iterator[str]:
        for node in edges(self.shape):
            with suppress(LookupError):
                if node != START and next_node(self.shape, node, state) == pending:
                    yield node
