"""Finds the calls that the user must confirm, and reads the answer."""

import logging
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple, cast

from langchain_core.messages import AnyMessage

from memory_bandit.common.storable import storable
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.task import reporting_user_errors
from memory_bandit.errors import Refusal
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.rules.guard import Question, Stage
from memory_bandit.rules.kinds.confirm import Confirm, OwnQuestion, plain_question
from memory_bandit.rules.record import Attempt
from memory_bandit.runtime.calls.children import line_to_asker, unanswered, with_answer
from memory_bandit.runtime.calls.recording import replace_call
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.doubts import is_a_repeat
from memory_bandit.runtime.family import guards_for
from memory_bandit.runtime.guarding import judge_call, with_defaults_fixed
from memory_bandit.runtime.new_messages import FROM_TASK
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.state import Call, Json, State
from memory_bandit.tools.calling import recorded_arguments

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
            calls[place] = with_defaults_fixed(call, arguments, context)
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
    return Asked(call, arguments, plain_question(call["name"], arguments.shown, wording(state)))


def question_about(asked: Sequence[Asked], say: Wording, again: bool) -> str:
    """Word the question. Asked `again`, it says what answer it takes."""
    texts = [
        say("rules.asked_again", question=question) if "repeats" in call else question
        for call, _, question, _ in asked
    ]
    text = texts[0] if len(texts) == 1 else say("rules.questions", questions=texts)
    return f"{text} {say('rules.how_to_confirm')}" if again else text


def continue_if_confirmed(update: UpdateBuilder, context: Context) -> bool:
    """If the new message is a yes to the last turn's question, take that turn up where it stood."""
    state, earlier = update.state, context.earlier_visit if "format" not in update.state else None
    waiting = cast(State, {**state, **(earlier or {})})
    if not (question := "turn" in waiting and waiting["turn"].get("question")):
        return False
    answer = _answer_to(question, state.get("messages", []))
    if answer is None or answer.id == waiting["heard"] or not _is_a_yes(answer, waiting, context):
        return False
    update.set(**cast(State, earlier or {}))
    turn = waiting["turn"]
    if waiting["calls"] and unanswered(waiting["calls"][0]):
        replace_call(update, with_answer(waiting["calls"][0], storable(answer.text)))
    update.set(heard=state["messages"][-1].id, status="running", reply=None)
    update.set_turn(question=None, number=turn["number"] + turn["counts"])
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


def _is_a_yes(answer: AnyMessage, state: State, context: Context) -> bool:
    asked = context.record(state["ledger"]).question
    calls, agents = asked["confirms"] if asked else [], context.agents
    if state["calls"] and (asks := unanswered(state["calls"][0])):
        calls, agents = asks["calls"], agents[:-1] + line_to_asker(state["calls"][0], agents[-1])
    tests = tests_for_a_yes([call["name"] for call in calls], agents)
    with reporting_user_errors("The test for a yes"):
        return all(accept(answer.text) is True for accept in tests)


def tests_for_a_yes(
    tools: Sequence[str], agents: Sequence[Definition]
) -> list[Callable[[str], object]]:
    guards = (one.guard for tool in tools for one in guards_for(tool, agents))
    tests = dict.fromkeys(
        guard.accept for guard in guards if isinstance(guard, Confirm | OwnQuestion)
    )
    return list(tests) or [is_plain_yes]
