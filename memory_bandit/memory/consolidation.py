"""Keep the profile: a model chooses among the speaker's sentences, and code writes them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from heapq import nlargest, nsmallest
from itertools import islice
from typing import NamedTuple

from langchain_core.messages import HumanMessage

from memory_bandit.common.waiting import Waiting, run_sync
from memory_bandit.errors import ModelError
from memory_bandit.memory.dates import Zone, day_of, moment_of
from memory_bandit.memory.fields import checked_fields
from memory_bandit.memory.markup import own_words, sentences_in
from memory_bandit.memory.note import Note, id_of, number_after, number_of, voice_of
from memory_bandit.memory.note_set import NoteChange, NoteSet
from memory_bandit.memory.periods import end_named
from memory_bandit.memory.profile import POIGNANCY, LineKind, fitting
from memory_bandit.memory.progress import OnProgress
from memory_bandit.memory.search.tokens import STOP_WORDS, terms, tokens, wording_of
from memory_bandit.memory.store import Memory
from memory_bandit.models.chat import ATTEMPTS, Answer, ask
from memory_bandit.models.dialects import Dialect
from memory_bandit.models.failures import RejectedRequestError
from memory_bandit.models.protocols.step_format import closed_object
from memory_bandit.models.protocols.written_calls import first_json_object
from memory_bandit.models.request import Request
from memory_bandit.prompts import Wording
from memory_bandit.state import Json

SENTENCES_A_BATCH = 32
FOR_A_SMALL_MODEL = 6  # sentences
MESSAGES_AT_ONCE = 200
LONGEST_WAIT = 10  # messages
SENTENCES_A_MESSAGE = 16  # of a longer one, the first and the last are taken
LONGEST_SENTENCE = 400  # characters

# A small model names lines on other subjects, above all when it has not seen a change.
_NEAREST = 2
_RELATED = 0.3  # the least cosine of a line that a change replaces
_SAME_SUBJECT = 0.5  # and of one that any other sentence replaces
_QUESTION = re.compile(r"(?:[?？][!！)）\"”」]*|[すのう]か[。]?)$")


class Sentence(NamedTuple):
    text: str
    message: Note


class Rival(NamedTuple):
    line: Note | Sentence
    likeness: float


class Batch(NamedTuple):
    """All of one speaker, and oldest first."""

    messages: list[Note]
    sentences: list[Sentence]
    lines: list[Note]  # of the profile
    rivals: list[list[Rival]]  # for each sentence, what it may replace


class Choice(NamedTuple):
    kind: LineKind
    replaces: Note | Sentence | None


Choices = Mapping[int, Choice]  # for the sentences that last, by their place in the batch


def unseen_count(memory: Memory) -> int:
    with memory.position.logs() as logs:
        return len(logs[-1].note_set.unseen)


def is_overdue(memory: Memory) -> bool:
    """Return whether all the latest messages wait. Older ones may be of an imported history."""
    with memory.position.logs() as logs:
        notes = logs[-1].note_set
        if len(notes.unseen) < LONGEST_WAIT:
            return False
        latest = (key for key in reversed(notes.written) if notes.notes[key].is_a_persons_message)
        return all(key in notes.unseen for key in islice(latest, LONGEST_WAIT))


def batches(memory: Memory, size: int, newest: int | None = None) -> Iterator[Batch]:
    """Give the next messages to judge, oldest first. Write each batch before the next is taken.

    A conversation takes so many of the `newest` batches, so that an imported history does not hold
    it up.
    """
    with memory.position.logs() as logs:
        notes, unseen = logs[-1].note_set.notes, logs[-1].note_set.unseen
        waiting = (
            [notes[key] for key in islice(reversed(unseen), MESSAGES_AT_ONCE)]
            if newest
            else nsmallest(MESSAGES_AT_ONCE, map(notes.__getitem__, unseen), key=_age)
        )
    groups: list[dict[str, tuple[Note, list[str]]]] = []
    open_groups, counts = dict[str, int](), Counter[int]()
    for message in waiting:
        own, voice = _candidates(message, memory), voice_of(message.speaker)
        place = open_groups.get(voice)
        if place is None or (counts[place] and counts[place] + len(own) > size):
            place = open_groups[voice] = len(groups)
            groups.append({})
        groups[place][message.id] = message, own
        counts[place] += len(own)
    for group in reversed(groups[:newest]) if newest else groups:
        yield _batch(sorted(group.values(), key=lambda pair: _age(pair[0])), memory)


def _batch(messages: list[tuple[Note, list[str]]], memory: Memory) -> Batch:
    first, home = messages[0][0], memory.position.log_of
    lines = [
        line
        for line in memory.pinned()
        if home(line.id) == home(first.id)
        and not line.read_only
        and voice_of(line.speaker) == voice_of(first.speaker)
    ]
    sentences = [Sentence(text, message) for message, own in messages for text in own]
    lines = fitting(lines).shown
    rivals = [*_rivals(sentences, lines, memory)]
    return Batch([message for message, _ in messages], sentences, lines, rivals)


def _rivals(sentences: list[Sentence], lines: list[Note], memory: Memory) -> Iterator[list[Rival]]:
    """Give what was said before each sentence; with an embedder, only what is most like it."""
    every: list[Note | Sentence] = [*lines, *sentences]
    alike = memory.search.likeness([one.text for one in every]) if sentences and every[1:] else None
    for place, sentence in enumerate(sentences, len(lines)):
        earlier = [
            Rival(one, 1 if alike is None else alike[place, at])
            for at, one in enumerate(every[:place])
            if isinstance(one, Note) or one.message != sentence.message
        ]
        nearest = nlargest(_NEAREST, earlier, key=lambda one: one.likeness)
        yield earlier if alike is None else [one for one in nearest if one.likeness >= _RELATED]


def _candidates(message: Note, memory: Memory) -> list[str]:
    """List the speaker's own statements, less those that the model has remembered already."""
    parts = [] if message.superseded_by else own_words(message.text)
    quotes = [_wording(line.quote) for line in memory.citing(message) if line.quote]

    def is_remembered(text: str) -> bool:
        own = _wording(text)
        return any(own in one or (one in own and len(one) * 2 > len(own)) for one in quotes)

    found = [
        text
        for text in dict.fromkeys(text for part in parts for text in sentences_in(part))
        if len(text) <= LONGEST_SENTENCE
        and terms(text, STOP_WORDS)
        and not (_QUESTION.search(text) or (quotes and is_remembered(text)))
    ]
    half = SENTENCES_A_MESSAGE // 2
    return found[:half] + found[half:][-half:]


