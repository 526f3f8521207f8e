"""Asks a model which sentences of a batch last. Nothing that it writes is kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from langchain_core.messages import HumanMessage

from memory_bandit.common.waiting import Waiting, run_sync
from memory_bandit.errors import ModelError
from memory_bandit.memory.consolidation.batch import (
    Batch,
    Choices,
    Sentence,
    next_batch,
    unseen_count,
    write_choices,
)
from memory_bandit.memory.note import Note
from memory_bandit.memory.progress import OnProgress
from memory_bandit.memory.store import Memory
from memory_bandit.models.chat import ATTEMPTS, Answer, ask
from memory_bandit.models.dialects import Dialect
from memory_bandit.models.failures import RejectedRequestError
from memory_bandit.models.protocols.steps.form import closed_object
from memory_bandit.models.protocols.written_arguments import first_json_object
from memory_bandit.models.request import Request
from memory_bandit.prompts import Wording
from memory_bandit.state import Json

Ask = Callable[[Request], Waiting[Answer]]

_LASTING = ("fact", "wish")
_NOTHING = "none"


def choices_of(batch: Batch, ask: Ask, say: Wording) -> Waiting[Choices | None]:
    """None if the reply cannot be read. A batch that the model declines has nothing that lasts."""
    if not batch.sentences:
        return {}
    request = _request(batch, say)
    try:
        answer = yield from ask(request)
    except RejectedRequestError:  # the text asks for the same JSON
        answer = yield from ask(replace(request, schema=None))
    if (reply := answer.reading.message) is None:
        return {} if answer.problem in ("refusal", "blocked") else None
    found = reply.tool_calls[0]["args"] if reply.tool_calls else first_json_object(answer.text)
    return _read(found or {}, batch)


def _label(one: Note | Sentence, batch: Batch) -> str:
    if isinstance(one, Sentence):
        return f"S{batch.sentences.index(one) + 1}"
    return f"P{batch.lines.index(one) + 1}"


def _request(batch: Batch, say: Wording) -> Request:
    def listed(some: list[Any]) -> list[str]:
        return [f"{_label(one, batch)}: {' '.join(one.text.split())}" for one in some]

    def one_of(*words: str) -> Json:
        return {"type": "string", "enum": list(words)}

    verdicts = {
        _label(sentence, batch): closed_object(
            kind=one_of(*_LASTING, "passing"),
            replaces=one_of(_NOTHING, *(_label(one, batch) for one in batch.rivals(sentence))),
        )
        for sentence in batch.sentences
    }
    text = say("memory.choose", lines=listed(batch.lines), sentences=listed(batch.sentences))
    return Request([HumanMessage(text)], say, schema=closed_object(**verdicts))


def _read(found: Json, batch: Batch) -> Choices | None:
    verdicts = [found.get(_label(sentence, batch)) for sentence in batch.sentences]
    if not any(isinstance(verdict, dict) for verdict in verdicts):
        return None
    choices = {}
    for place, verdict in enumerate(verdicts):
        if isinstance(verdict, dict) and verdict.get("kind") in _LASTING:
            rivals = batch.rivals(batch.sentences[place])
            named = (one for one in rivals if _label(one, batch) == verdict.get("replaces"))
            choices[place] = next(named, None)
    return choices


class Consolidated(NamedTuple):
    messages: int
    pinned: int


def consolidate_all(
    memory: Memory, dialect: Dialect, say: Wording, progress: OnProgress
) -> Consolidated:
    """Oldest first. Each batch is saved at once, so a run that stops loses one request."""
    total, seen, pinned = unseen_count(memory), 0, 0
    while (batch := next_batch(memory, newest=False)).messages:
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
