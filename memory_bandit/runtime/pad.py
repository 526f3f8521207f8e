"""Keeps the model's core context, plan and scratchpad in its view."""

from memory_bandit.runtime.context import wording
from memory_bandit.state import HistoryItem, State


def pad_items(state: State, history: list[HistoryItem]) -> list[HistoryItem]:
    """Make an item that shows the pad, unless the latest such item of `history` still does."""
    shown = next((item["text"] for item in reversed(history) if item["kind"] == "pad"), "")
    parts = {part: text for part, text in state["pad"].items() if text or f"<{part}>" in shown}
    text = wording(state)("harness.pad", parts=parts)
    return [HistoryItem(kind="pad", round=state["turn"]["round"], text=text)] * (text != shown)
