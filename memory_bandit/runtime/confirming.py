"""Finds the calls that the user must confirm, and reads the answer."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple, cast

import numpy
from langchain_core.messages import AnyMessage

from memory_bandit.common.background import Job, Overdue, Raised, value_within
from memory_bandit.common.storable import storable
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.task import user_code_error
from memory_bandit.errors import MemoryBanditError, Refusal
from memory_bandit.memory.note import voice_of
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.rules.guard import Question, Stage
from memory_bandit.rules.kinds.confirm import (
    Confirm,
    OwnQuestion,
    plain_question,
    takes_the_question,
)
from memory_bandit.rules.record import Attempt
from memory_bandit.runtime.calls.children import line_to_asker, unanswered, with_answer
from memory_bandit.runtime.calls.recording import replace_call
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.decisions import DECISION, UNNAMED
from memory_bandit.runtime.doubts import is_a_repeat
from memory_bandit.runtime.family import description_of, guards_for
from memory_bandit.runtime.guarding import as_asked_about, judge_call
from memory_bandit.runtime.new_messages import FROM_TASK, speaker_of
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Json, State
from memory_bandit.tools.builtin.keeping import speaker_in
from memory_bandit.tools.calling import recorded_arguments

Accept = Callable[..., object]

log = logging.getLogger(__name__)


class Asked(NamedTuple):
    call: Call
    arguments: Arguments
    question: str
    rules: Sequence[str] = ()

    def for_event(self) -> Json:
        name, args = self.call["name"], self.call["args"]
        return {
            "name": name,
            "args": args,
            "rules": [*self.rules],
            **self.arguments.for_event(args),
        }


def calls_to_confirm(update: UpdateBuilder, context: Context) -> Waiting[list[Asked]]:
    """Go through the reply's calls as if each succeeded, and find those that lack only a yes."""
    state, asked = update.state, []
    calls, supposed = [*state["calls"]], context.record(state["ledger"])
    if len(calls) > 1:
        supposed = supposed.copy()
    for place, call in enumerate(calls):
        try:
            arguments, judgement = yield from judge_call(call, state, context, supposed)
        except Refusal:
            continue
        if judgement and judgement.stage < Stage.CONFIRMATION:
            continue
        stops = judgement.stops if judgement else []
        if questions := [stop.text for stop in stops if isinstance(stop, Question)]:
            calls[place] = as_asked_about(call, arguments, state, context)
            if is_a_repeat(call, arguments, state, context):
                calls[place]["repeats"] = True
            asked.append(
                Asked(
                    calls[place],
                    arguments,
                    " ".join(dict.fromkeys(questions)),
                    [stop.rule for stop in stops],
                )
            )
        if len(calls) > 1:
            supposed.add(
                Attempt(call["name"], arguments.shown, "", state["turn"]["number"]), arguments
            )
    update.set(calls=calls)
    return asked or [_asked_anyway(calls[0], state, context)]


def _asked_anyway(call: Call, state: State, context: Context) -> Asked:
    """Ask about a call whose rules have changed while the thread stood before this node."""
    arguments = recorded_arguments(context.agent.toolbox, call["name"], call["args"])
    described = description_of(call["name"], arguments, state, context)
    question = plain_question(call["name"], arguments.shown, described, wording(state))
    return Asked(call, arguments, question)


def question_about(asked: Sequence[Asked], say: Wording, again: bool) -> str:
    """Word the question. Asked `again`, it says what answer it takes."""
    texts = [
        say("rules.asked_again", question=question) if "repeats" in call else question
        for call, _, question, _ in asked
    ]
    text = texts[0] if len(texts) == 1 else say("rules.questions", questions=texts)
    return f"{text} {say('rules.how_to_confirm')}" if again else text


def continue_if_confirmed(update: UpdateBuilder, waiting: State, context: Context) -> Waiting[bool]:
    """Take the turn of `waiting` up where it stood, if the new message is a yes to its question."""
    if not (question := "turn" in waiting and waiting["turn"].get("question")):
        return False
    answer = _answer_to(question, waiting.get("messages", []))
    if answer is None or answer.id == waiting["heard"]:
        return False
    if not (yield from _is_a_yes(answer, question, waiting, context)):
        return False
    update.set(**cast(State, context.earlier_visit or {}) if "format" not in update.state else {})
    turn = waiting["turn"]
    if waiting["calls"] and unanswered(waiting["calls"][0]):
        replace_call(update, with_answer(waiting["calls"][0], "allow"))
    update.set(heard=waiting["messages"][-1].id, status="running", reply=None, notice=None)
    update.set_turn(question=None, number=turn["number"] + turn["counts"])
    if answer.additional_kwargs.get(UNNAMED) and not context.ancestors:
        update.set_turn(unnamed_yes=True)
    update.add_event(
        "turn_start",
        workflow=waiting["stack"][0]["workflow_id"],
        counts=turn["counts"],
        message=storable(answer.text),
        briefing="",
        confirmed=True,
        picture=context.agent.task.progress(storable(waiting["world"])).picture,
    )
    return True


def _answer_to(question: str, messages: Sequence[AnyMessage]) -> AnyMessage | None:
    """Return the user's one message since the question, if nothing else was said since."""
    spoken = [
        one
        for one in reversed(messages)
        if (one.type == "human" and FROM_TASK not in one.additional_kwargs)
        or (one.type == "ai" and one.text)
    ]
    answers = list(takewhile(lambda one: one.type == "human", spoken))
    if len(answers) != 1:
        return None
    if any(question not in told.text for told in spoken[1:2]):
        log.warning("No yes can count, as the user was told something else after the question.")
        return None
    return None if answers[0].additional_kwargs.get("attachments") else answers[0]


def _is_a_yes(answer: AnyMessage, question: str, state: State, context: Context) -> Waiting[bool]:
    if decision := answer.additional_kwargs.get(DECISION):
        return bool(decision == "allow")
    if voice_of(speaker_of(answer)) != voice_of(speaker_in(state)):
        return False
    asked = context.record(state["ledger"]).question
    calls, agents = asked["confirms"] if asked else [], context.agents
    if state["calls"] and (asks := unanswered(state["calls"][0])):
        calls, agents = asks["calls"], agents[:-1] + line_to_asker(state["calls"][0], agents[-1])
    for accept in tests_for_a_yes([call["name"] for call in calls], agents):
        if not (yield from _accepted(accept, answer.text, question, context.agent.check_timeout)):
            return False
    return True


def _accepted(accept: Accept, message: str, question: str, seconds: float) -> Waiting[bool]:
    given = (message, question)[: 1 + takes_the_question(accept)]
    try:
        verdict = yield from value_within(seconds, Job.of(partial(accept, *given)))
    except Overdue:
        raise MemoryBanditError(
            f"`accept` took more than {seconds:g} s (`tool_timeout`)."
        ) from None
    except Raised as raised:
        raise user_code_error("`accept`, the test for a yes,", raised.error) from None
    # Any text, "no" too, would be true.
    if not isinstance(verdict, int | numpy.bool_ | re.Match | None):
        raise MemoryBanditError(
            f"`accept` must return True or False, not {type(verdict).__name__}."
        )
    return bool(verdict)


def tests_for_a_yes(tools: Sequence[str], agents: Sequence[Definition]) -> list[Accept]:
    guards = (one.guard for tool in tools for one in guards_for(tool, agents))
    tests = dict.fromkeys(
        guard.accept for guard in guards if isinstance(guard, Confirm | OwnQuestion)
    )
    return list(tests) or [is_plain_yes]