def write_choices(memory: Memory, batch: Batch, choices: Choices) -> list[str]:
    """Pin the sentences and mark the messages as seen, all or nothing. Return the new ids."""

    def plan(note_set: NoteSet) -> list[NoteChange]:
        # Since they were read, another thread may have seen some, or a person erased them.
        unseen = (one for one in batch.messages if one.id in note_set.unseen)
        ids = [one.id for one in unseen if _is_unchanged(one, note_set)]
        lasting = [
            (sentence, choices[place])
            for place, sentence in enumerate(batch.sentences)
            if place in choices and sentence.message.id in ids
        ]
        pins = _pinning(lasting, batch, note_set, memory.zone)
        return [*pins, {"op": "seen", "ids": ids}] if ids else []

    changes = memory.position.write_all(plan)
    return [change["notes"][0]["id"] for change in changes if change["op"] == "add"]


def _is_unchanged(note: Note, note_set: NoteSet) -> bool:
    now = note_set.notes.get(note.id)
    return now is not None and now._replace(access_count=0) == note._replace(access_count=0)


def _pinning(
    lasting: list[tuple[Sentence, Choice]],
    batch: Batch,
    note_set: NoteSet,
    zone: Zone,
) -> Iterator[NoteChange]:
    current = {line.id: line for line in batch.lines if _is_unchanged(line, note_set)}
    successors: dict[str, str] = {}
    ids: dict[tuple[str, str], str] = {}  # of the new lines, by their message and their text
    number = note_set.next_number
    for (text, message), (kind, rival) in lasting:
        key = ids.get((rival.message.id, rival.text)) if isinstance(rival, Sentence) else None
        key = rival.id if isinstance(rival, Note) else key
        while key in successors:
            key = successors[key]
        same = _wording(text)
        outdated = [one for one in current.values() if one.id == key or _wording(one.text) == same]
        if any(_age(one) > _age(message) for one in outdated):
            continue
        fields = checked_fields({"title": "", "text": text, **line_from(message, text, kind, zone)})
        fields["poignancy"] = max([fields["poignancy"], *(one.poignancy or 0 for one in outdated)])
        line = Note(id_of(number), **fields)
        for one in outdated:
            successors[current.pop(one.id).id] = line.id
        current[line.id], ids[message.id, text], number = line, line.id, number_after(number)
        marks = {"supersedes": [one.id for one in outdated]} if outdated else {}
        yield {"op": "add", "notes": [{"id": line.id, **fields}], **marks}


