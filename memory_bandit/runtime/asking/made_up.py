"""Finds the values of a call that look copied, and have no source."""

import json
import re

from memory_bandit.rules.sources import has_source
from memory_bandit.rules.values import Value, values_in
from memory_bandit.runtime.context import Context, instructions_of, wording
from memory_bandit.state import Json, State

_MOST_WORDS = 4  # of a name; more is free text
_MOST_WIDE_CHARACTERS = 10  # the same, for a script with no spaces


def unsourced(name: str, args: Json, state: State, context: Context) -> list[str]:
    """Name the arguments that hold such a value. The harness's own tools check theirs."""
    toolbox, say = context.agent.toolbox_of(state), wording(state)
    if (tool := toolbox.find(name)) is None or not tool.external:
        return []
    declared = json.dumps(toolbox.declaration(tool, say), ensure_ascii=False)
    authors, record = (
        f"{instructions_of(state, context)}\n{declared}",
        context.record(state["ledger"]),
    )

    def is_made_up(value: Value) -> bool:
        # A search may be for any words, so only its ids must be copied.
        is_word = isinstance(value, str) and not re.search(r"[\d@]", value)
        if is_free_text(value) or (is_word and tool.kind == "read_only"):
            return False
        return not has_source(value, authors, record, all_seen=True)

    return [key for key, given in args.items() if any(map(is_made_up, _values(given)))]


def _values(given: object) -> list[Value]:
    """List the values at any depth, without the keys, which the schema gave."""
    if isinstance(given, dict):
        given = list(given.values())
    if isinstance(given, list):
        return [value for part in given for value in _values(part)]
    return list(values_in(given))


def is_free_text(value: Value) -> bool:
    if not isinstance(value, str):
        return False
    wide = sum(character > "\u2e7f" for character in value)
    is_sentence = value.rstrip().endswith((".", "!", "?", "。", "！", "？")) or "\n" in value
    return is_sentence or len(value.split()) > _MOST_WORDS or wide > _MOST_WIDE_CHARACTERS
