"""Parse the note tools' results, as `tools/builtin/note_lines.py` writes them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from memory_bandit.memory.note import KINDS
from memory_bandit.prompts import LANGUAGES, Wording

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
    """The id that a line begins with, and the rest of it."""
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
    lines = result.split("\n")
    if len(lines) > 1 and lines[0].startswith(_openings("harness.edited")):
        del lines[0]
    return _OWN_ID.findall(lines[0])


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
    """What a wording begins with, in each language."""
    values = {"ids": [_GAP], "more": 0, "args": _GAP, "text": ""}
    return tuple(Wording(lang)(key, **values).partition(_GAP)[0] for lang in LANGUAGES)


@cache
def _marks() -> str:
    """A pattern for the brackets after a title, with their content as a group."""
    gaps = dict.fromkeys(("id", "turn", "written", "edited", "day"), _GAP)
    worded = (
        re.escape(Wording(lang)(f"memory.{name}_mark", **gaps)).replace(_GAP, "[^()]{1,220}?")
        for lang in LANGUAGES
        for name in ("read_only", "superseded", "turn", "edited", "until", "ended", "assistant")
    )
    one = f"(?:{'|'.join([*KINDS, 'pinned', _DATE, *worded])})"
    speaker = "[^(),]{1,100}"
    return rf"\(((?:(?:{one}, )?{speaker}, )?{one}(?:, {one}){{0,5}})\)"