def line_from(message: Note, words: str, kind: LineKind, zone: Zone) -> Json:
    """Return the fields that a line of the profile has from the message with these words."""
    said_on = date.fromisoformat(day_of(message.created_at, zone))
    return {
        "created_at": message.created_at,
        "updated_at": message.created_at,
        "speaker": message.speaker,
        "valid_until": message.valid_until or end_named(words, said_on),
        "turn": message.turn,
        "evidence": [message.id],
        "poignancy": POIGNANCY[kind],
        "pinned": True,
    }


def _wording(text: str) -> str:
    return wording_of(tokens(text))


def _age(note: Note) -> tuple[float, int]:
    """Return a sort key. Of two things said at one time, the one that was kept first is older."""
    source = note.evidence[0] if note.pinned and note.evidence else note.id
    return moment_of(note.created_at), number_of(source)


Ask = Callable[[Request], Waiting[Answer]]

_LASTING: dict[str, LineKind] = {
    "fact": "fact",
    "change": "fact",
    "health": "vital",
    "preference": "wish",
}
_PASSING = ("command", "filler")
_NOTHING = "none"


def choices_of(batch: Batch, ask: Ask, say: Wording) -> Waiting[Choices | None]:
    """Ask the model what lasts in a batch.

    Return None if its reply cannot be read. A batch that it declines has nothing that lasts.
    """
    if not batch.sentences:
        return {}
    request = _request(batch, say)
    try:
        answer = yield from ask(request)
    except RejectedRequestError:  # the text asks for the same JSON
        answer = yield from ask(replace(request, schema=None))
    if answer.reading.message is None:
        return {} if answer.problem in ("refusal", "blocked") else None
    return _read(json_in(answer), batch)


def json_in(answer: Answer) -> Json:
    """Read an answer to a request with a schema. Some providers deliver it as a call."""
    calls = answer.reading.message.tool_calls if answer.reading.message else []
    return (calls[0]["args"] if calls else first_json_object(answer.text)) or {}


def _label(one: Note | Sentence, batch: Batch) -> str:
    if isinstance(one, Sentence):
        return f"S{batch.sentences.index(one) + 1}"
    return f"P{batch.lines.index(one) + 1}"


def _request(batch: Batch, say: Wording) -> Request:
    def one_of(*words: str) -> Json:
        return {"type": "string", "enum": list(words)}

    verdicts = {
        _label(sentence, batch): closed_object(
            sentence={"type": "string"},  # unless it copies this, a small model judges another
            kind=one_of(*_LASTING, *_PASSING),
            replaces=one_of(_NOTHING, *(_label(one.line, batch) for one in rivals)),
        )
        for sentence, rivals in zip(batch.sentences, batch.rivals, strict=True)
    }
    named = [one.line for rivals in batch.rivals for one in rivals]
    shown: list[Note | Sentence] = [*(one for one in batch.lines if one in named), *batch.sentences]
    lines = [f"{_label(one, batch)}: {' '.join(one.text.split())}" for one in shown]
    text = say("memory.choose", lines=lines)
    return Request([HumanMessage(text)], say, schema=closed_object(**verdicts))


def _read(found: Json, batch: Batch) -> Choices | None:
    verdicts = [found.get(_label(sentence, batch)) for sentence in batch.sentences]
    if not any(isinstance(verdict, dict) for verdict in verdicts):
        return None
    choices = {}
    for place, verdict in enumerate(verdicts):
        if isinstance(verdict, dict) and (kind := str(verdict.get("kind"))) in _LASTING:
            named = (
                line
                for line, likeness in batch.rivals[place]
                if _label(line, batch) == verdict.get("replaces")
                and (kind == "change" or likeness >= _SAME_SUBJECT)
            )
            choices[place] = Choice(_LASTING[kind], next(named, None))
    return choices


def _every_batch(memory: Memory) -> Iterator[Batch]:
    while unseen_count(memory):
        yield from batches(memory, FOR_A_SMALL_MODEL)  # nothing is known of this one


class Consolidated(NamedTuple):
    messages: int
    pinned: int


def consolidate_all(
    memory: Memory, dialect: Dialect, say: Wording, progress: OnProgress
) -> Consolidated:
    """Judge all messages, oldest first.

    Each batch is saved at once, so a stop loses one request.
    """
    total, seen, pinned = unseen_count(memory), 0, 0
    for batch in _every_batch(memory):
        tries = (run_sync(choices_of(batch, partial(ask, dialect), say)) for _ in range(ATTEMPTS))
        if (choices := next((one for one in tries if one is not None), None)) is None:
            raise ModelError(
                f"The model did not answer with the JSON that was asked for, {ATTEMPTS} times. "
                "Run this again to go on, perhaps with another `model`."
            )
        pinned += len(write_choices(memory, batch, choices))
        seen += len(batch.messages)
        progress("Messages read", seen, max(total, seen))
    return Consolidated(seen, pinned)
