"""Add the profile, and the model's core context, plan and scratchpad, to the history."""

from memory_bandit.definition.declaring import uses_notes
from memory_bandit.memory.note import Note
from memory_bandit.memory.profile import profile_of, with_earlier_lines
from memory_bandit.runtime.context import Context, wording
from memory_bandit.state import HistoryItem, State
from memory_bandit.tools.builtin.note_lines import heading_of, quoted


def pad_items(state: State, history: list[HistoryItem], context: Context) -> list[HistoryItem]:
    """Make an item that shows them, unless the latest such item of `history` still does."""
    shown = next((item["text"] for item in reversed(history) if item["kind"] == "pad"), "")
    profile, notes = _profile(state, context)
    every = {"profile": profile, **state["pad"]}
    parts = {part: text for part, text in every.items() if text or f"<{part}>" in shown}
    text = wording(state)("harness.pad", parts=parts)
    if text == shown:
        return []
    for note in notes:
        context.notes_met.show(note, None)
    return [HistoryItem(kind="pad", round=state["turn"]["round"], text=text)]


def _profile(state: State, context: Context) -> tuple[str, list[Note]]:
    if not (state["notes"] and uses_notes(context.agent, state)):
        return "", []
    memory, say = context.memory(state), wording(state)
    profile, dated = profile_of(memory), context.agent.task.dated
    shown, left_out = with_earlier_lines(profile.shown, memory), profile.left_out
    lines = [
        f"{heading_of(note, memory, say, dated)}: {quoted(note, note.text, memory, say)}"
        for note in shown
    ]
    text = say("memory.profile", lines=lines, left_out=len(left_out)) if shown or left_out else ""
    return text, shown
