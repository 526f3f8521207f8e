"""`Node` and `NodeResult`: a user's own step in the graph."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from memory_bandit.common.validation import check_parameters
from memory_bandit.errors import DefinitionError, InputError, closest
from memory_bandit.state import NODE_NAMES, State
from memory_bandit.tools.view import View

MAX_NODES = 50
MAX_TELL = 20_000
_NAME = re.compile(r"(?!__)\w[\w-]{0,63}")

# Each chain is one built-in node with the users' nodes around it, in the order in which they run.
Chains = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, kw_only=True)
class NodeResult:
    """What a node of yours changes. It cannot make a receipt, or pass a guard.

    Attributes:
        world: The task's new world.
        tell: A text for the model, which gets it with its next request. Up to 20,000 characters.
        event: JSON values for the ledger, as the `data` of an event of the type `custom`.
        stop: A reason to stop the run once this step is saved. A resume goes on after the node.
    """

    world: dict[str, Any] | None = None
    tell: str | None = None
    event: Any = None
    stop: str | None = None

    def __post_init__(self) -> None:
        for name, kind in {"world": dict, "tell": str, "stop": str}.items():
            if not isinstance(value := getattr(self, name), kind | None):
                given = type(value).__name__
                raise TypeError(f"NodeResult's {name} must be a {kind.__name__}, not {given}")
        if len(self.tell or "") > MAX_TELL:
            raise ValueError(f"NodeResult's tell may have at most {MAX_TELL:,} characters")


@dataclass(frozen=True)
class Node:
    """A function of yours as a node of the graph, each time before or after another node.

    Attributes:
        function: `function(view)` returns a `NodeResult`, or `None` to change nothing. It may be
            async, and has `tool_timeout` seconds. It runs again if its step is lost in a crash.
        before: The node that it runs before: a built-in one, or an earlier one of yours.
        after: The node that it runs after. Give either this or `before`.
        name: Its name in the graph. Default: the function's.

    Raises:
        InputError: If the function, the place or the name is unusable.
    """

    function: Callable[[View], NodeResult | Awaitable[NodeResult | None] | None]
    _: KW_ONLY
    before: str | None = None
    after: str | None = None
    name: str = ""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"A node takes a function, not {type(self.function).__name__}.")
        object.__setattr__(self, "name", self.name or getattr(self.function, "__name__", ""))
        if not _NAME.fullmatch(self.name):
            raise InputError(
                f"Give the node {self.name!r} a `name` of up to 64 letters, digits, _ and -."
            )
        check_parameters(self.function, ("view",), (f"the node {self.name}",))
        if (self.before is None) == (self.after is None):
            raise InputError(f"Give the node {self.name!r} either `before` or `after`.")


def chains_of(nodes: Sequence[Node]) -> Chains:
    """Put the nodes in their places, or raise `DefinitionError`."""
    if len(nodes) > MAX_NODES:
        raise DefinitionError(("nodes",), f"more than {MAX_NODES} nodes")
    known = [*NODE_NAMES]
    before, after = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for index, node in enumerate(nodes):
        anchor = _checked_anchor(node, known, ("nodes", index))
        (before if node.before else after)[anchor].append(node.name)
        known.append(node.name)

    def chain(name: str) -> tuple[str, ...]:
        first, last = (sum(map(chain, side[name]), ()) for side in (before, after))
        return *first, name, *last

    return tuple(one for one in map(chain, NODE_NAMES) if len(one) > 1)


def _checked_anchor(node: object, known: Collection[str], place: tuple[str, int]) -> str:
    if not isinstance(node, Node):
        raise DefinitionError(place, "must be a Node, such as Node(function, before='call_model')")
    if node.name in known or node.name in State.__annotations__:
        raise DefinitionError(place, f"the name {node.name!r} is taken; give the node a `name`")
    if (anchor := str(node.before or node.after)) not in known:
        problem = f"there is no node {anchor!r}; the nearest is {closest(anchor, known)!r}"
        raise DefinitionError((*place, "before" if node.before else "after"), problem)
    return anchor
