"""Rebuilds from a ledger what its thread knew of each note. No bank is opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from memory_bandit.memory.files.incoming import text_parts
from memory_bandit.memory.note import ASSISTANT, note_id
from memory_bandit.state import Json
from memory_bandit.views.report.note_results import (
    Shown,
    listed_notes,
    note_lines,
    read_note,
    written_ids,
)
from memory_bandit.views.report.rounds import Round, start_of

Seen = Literal["written", "read", "snippet", "title"]


@dataclass
class MetNote:
    id: str
    title: str = ""
    text: str = ""  # unless it is whole, one snippet a line
    seen: Seen = "title"
    marks: Sequence[str] = ()
    evidence: Sequence[str] = ()
    step: int = 0  # where the thread learned the most of it, as a place in the list of rounds
    made_in: int | None = None  # a step too
    outdated_by: str | None = None

    @property
    def whole(self) -> bool:
        return self.seen in ("written", "read")


def met_notes(rounds: Sequence[Round]) -> dict[str, MetNote]:
    """By id, the one used last at the end."""
    reader = _Reader()
    for reader.step, round_ in enumerate(rounds):
        answer = next((event["text"] for event in round_ if event["type"] == "reply"), "")
        for event in round_:
            if event["type"] == "perception":
                reader.perceive(event, start_of(round_).get("briefing") or "")
            elif event["type"] == "tool" and event["ok"]:
                reader.follow(event, start_of(round_).get("message") or "", answer)
    return reader.notes


class _Reader:
    def __init__(self) -> None:
        self.notes: dict[str, MetNote] = {}
        self.step = 0

    def perceive(self, event: Json, briefing: str) -> None:
        for key, snippet in note_lines(briefing):
            if key.startswith("memory:"):  # the task's own lines may look alike
                self._glimpse(Shown(key, "", snippet))
        for key in event["noticed"]:
            self._used(key).made_in = self.step

    def follow(self, event: Json, message: str, answer: str) -> None:
        name, result = event["name"], event["result"]
        args = event["args"] if isinstance(event["args"], dict) else {}

        def given(argument: str) -> str:
            return str(args.get(argument, ""))

        match name:
            case "memory_read" if shown := read_note(result):
                self._know(shown, "read")
            case "memory_list_recent" | "memory_list_random":
                for listed in listed_notes(result, with_snippets=False):
                    self._glimpse(listed)
            case "memory_words_search" | "memory_semantic_search":
                for listed in listed_notes(result, with_snippets=True):
                    self._glimpse(listed)
            case "memory_new" if ids := written_ids(result):
                self._know(Shown(ids[0], given("title").strip(), given("text")), "written")
                outdated = event.get("validated", args).get("supersedes") or ()
                for key in filter(None, map(note_id, outdated)):
                    self._used(key).outdated_by = ids[0]
            case "/associative/write_reflection" if ids := written_ids(result):
                cited = tuple(written_ids(given("evidence")))
                self._know(Shown(ids[0], "", given("thought"), ("thought",), cited), "written")
            case "/sys/keep_message":
                for key, part in zip(written_ids(result), text_parts(message), strict=False):
                    self._know(Shown(key, "", part, ("chat",)), "written")
            case "/sys/keep_answer":
                for key, part in zip(written_ids(result), text_parts(answer), strict=False):
                    self._know(Shown(key, "", part, ("chat", ASSISTANT)), "written")
            case "/sys/consolidate":
                for listed in listed_notes(result, with_snippets=True):
                    self._know(listed, "written")
            case "memory_append_string" if ids := written_ids(result):
                separator = str(args.get("separator", "\n")).replace("\\n", "\n")
                self._append(ids[0], separator, given("string_to_append"))
            case "memory_update_string" if ids := written_ids(result):
                self._replace(ids[0], given("from_str"), given("to_str"))
            case "memory_delete" if ids := written_ids(result):
                self.notes.pop(ids[0], None)

    def _used(self, key: str) -> MetNote:
        self.notes[key] = self.notes.pop(key, MetNote(key, step=self.step))
        return self.notes[key]

    def _know(self, shown: Shown, seen: Seen) -> None:
        note = self._used(shown.id)
        note.title, note.text, note.seen, note.step = shown.title, shown.text, seen, self.step
        note.marks, note.evidence = shown.marks, shown.evidence
        if seen == "written":
            note.made_in = self.step

    def _glimpse(self, shown: Shown) -> None:
        note = self._used(shown.id)
        if note.whole:
            return
        note.title, note.marks = shown.title or note.title, shown.marks or note.marks
        if shown.text not in note.text:
            # A recalled line repeats the one that was noticed, with a remark after it.
            others = [line for line in note.text.splitlines() if line not in shown.text]
            note.text = "\n".join([*others, shown.text])
            note.seen, note.step = "snippet", self.step

    def _append(self, key: str, separator: str, text: str) -> None:
        if (note := self._used(key)).whole:
            note.text += separator + text
        else:
            self._glimpse(Shown(key, "", text))

    def _replace(self, key: str, old: str, new: str) -> None:
        if (note := self._used(key)).whole and old:
            note.title, note.text = note.title.replace(old, new), note.text.replace(old, new)
        else:
            self._glimpse(Shown(key, "", new))
