"""What the harness wants of the model, and the interface of the protocols that ask for it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

from memory_bandit.models.dialects import Dialect
from memory_bandit.models.request import Request
from memory_bandit.prompts import Wording, is_harness_wording
from memory_bandit.state import FORCING, Draft, Json, Rung

_SENTENCE_END = r"(?:(?<=[.!?]) |(?<=[。！？]))"
_BEFORE_A_SENTENCE = re.compile(f"^|{_SENTENCE_END}", re.M)


def sentences_of(instruction: str, quoted: str) -> list[str]:
    """Split an instruction. A line that quotes the user is ours only as a whole."""
    parts = (
        [line] if quoted and quoted in line else _BEFORE_A_SENTENCE.split(line)
        for line in instruction.splitlines()
    )
    return [sentence.strip() for line in parts for sentence in line if sentence.strip()]


def without_echoes(text: str, ours: Sequence[str]) -> str:
    if not (copied := "|".join(re.escape(sentence) for sentence in ours if sentence in text)):
        return text
    opening_a_line, after_a_sentence = rf"^(?:(?:{copied})\s*)+", rf"{_SENTENCE_END}(?:{copied})"
    return re.sub(f"{opening_a_line}|{after_a_sentence}", "", text, flags=re.M).strip()


def before_any_echo(so_far: str, ours: Sequence[str]) -> str:
    """Cut from an unfinished answer an ending that may yet become one of our sentences."""
    text = without_echoes(so_far, ours)
    near_the_end = max(len(text) - max(map(len, ours), default=0) - 1, 0)
    for gap in _BEFORE_A_SENTENCE.finditer(text, near_the_end):
        if any(sentence.startswith(text[gap.end() :]) for sentence in ours):
            return text[: gap.start()].rstrip()
    return text


# Gives the thread as a request that declares these tools, and asks for nothing special.
Plain = Callable[[Sequence[Json]], Request]


class MadeCall(NamedTuple):
    name: str
    args: Json
    ok: bool
    only_reads: bool = False  # as far as a built-in tool tells


@dataclass(frozen=True, kw_only=True)
class OwedRequest:
    """The obligation, as far as asking goes. Tools have the names under which they are declared."""

    say: Wording
    rung: Rung
    again: bool  # an earlier try has failed
    guidance: str
    message: str  # the user's
    just_asked: bool  # nothing has come between the user's message and this request
    is_last_call: bool  # an answer is owed, and the run's budget allows no request after this
    owed_line: str
    count: int  # of the calls that are owed
    owed: Sequence[str]
    may_reply: bool
    first: Sequence[str]  # what a rule wants before the owed call
    hidden: Sequence[str]  # the paths of those that are due, and that the model must find itself
    at_once: bool  # the owed call needs no groundwork
    declared: Sequence[Json]
    usable: Sequence[str]  # of the declared tools, those on offer now
    has_own_tools: bool  # some of them are the author's
    recalled_with: Sequence[str]  # the searches of notes that have met an entry of this turn
    narrowed: bool  # the entry allows fewer tools than usual
    answer_schema: Json | None
    answer_misfit: bool  # the last answer did not fit that
    refused: Sequence[Rung]  # the kinds of request that the server refuses
    draft: Draft
    # Only some protocols need these, so they are worked out on use.
    made: Callable[[], Sequence[MadeCall]]  # this turn's calls
    has_acted: Callable[[], bool]  # one of the author's actions has succeeded in this turn
    look_ups: Callable[[], Sequence[str]]  # the author's tools that only read
    find_tool: Callable[[str], Json | None]  # declared or not
    briefing: Callable[[], str]  # the task's, for this turn
    unnoted: Callable[[], str]  # a transcript of what an owed chore is to make notes of, if any

    @property
    def to_call(self) -> list[Json]:
        """The tools that a rule wants first, or else the owed ones."""
        return self.tools(self.first or self.owed)

    @property
    def names(self) -> list[str]:
        return [tool["name"] for tool in self.declared]

    def tools(self, names: Sequence[str]) -> list[Json]:
        return [tool for name in names for tool in self.declared if tool["name"] == name]


@dataclass(frozen=True)
class Protocol(ABC):
    """One way to ask. `instruct` adds its instruction to the history, and `call_model` the rest."""

    need: OwedRequest

    drops_failed_tries: ClassVar[bool] = False  # from the history, before an instruction
    # Otherwise an instruction holds while it works. One that got no step is then replaced.
    instructs_every_step: ClassVar[bool] = False

    def instruction(self) -> str:
        """Word what is owed. It is empty if the user's message says it all."""
        need = self.need
        if need.is_last_call:
            return f"{need.guidance}\n{need.say('harness.last_answer')}".strip()
        if not need.owed and need.rung == "instruction":
            # This has no [owed] line, since models answer what they read last.
            return need.guidance or ("" if need.just_asked else need.say("harness.answer"))
        said = need.say("harness.instruction", need=need, forced=need.rung in FORCING)
        return f"{said}\n{need.owed_line}"

    @abstractmethod
    def request(self, plain: Plain, dialect: Dialect) -> Request:
        """Build the request for the need's rung, along with how its reply is read."""

    @cached_property
    def own_sentences(self) -> list[str]:
        """What a small model may copy from the instruction, and is certainly no answer."""
        need = self.need
        # An author's guidance may dictate the answer.
        guidance = need.guidance if is_harness_wording(need.guidance, need.say.lang) else ""
        text = replace(self, need=replace(need, guidance=guidance)).instruction()
        return sentences_of(text, quoted=need.message)
