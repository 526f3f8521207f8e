"""Rebuild from the ledger what a thread knew of each note, and choose those that a report holds.

No bank is opened. `tools/builtin/note_lines.py` writes the results that are parsed here.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from memory_bandit.memory.files.incoming import text_parts
from memory_bandit.memory.markup import keywords_in, keywords_of, links_in
from memory_bandit.memory.note import ASSISTANT, FIRST_BANK_NUMBER, KINDS, Note, note_id
from memory_bandit.migrations.events import migrated_event
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.rules.arguments import Arguments
from memory_bandit.state import Json
from memory_bandit.views.notebook.cleaning import masked
from memory_bandit.views.report.rounds import Round, start_of

# A shared bank's ids carry its name in place of `memory`.
_LINE = re.compile(r"^\[([^\n]{1,200}?:[0-9]{1,12})\] ?(.*)", re.MULTILINE)
_OWN_ID = re.compile(r"memory:[0-9]{1,12}")
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_GAP = "\0"


class Shown(NamedTuple):
    id: str
    title: str
    text: str
    marks: tuple[str, ...] = ()  # such as its kind and date
    evidence: tuple[str, ...] = ()


def note_lines(text: str) -> Iterator[tuple[str, str]]:
    """Return the id that a line begins with, and the rest of it."""
    return ((found[1], found[2]) for found in _LINE.finditer(text))


def listed_notes(result: str, with_snippets: bool) -> Iterator[Shown]:
    """In a listing, only a note without a title has a snippet."""
    for key, rest in note_lines(result):
        if marked := re.fullmatch(rf"(.*?) ?{_marks()}(?:: (.*))?", rest):
            yield Shown(key, marked[1], _unquoted(marked[3] or ""), tuple(marked[2].split(", ")))
        elif with_snippets or rest.startswith(": "):
            title, _, snippet = rest.partition(": ")
            yield Shown(key, title, snippet)
        else:
            yield Shown(key, rest, "")


def _unquoted(text: str) -> str:
    for lang in LANGUAGES:
        before, _, after = Wording(lang)("memory.said", text=_GAP).partition(_GAP)
        if text.startswith(before) and text.endswith(after):
            return text[len(before) : -len(after)]
    return text


def read_note(result: str) -> Shown | None:
    if not (heading := _LINE.search(result)):
        return None
    lines = result[heading.end() + 1 :].split("\n")
    _take_footer(lines, "memory.backlinks")
    evidence = _take_footer(lines, "memory.evidence")
    marked = re.fullmatch(rf"(.*?) ?{_marks()}", heading[2])
    title, marks = (marked[1], marked[2].split(", ")) if marked else (heading[2], [])
    return Shown(heading[1], title, "\n".join(lines), tuple(marks), tuple(evidence))


def written_ids(result: str) -> list[str]:
    """Those of "Saved as …" or "Updated …". Remarks on other lines name other notes."""
    return _OWN_ID.findall(result.partition("\n")[0])


def outdating_id(marks: Iterable[str]) -> str | None:
    """Find the note that a mark names as the newer one."""
    for lang, mark in product(LANGUAGES, marks):
        before, _, after = Wording(lang)("memory.superseded_mark", id=_GAP).partition(_GAP)
        if mark.startswith(before) and mark.endswith(after):
            return mark.removeprefix(before).removesuffix(after)
    return None


def _take_footer(lines: list[str], key: str) -> list[str]:
    for opening in _openings(key):
        if len(lines) > 1 and re.match(rf"{re.escape(opening)}[^,]+:[0-9]", lines[-1]):
            return lines.pop().removeprefix(opening).split(", ")
    return []


@cache
def _openings(key: str) -> tuple[str, ...]:
    """Return what a wording begins with, in each language."""
    values = {"ids": [_GAP], "more": 0}
    return tuple(Wording(lang)(key, **values).partition(_GAP)[0] for lang in LANGUAGES)


@cache
def _marks() -> str:
    """Return a pattern for the brackets after a title, with their content as a group."""
    gaps = dict.fromkeys(("id", "turn", "written", "edited", "day", "name"), _GAP)
    names = "read_only superseded later turn edited until ended assistant answer_to"
    worded = (
        re.escape(Wording(lang)(f"memory.{name}_mark", **gaps)).replace(_GAP, "[^()]{1,220}?")
        for lang in LANGUAGES
        for name in names.split()
    )
    one = f"(?:{'|'.join([*KINDS, 'pinned', _DATE, *worded])})"
    speaker = "[^(),]{1,100}"
    return rf"\(((?:(?:{one}, )?{speaker}, )?{one}(?:, {one}){{0,5}})\)"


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
    backlinks: Sequence[str] = ()  # as the thread was shown them

    @property
    def whole(self) -> bool:
        return self.seen in ("written", "read")


def _read(rounds: Sequence[Round]) -> "_Reader":
    reader = _Reader()
    for reader.step, round_ in enumerate(rounds):
        answer = next((event["text"] for event in round_ if event["type"] == "reply"), "")
        for event in round_:
            if event["type"] == "perception":
                reader.perceive(event, start_of(round_).get("briefing") or "")
            elif event["type"] == "tool" and event["ok"]:
                reader.follow(event, start_of(round_).get("message") or "", answer)
            elif event["type"] == "turn_start":
                reader.take_profile(event)
            reader.take_ids(event)
    return reader


class _Reader:
    def __init__(self) -> None:
        self.notes: dict[str, MetNote] = {}  # the one that was used last is at the end
        self.absent: dict[str, str] = {}  # why, by id
        self.step = 0

    def take_profile(self, event: Json) -> None:
        profile = event["briefing"].partition("<profile>")[2].partition("</profile>")[0]
        for line in listed_notes(profile, with_snippets=True):
            self._know(line._replace(marks=(*line.marks, "pinned")), "read")

    def take_ids(self, event: Json) -> None:
        """Note the ids that an event records, whatever its text says of them."""
        shown, written = event.get("notes_shown", []), event.get("notes_written", [])
        for key in {*shown, *written} - self.notes.keys() - self.absent.keys():
            self._used(key)
        if shown and "backlinks" in event:
            self._used(shown[0]).backlinks = event["backlinks"]
        self.absent |= dict.fromkeys(event.get("dead_links", ()), "missing")

    def perceive(self, event: Json, briefing: str) -> None:
        for key, snippet in note_lines(briefing):
            if key.startswith("memory:"):  # the task's own lines may look alike
                self._glimpse(Shown(key, "", snippet))
        for key in event["noticed"]:
            self._used(key).made_in = self.step

    def follow(self, event: Json, message: str, answer: str) -> None:
        event = migrated_event(event, {}, lambda _, args: Arguments(args))
        name, result = event["name"], str(event.get("returned", event["result"]))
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
                self.absent[ids[0]] = "deleted"

    def _used(self, key: str) -> MetNote:
        self.absent.pop(key, None)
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


MAX_NOTES = 2000


def notes_data(own: Sequence[Note], rounds: Sequence[Round], turn: int, has_bank: bool) -> Json:
    """`own` are the thread's own notes as they stand, without any bank's."""
    reader, kept = _read(rounds), {note.id: note for note in own}
    met = reader.notes
    banked = sorted((key for key in met if key not in kept and _in_bank(key, has_bank)), key=_parts)
    every = dict.fromkeys([*kept, *banked])
    wanted = dict.fromkeys(key for key in (*reversed(met), *reversed(kept)) if key in every)
    chosen = set(list(wanted)[:MAX_NOTES])
    shown = [
        _own_note(kept[key], met.get(key), turn) if key in kept else _bank_note(met[key])
        for key in every
        if key in chosen
    ]
    linked = {link for note in shown for link in (*note["links"], *note["backlinks"])}
    absent = sorted(linked - every.keys())
    return {
        "total": len(every),
        "limit_reached": len(every) > MAX_NOTES,
        "shown": shown,
        "unseen": [key for key in absent if _in_bank(key, has_bank) and key not in reader.absent],
        "deleted": [key for key in absent if reader.absent.get(key) == "deleted"],
    }


def _parts(key: str) -> tuple[str, int]:
    bank, _, number = key.rpartition(":")
    return bank, int(number)


def _in_bank(key: str, has_bank: bool) -> bool:
    bank, number = _parts(key)
    return bank != "memory" or (has_bank and number >= FIRST_BANK_NUMBER)


def _own_note(note: Note, met: MetNote | None, turn: int) -> Json:
    # A key is masked first, since a keyword is written in lower case.
    keywords = tuple(map(masked, note.keywords))
    marks = [
        note.kind != "note" and note.kind,
        note.speaker,
        note.pinned and "pinned",
        note.valid_until and f"until {note.valid_until}",
        note.read_only and "read-only",
        note.expired(turn) and "expired",
    ]
    return {
        "id": note.id,
        "title": note.title,
        "text": note.text,
        "in_bank": False,
        "seen": None,
        "step": met.made_in if met else None,
        "marks": list(filter(None, marks)),
        "outdated_by": note.superseded_by or (met and met.outdated_by),
        "keywords": keywords_of(note._replace(text=masked(note.text), keywords=keywords)),
        "links": list(dict.fromkeys([*links_in(note.text), *note.evidence])),
        "backlinks": [*met.backlinks] if met else [],
    }


def _bank_note(note: MetNote) -> Json:
    # In a shared bank's note, the links carry the bank's name too.
    links = re.findall(rf"(?<=[\[ ]){re.escape(_parts(note.id)[0])}:[0-9]+(?=[\],])", note.text)
    return {
        "id": note.id,
        "title": note.title,
        "text": note.text,
        "in_bank": True,
        "seen": note.seen,
        "step": note.step,
        "marks": [mark for mark in note.marks if not outdating_id([mark])],
        "outdated_by": note.outdated_by or outdating_id(note.marks),
        "keywords": keywords_in(masked(note.text)) if note.whole else [],
        "links": list(dict.fromkeys([*links_in(note.text), *links, *note.evidence])),
        "backlinks": [*note.backlinks],
    }
