"""Finds out whether a value was copied from a text that the model did not cause."""

from collections.abc import Collection

from memory_bandit.rules.arguments import Value, folded, occurs, without_erased, without_labels
from memory_bandit.rules.record import Record, Text

USER, INSTRUCTIONS = "user", "instructions"  # the sources that are no tool


def has_source(
    value: Value,
    instructions: str,
    record: Record,
    sources: Collection[str] | None = None,
) -> bool:
    """Return whether the user or the author gave the value, or a tool did before the model had.

    Once a tool has taken a value from the model, any later text may only be handing it back.
    `sources` limits who counts.
    """

    def counts(text: Text) -> bool:
        name = {"user": USER, "author": INSTRUCTIONS}.get(text.author, text.tool)
        return sources is None or name in sources

    handed_in, seen = False, record.texts_seen
    for place, text in enumerate([Text("author", instructions), *record.texts], -1):
        if text.author == "user":
            if counts(text) and _gives(text, value):
                return True
        elif handed_in or place >= seen:
            continue
        elif text.author == "model":
            handed_in = text.hides_a_value or occurs(value, text.folded)
        # An error repeats the call.
        elif counts(text) and _gives(text, value) and not occurs(value, folded(text.asked)):
            return True
    return False


def _gives(text: Text, value: Value) -> bool:
    given = without_erased(text.folded)
    return occurs(value, without_labels(given, value) if text.is_ours else given)
