"""Tells from a turn's calls which step would bring nothing new."""

from collections.abc import Collection, Sequence

from memory_bandit.models.protocols.protocol import MadeCall
from memory_bandit.models.protocols.steps.form import Step

_TRIES = 2  # a failure may pass, or its message may say what to change


def not_yet_used(look_ups: Sequence[str], made: Sequence[MadeCall]) -> list[str]:
    def is_spent(name: str) -> bool:
        outcomes = [call.ok for call in made if call.name == name]
        return any(outcomes) or len(outcomes) >= _TRIES

    return [name for name in look_ups if not is_spent(name)]


def is_repeat(step: Step, made: Sequence[MadeCall], look_ups: Collection[str]) -> bool:
    """Tell whether this very call was made, with no call since that may have changed things."""
    outcomes = []
    for call in reversed(made):
        if (call.name, call.args) == (step.name, step.args or {}):
            outcomes.append(call.ok)
        elif call.ok and not (call.only_reads or call.name in look_ups):
            break
    return any(outcomes) or len(outcomes) >= _TRIES
