"""The plan that a small model makes under `steps`: calls, each with the words that ask for it.

A small model pads a plan with tools from the list that it was given, and leaves the end of a long
request out. The quotations show both: a padded call has none, and text is left after the last one.
"""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import Any

from memory_bandit.common.tool_names import REPLY
from memory_bandit.models.protocols.step_format import closed_object
from memory_bandit.state import Draft, Json, Planned

MOST_PLANNED = 6  # calls in one plan
LONGEST_QUOTE = 600  # characters, of the user's words in an instruction
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？]")


def plan_schema(tools: Sequence[str]) -> Json:
    tool = {"type": "string", "enum": [*tools, REPLY]}
    call = closed_object(quote={"type": "string"}, tool=tool)
    return {"type": "array", "items": call, "minItems": 1, "maxItems": MOST_PLANNED}


def calls_in(plan: Sequence[Any], tools: Collection[str]) -> list[Planned]:
    """Read a plan, also from a server that has not held the model to the schema."""
    entries = (one for one in plan[:MOST_PLANNED] if isinstance(one, dict))
    return [
        Planned(quote=str(one.get("quote", ""))[:LONGEST_QUOTE], tool=one["tool"])
        for one in entries
        if isinstance(one.get("tool"), str) and one["tool"] in tools
    ]


def taken_up(
    calls: Sequence[Planned], message: str, guidance: str, look_ups: Collection[str]
) -> Draft:
    """Keep the calls that were asked for, each with its whole sentence, and note what is left.

    A look-up needs no such words, and neither does any call of a turn that has no message.
    """
    plan, covered = [], 0
    for call in calls:
        begin, end = sentences_with(call["quote"], message) or (0, 0)
        if (
            end
            or not message
            or call["tool"] in look_ups
            or sentences_with(call["quote"], guidance)
        ):
            plan.append(
                Planned(quote=message[begin:end].strip()[:LONGEST_QUOTE], tool=call["tool"])
            )
            covered = max(covered, end)
    return Draft(plan=plan, uncovered=message[covered:].strip()[:LONGEST_QUOTE] if covered else "")


def with_repair(plan: Sequence[Planned], tool: str) -> list[Planned]:
    """Put a tool before the call that failed. If it was planned for later, it moves up."""
    failed, *rest = plan
    repair = next((one for one in rest if one["tool"] == tool), Planned(quote="", tool=tool))
    return [repair, failed, *(one for one in rest if one is not repair)]


def sentences_with(quote: str, text: str) -> tuple[int, int] | None:
    """Find where the quoted sentences begin and end. Two thirds of a quotation must be exact."""
    found = SequenceMatcher(None, quote.lower(), text.lower(), autojunk=False).find_longest_match()
    if not quote or found.size * 3 < len(quote) * 2:
        return None
    ends = [0, *(one.end() for one in _SENTENCE_END.finditer(text)), len(text)]
    begin = max(end for end in ends if end <= found.b + 1)
    return begin, next((end for end in ends if end >= found.b + found.size), len(text))
