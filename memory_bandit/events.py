"""The ledger's events. Each also carries `turn` and `type`; none carries a time or a random id."""

from typing import Any, Literal

EventType = Literal[
    "turn_start",  # workflow, counts, message, briefing, picture; attachments, if any
    "perception",  # noticed and retrieved (note ids), new_places, poignancy (so far), reflect
    "workflow_push",  # workflow, title, depth (1 at the top)
    "workflow_pop",  # workflow, depth, ok
    "draw",  # workflow, tool_name, arg, aux_prompt, prob (as used), times, hits, skipped;
    # for an entry that learns, also learning (mean, sd, min, max); for one that has them, also
    # args, and when with holds (whether the condition did)
    "instruction",  # owed (a list), rung, text
    "model",  # purpose (act, summary), text, problem, detail, and the keys of `Usage`
    "rule",  # name, args, reasons, missing (tools); the call or the reply was stopped
    "approval",  # id, name, decision, args (as decided), asked (as the model gave them)
    "tool",  # name, args, ok, result, by (model, harness); attachments, if any
    "schedule",  # workflow, change (added, changed, removed, created, deleted), bandit or title;
    # by (author) if the thread took up the agent's changed workflows
    "verdict",  # tool_name, verdict (met, given_up), count, by (the tools), reason, forced;
    # for_rule if a rule made it owed
    "reply",  # text
    "summary",  # ok, tokens_before, tokens_after
    "set_aside",  # id, text
    "turn_end",  # counts, missed, status, score, reward, picture
]


def event(kind: EventType, /, **fields: Any) -> dict[str, Any]:
    """An event as nodes return it; the graph adds the turn."""
    return {"type": kind, **fields}
