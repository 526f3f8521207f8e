"""Notes from the `nodes.json` of Generative Agents: one for each node."""

import re
from typing import Any

from memory_bandit.errors import InputError
from memory_bandit.memory.files.incoming import IncomingNote, incoming
from memory_bandit.memory.note import id_of

_NODE = re.compile(r"node_([0-9]{1,8})")
_SAME_NAMES = ("depth", "subject", "predicate", "object", "poignancy", "keywords")


def is_nodes(record: Any) -> bool:
    return isinstance(record, dict) and bool(record) and all(map(_NODE.fullmatch, record))


def from_nodes(nodes: dict[str, Any]) -> list[IncomingNote]:
    """Convert memory nodes to notes, oldest first. Temporary ids link each to its evidence."""
    numbers = {name: int(name.removeprefix("node_")) for name in nodes}
    notes = []
    for name in sorted(nodes, key=numbers.__getitem__):
        try:
            notes.append(incoming(_record(name, nodes[name], numbers)))
        except (InputError, AttributeError, KeyError, TypeError) as error:
            cause = error if isinstance(error, InputError) else f"not a node ({error!r:.100})"
            raise InputError(f"{name}: {cause}") from None
    return notes


def _record(name: str, node: dict[str, Any], numbers: dict[str, int]) -> dict[str, Any]:
    filling = node["filling"] if isinstance(node.get("filling"), list) else []
    # A chat's filling is its lines, each a speaker and what they said.
    lines = [": ".join(line) for line in filling if isinstance(line, list)]
    cited = [one for one in filling if isinstance(one, str) and one in numbers]
    return {
        **{field: node.get(field) for field in _SAME_NAMES},
        "id": id_of(numbers[name]),
        "source_id": name,
        "text": "\n".join([node["description"], *lines]),
        "kind": node["type"],
        "speaker": node.get("subject") if node["type"] == "chat" else None,
        "created_at": node.get("created"),
        "valid_until": node.get("expiration"),
        "evidence": [id_of(numbers[one]) for one in cited],
    }
