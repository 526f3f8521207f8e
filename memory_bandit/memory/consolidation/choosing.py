"""Asks a model which sentences of a batch last. Nothing that it writes is kept."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain_core.messages import HumanMessage

from memory_bandit.memory.consolidation.batch import Batch, Choices, Sentence
from memory_bandit.memory.note import Note
from memory_bandit.models.chat import Answer
from memory_bandit.models.failures import RejectedRequestError
from memory_bandit.models.protocols.steps.form import closed_object
from memory_bandit.models.protocols.written_arguments import first_json_object
from memory_bandit.models.request import Request
from memory_bandit.prompts import Wording
from memory_bandit.state import Json
from memory_bandit.waiting import Waiting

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
