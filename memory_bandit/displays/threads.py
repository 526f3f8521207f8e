"""A thread, or its result, as HTML: where it stands, its world, and what its last turn did."""

from collections.abc import Container, Sequence

from memory_bandit.displays.maze import drawn_maze
from memory_bandit.displays.rendering import rendered
from memory_bandit.narration.lines import (
    call_text,
    describe,
    entry_text,
    odds_text,
    outcome_label,
    totals,
)
from memory_bandit.state import Json

LINES_SHOWN = 60
_TONES = {"ok": "good", "NOT RUN": "warn", "UNKNOWN": "warn", "FAILED": "bad"}


def thread_html(
    result: Json, events: Sequence[Json] = (), rule_based: Container[str] = ("baseline",)
) -> str:
    """`result` is what `--json` prints."""
    picture = next((event["picture"] for event in reversed(events) if event.get("picture")), "")
    starts = (place for place, event in enumerate(events) if event["type"] == "turn_start")
    lines = [*filter(None, map(_line, events[max(starts, default=0) :]))]
    waiting = result["approval"]
    return rendered(
        "thread",
        result=result,
        totals=totals(result),
        is_rule_based=result["model"] in rule_based,
        waiting=waiting and call_text(waiting["tool"], waiting["args"]),
        picture=picture,
        maze=drawn_maze(picture),
        lines=lines[-LINES_SHOWN:],
        left_out=max(len(lines) - LINES_SHOWN, 0),
    )


def _line(event: Json) -> Json | None:
    match event:
        case {"type": "turn_start", "message": str(message)}:
            return _made("user", text=message)
        case {"type": "draw", "hits": 0}:
            return _made("no hit", entry_text(event), odds_text(event), tone="faint")
        case {"type": "draw"}:
            return _made(f"{event['hits']} drawn", entry_text(event), odds_text(event), "accent")
        case {"type": "tool"}:
            label, call = outcome_label(event), call_text(event["name"], event["args"])
            return _made(label.lower(), call, f"→ {event['result']}", _TONES[label])
        case {"type": "reply"}:
            return _made("reply", text=event["text"], tone="good")
        case {"type": "rule" | "failure"} | {"verdict": "given_up"}:
            return _made(event["type"], text=describe(event, 2000), tone="bad")
        case {"type": "approval" | "schedule" | "summary"}:
            return _made(event["type"], text=describe(event, 2000))
    return None


def _made(label: str, code: str = "", text: str = "", tone: str = "") -> Json:
    return {"label": label, "code": code, "text": text, "tone": tone}
