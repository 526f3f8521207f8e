"""Ledger events and results as lines for people."""

import json
from typing import Any

from memory_bandit.common.text import counted, dollars, one_line, score_text

Json = dict[str, Any]


def describe(event: Json, width: int = 160) -> str:
    return one_line(_WORDING[event["type"]](event), width)


def is_news(event: Json) -> bool:
    """Return whether a running commentary shows the event. `mbw show` shows them all."""
    match event["type"]:
        case "verdict":
            return bool(event["verdict"] == "given_up" or event.get("forced"))
        case "workflow_push" | "workflow_pop":
            return bool(event["depth"] > 1)
        case "turn_end":
            return bool(event["missed"])
        case "failure" | "notice":  # the run says these as it ends
            return False
        case "model":
            return bool(event["problem"])
    return bool(event["type"] != "draw")


def totals(summary: Json) -> str:
    """Return one line from what `--json` prints."""
    usage, owed = summary["usage"], summary["obligations"]
    score = "" if summary["score"] is None else f"score {score_text(summary['score'])}, "
    return (
        f"{score}{counted(summary['turns'], 'turn')}, "
        f"{counted(usage['model_calls'], 'model call')}, "
        f"{usage['input_tokens']:,} tokens in{_cached(usage)} and {usage['output_tokens']:,} out"
        f"{'' if usage.get('cost') is None else ', ' + dollars(usage['cost'])}; "
        f"{owed['met']} of {owed['drawn']} obligations met, {owed['given_up']} given up"
        + f", {owed.get('declined')} declined"
        * ("declined" in owed)
    )


def _cached(usage: Json) -> str:
    return f" ({usage['cached_tokens']:,} cached)" if usage.get("cached_tokens") else ""


def call_text(name: str, args: object) -> str:
    if not isinstance(args, dict):
        return f"{name}({args})"
    written = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in args.items())
    return f"{name}({', '.join(written)})"


def entry_text(entry: Json) -> str:
    if entry.get("args") is not None:
        return call_text(entry["tool_name"], entry["args"])
    return f"{entry['tool_name']}({entry['arg']})" if entry["arg"] else str(entry["tool_name"])


def outcome_label(event: Json) -> str:
    outcome = event.get("outcome", "ok" if event["ok"] else "failed")
    return {"ok": "ok", "unknown": "UNKNOWN", "stopped": "NOT RUN"}.get(outcome, "FAILED")


def odds_text(entry: Json) -> str:
    """Say how an entry, or a draw of it, is drawn."""
    every = f", every {counted(entry['every'], 'call')}" if "every" in entry else ""
    return f"{entry['prob']:g} × {entry['times']}{every}"


def _tool(event: Json) -> str:
    call = one_line(call_text(event["name"], event["args"]), 80)
    label = outcome_label(event)
    child = f" [thread {event['thread']}]" if "thread" in event else ""
    by = " by the author" * (event.get("by") == "author")
    return f"{label} {call}{by}{child} -> {event['result']}"


def _draw(event: Json) -> str:
    outcome = f"{event['hits']} of {event['times']} at {event['prob']:.2g}"
    if "every" in event:
        outcome += f", every {counted(event['every'], 'call')}"
    if not event.get("holds", True):
        outcome = f"not drawn, as {event['when']} is false"
    return f"draw {entry_text(event)}: {outcome}" + ", skipped" * bool(event["skipped"])


def _approval(event: Json) -> str:
    edited = event["decision"] == "edit" and "asked" in event
    asked = f", for {call_text(event['name'], event['asked'])}" if edited else ""
    by, why = " by staff" * (event.get("by") == "staff"), event.get("reason")
    call = call_text(event["name"], event["args"])
    return f"{event['decision']}{by} {call}{asked}" + f": {why}" * bool(why)


def _rule(event: Json) -> str:
    what = "the reply" if event["name"] == "reply" else call_text(event["name"], event["args"])
    verb = "WOULD STOP" if event.get("shadow") else "STOPPED"
    rules = f" [{'; '.join(event['rules'])}]" if "rules" in event else ""
    return f"{verb} {one_line(what, 80)}{rules}: {' '.join(event['reasons'])}"


def _turn_start(event: Json) -> str:
    heading = f"turn {event['turn']}" if event["counts"] else "aside"
    return f"{heading}: {event['message'] or event['briefing'] or event['workflow']}"


def _model(event: Json) -> str:
    remark = ": ".join(filter(None, [event["problem"], event.get("detail")]))
    said = f"unusable reply ({remark})" if event["problem"] else remark or event["text"]
    cost = f"{event['input_tokens']} in{_cached(event)}, {event['output_tokens']} out"
    return f"model ({event['purpose']}, {cost}) {said}"


def _verdict(event: Json) -> str:
    why = f": {event['reason']}" if event["reason"] else ", forced" * event.get("forced", False)
    return f"{event['verdict'].replace('_', ' ')} {event['count']} × {event['tool_name']}{why}"


def _schedule(event: Json) -> str:
    entry = event.get("bandit")
    what = f"{entry['tool_name']} {odds_text(entry)}" if entry else event["title"]
    by = f" by the {event['by']}" if "by" in event else ""
    return f"schedule {event['workflow']} {event['change']}{by}: {what}"


def _perception(event: Json) -> str:
    parts = [f"{key} {', '.join(event[key])}" for key in ("noticed", "retrieved") if event[key]]
    places = f"new places: {event['new_places']}" if event["new_places"] else ""
    return "; ".join(filter(None, [*parts, places, "time to reflect" if event["reflect"] else ""]))


def _summary(event: Json) -> str:
    if not event["ok"]:
        return "summary failed; the history is kept"
    return f"summarized {event['tokens_before']} tokens into {event['tokens_after']}"


_WORDING: dict[str, Any] = {
    "turn_start": _turn_start,
    "perception": _perception,
    "workflow_push": lambda e: f"enter {e['workflow']} ({e['title']})",
    "workflow_pop": lambda e: f"leave {e['workflow']}" + ("" if e["ok"] else ", unfinished"),
    "draw": _draw,
    "instruction": lambda e: (
        f"owed {'; '.join(e['owed'])}" + ("" if e["rung"] == "instruction" else f" ({e['rung']})")
    ),
    "model": _model,
    "failure": lambda e: f"FAILED: {e['reason']}",
    "rule": _rule,
    "approval": _approval,
    "tool": _tool,
    "schedule": _schedule,
    "verdict": _verdict,
    "reply": lambda e: f"reply: {e['text']}",
    "notice": lambda e: f"notice: {e['text']}",
    "held": lambda e: f"held until staff decide: {e['text']}",
    "withheld": lambda e: "the message is kept from the model, as no check let it through",
    "stopped_answer": lambda e: f"the answer was stopped after: {e['text']}",
    "custom": lambda e: f"{e['name']}: {json.dumps(e['data'], ensure_ascii=False)}",
    "tell": lambda e: f"{e['name']} tells the model: {e['text']}",
    "stop": lambda e: f"{e['name']} stops the run: {e['reason']}",
    "summary": _summary,
    "set_aside": lambda e: f"set aside text {e['id']} ({len(e['text']):,} characters)",
    "turn_end": lambda e: f"turn missed: {e['missed']}" if e["missed"] else f"end, {e['status']}",
}
