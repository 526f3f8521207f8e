"""The `steps` protocol: a small model plans its calls, makes them one at a time, and answers.

Each request asks for one step, under a schema that holds only what makes sense at that moment.
"""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile
from typing import Literal

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from memory_bandit.common.tool_names import NEW_NOTE, NOTE_WRITERS, REPLY, SEARCHES, SUBTOOL_DO
from memory_bandit.models.dialects import Dialect
from memory_bandit.models.protocols.plain_text import in_plain_text
from memory_bandit.models.protocols.plans import (
    LONGEST_QUOTE,
    calls_in,
    plan_schema,
    taken_up,
    with_repair,
)
from memory_bandit.models.protocols.protocol import (
    MadeCall,
    Plain,
    Protocol,
    before_any_echo,
    without_echoes,
)
from memory_bandit.models.protocols.step_format import (
    Step,
    as_steps,
    closed_object,
    signatures,
    step_in,
    step_schema,
    step_so_far,
)
from memory_bandit.models.protocols.written_calls import written_calls
from memory_bandit.models.replies import without_reasoning
from memory_bandit.models.request import Reading, Request
from memory_bandit.state import FORCING, Draft, Json, Planned

READY = "ready"  # the step that ends the look-ups

Stage = Literal["plan", "repair", "gather", "act", "fill", "note"]

MOST_WITH_ARGUMENTS = 8  # with more choices, the model names one first
MOST_GATHERED = 8  # calls in a turn, after which look-ups are no longer offered alone
MOST_PLANS = 5  # and repairs, for one answer
_TRIES = 2  # a failure may pass, or its message may say what to change

_TEXT = {"type": "string"}
_FACTS = closed_object(facts={"type": "array", "items": _TEXT, "minItems": 1, "maxItems": 12})


class StepsProtocol(Protocol):
    instructs_every_step = True

    @cached_property
    def stage(self) -> Stage:
        need, draft = self.need, self.need.draft
        if need.may_reply and need.rung in FORCING:
            return "act"
        if self._to_fill:
            return "fill"
        if need.rung not in FORCING and not (need.may_reply or need.first) and need.unnoted():
            return "note"
        if need.may_reply:
            if not self._others or (plans := draft.get("plans", 0)) >= MOST_PLANS:
                return "act"
            # After the schedule has had the request carried out, a plan would do it all again.
            is_open = draft.get("uncovered") or not (plans or need.has_acted())
            return "repair" if self._failed else "plan" if is_open and self._to_plan else "act"
        gathers = self._may_prepare and not draft.get("ready") and len(need.made()) < MOST_GATHERED
        return "gather" if gathers and self._unused else "act"

    @cached_property
    def choices(self) -> list[str]:
        """What the model may choose now. What is owed comes first, and is never withdrawn."""
        need = self.need
        if self.stage == "fill":
            return [self._to_fill]
        if self.stage == "note":
            return [NEW_NOTE]
        if self.stage == "gather":
            return [*(name for name in self._look_ups if name in self._others), self._ready]
        owed = [*(need.first or need.owed)]
        if not need.may_reply:
            return owed if need.rung in FORCING or need.at_once else [*owed, *self._others]
        if need.rung in FORCING:
            return [REPLY]
        others = [name for name in self._others if name != self._failed or self._may_retry]
        if self.stage == "act" and need.draft.get("plans"):  # what was asked for has been done
            others = [name for name in others if name in self._look_ups]
        return [*owed, REPLY, *others]

    @cached_property
    def _others(self) -> list[str]:
        """The tools on offer that are not owed."""
        need = self.need
        left_out = [
            *(need.first or need.owed),
            *need.draft.get("withdrawn", ()),
            *need.recalled_with,
        ]
        # In a chat, a small model that has made one note goes on writing and never answers.
        if self._is_a_chat and any(call.ok and call.name == NEW_NOTE for call in need.made()):
            left_out += [name for name in NOTE_WRITERS if name not in self._named]
        return [name for name in need.usable if name not in left_out]

    @cached_property
    def _is_a_chat(self) -> bool:
        """Whether an answer is owed, notes have been recalled, and the author has no tools."""
        need = self.need
        return need.may_reply and bool(need.recalled_with) and not need.has_own_tools

    @cached_property
    def _named(self) -> set[str]:
        """The words of the entry's guidance, which may name tools."""
        return set(re.findall(r"\w+", self.need.guidance, re.ASCII))

    @cached_property
    def _to_plan(self) -> list[str]:
        """The tools that a plan may have. Asked for one, a small model hardly ever leaves it empty.

        So in a chat it may have only those that the entry names.
        """
        return [name for name in self._others if name in self._named or not self._is_a_chat]

    @cached_property
    def _failed(self) -> str:
        """The tool of the planned call that has just failed, if any."""
        draft = self.need.draft
        made = self.need.made() if draft.get("has_called") and draft.get("plan") else []
        return draft["plan"][0]["tool"] if made and not made[-1].ok else ""

    @cached_property
    def _may_retry(self) -> bool:
        """Whether the failed tool stays on offer. A small model would choose it for ever."""
        latest = self.need.made()[-_TRIES:]
        return sum(call.name == self._failed and not call.ok for call in latest) < _TRIES

    @cached_property
    def _planned(self) -> list[Planned]:
        """The calls that are still to be made, from one that has just failed on."""
        draft = self.need.draft
        is_done = draft.get("has_called", False) and not self._failed
        return [one for one in draft.get("plan", [])[is_done:] if one["tool"] in self.need.usable]

    @cached_property
    def _to_fill(self) -> str:
        """The tool whose arguments are to come, if any."""
        if (chosen := self.need.draft.get("chosen")) and self.need.find_tool(chosen):
            return chosen
        return self._planned[0]["tool"] if self._planned and not self._failed else ""

    @cached_property
    def _may_prepare(self) -> bool:
        """Whether a call is owed that may need facts which the model has yet to look up."""
        need = self.need
        if need.at_once or need.first or need.rung in FORCING:
            return False
        return not set(need.owed) & set(self._look_ups)

    @cached_property
    def _look_ups(self) -> list[str]:
        return [name for name in self.need.look_ups() if name in self.need.usable]

    @cached_property
    def _unused(self) -> list[str]:
        return not_yet_used(self._look_ups, self.need.made())

    @cached_property
    def _ready(self) -> str:
        return f"{READY}!" if READY in self.need.names else READY

    def instruction(self) -> str:
        need = self.need
        tool = need.find_tool(self._to_fill) if self.stage == "fill" else None
        is_quoted = not need.just_asked and len(need.message) <= LONGEST_QUOTE
        has_searched = any(call.ok and call.name in SEARCHES for call in need.made()[-1:])
        briefing = need.briefing() if has_searched else ""
        return need.say(
            f"steps.{self.stage}",
            need=need,
            message=need.message if is_quoted else "",
            briefing=briefing if len(briefing) <= LONGEST_QUOTE else "",
            has_searched=has_searched,
            uncovered=need.draft.get("uncovered"),
            unused=self._unused if self.stage == "gather" else [],
            ready=self._ready,
            has_other_work=bool({*self.choices} - {*need.owed, *self._look_ups, REPLY}),
            signature=signatures([tool])[0] if tool else None,
            quote=self._planned[0]["quote"] if self._planned else "",
            lacking=next(
                (Step(c.name, c.args) for c in need.made()[-1:] if not c.ok and self._planned[1:]),
                None,
            ),
            failed=self._failed,
            may_retry=self._may_retry,
            is_first_repair=need.draft.get("plans") == 1,
            is_unplanned=len(self.choices) > 1 and not self._to_plan,
            last_words=need.say("harness.last_answer") if need.is_last_call else "",
            may_call=self.choices[0] != REPLY,
        )

    def request(self, plain: Plain, dialect: Dialect) -> Request:
        need = self.need
        if self.stage == "note":
            return self._note_request(plain(need.declared))
        guide = need.say("steps.guide", tools=signatures(need.declared), typed=need.answer_schema)
        plan = {"plan": plan_schema(self._to_plan)} if self.stage == "plan" else {}
        return replace(
            in_plain_text(plain(need.declared), as_steps, guide),
            schema=None if "json" in need.refused else step_schema(self._offer(dialect), **plan),
            read=self._read,
            showable=self._showable if REPLY in self.choices else None,
        )

    def _note_request(self, whole: Request) -> Request:
        """Ask beside the conversation, in which a small model only copies its earlier notes."""
        system = [one for one in whole.messages if isinstance(one, SystemMessage)]
        asking = HumanMessage(f"{self.need.unnoted()}\n\n{self.instruction()}")
        schema = None if "json" in self.need.refused else step_schema({NEW_NOTE: _FACTS})
        return Request([*system, asking], whole.say, schema=schema, read=self._read_facts)

    def _read_facts(self, reply: AIMessage) -> Reading:
        """Make a note of each fact, so that a search finds it alone."""
        step = step_in(reply)
        if not (step and step.args and isinstance(facts := step.args.get("facts"), list)):
            return self._read(reply)
        texts = dict.fromkeys(filter(None, (str(one).strip() for one in facts)))
        return Reading(_call(*(Step(NEW_NOTE, {"title": "", "text": one}) for one in texts)))

    def _offer(self, dialect: Dialect) -> dict[str, Json | None]:
        by_name = len(self.choices) > MOST_WITH_ARGUMENTS
        whole = (REPLY, self._failed)
        takes = {
            n: None if by_name and n not in whole else self._parameters(n) for n in self.choices
        }
        if self.stage == "plan" and self.need.draft.get("uncovered"):
            takes[REPLY] = None  # an answer now would be to those words alone
        return {name: one and dialect.held_to(one, name) for name, one in takes.items()}

    def _parameters(self, name: str) -> Json | None:
        if name == REPLY:
            return self.need.answer_schema or closed_object(text=_TEXT)
        if name == SUBTOOL_DO:  # the subtool's arguments are then asked for under its own schema
            return closed_object(subtool_name=_TEXT)
        tool = None if name == self._ready else self.need.find_tool(name)
        return tool and tool["parameters"]

    def _read(self, reply: AIMessage) -> Reading:
        need, draft = self.need, self.need.draft
        kept: Draft = {**draft, "plan": self._planned, "chosen": "", "has_called": False}
        called: Draft = {"has_called": True, "withdrawn": []}
        if (step := step_in(reply)) is None:
            return Reading(self._freely_written(reply), draft=kept | called)
        if self.stage == "plan" and step.plan is not None and step.name not in need.owed:
            calls = calls_in(step.plan, self._to_plan)
            kept |= taken_up(
                calls, draft.get("uncovered") or need.message, need.guidance, self._look_ups
            )
            kept["plans"] = draft.get("plans", 0) + 1
            first = kept["plan"][0]["tool"] if kept["plan"] else REPLY
            if step.name != first or (first == REPLY and step.args is None):
                return Reading(None, draft=kept, unfinished=f"its plan begins with {first}")
        elif self.stage == "repair" and step.name != self._failed:
            kept |= {"plan": with_repair(kept["plan"], step.name), "plans": draft["plans"] + 1}
        if step.name == REPLY:
            return Reading(AIMessage(self._answer(step.args or {})))
        if self.stage == "act" and draft.get("plans") and step.name in self._not_offered:
            return Reading(None, draft=kept, unfinished=f"{step.name} was not in its plan")
        is_repeat = self._is_repeat(step)
        # Offered only look-ups, a small model that needs no more repeats one rather than say so.
        if self.stage == "gather" and (step.name == self._ready or is_repeat):
            return _unfinished(Step(self._ready), {**kept, "ready": True}, "it is ready")
        if chosen := self._only_chosen(step):
            return _unfinished(step, {**kept, "chosen": chosen}, f"it chose {chosen}")
        if is_repeat:
            why = f"a repeated call of {step.name} was left out"
            return Reading(None, draft=self._without(step.name, kept), unfinished=why)
        return Reading(_call(step), draft=kept | called)

    @cached_property
    def _not_offered(self) -> set[str]:
        """What a server that does not hold to the schema may let through."""
        return {*self._others} - {*self.choices}

    def _without(self, tool: str, draft: Draft) -> Draft:
        """Withdraw a tool that the model repeats, until its next call."""
        plan = [*dropwhile(lambda one: one["tool"] == tool, draft["plan"])]
        last = self.need.made()[-1]
        still_failed = bool(plan) and not last.ok and last.name == plan[0]["tool"]
        withdrawn = [*draft.get("withdrawn", ()), tool]
        return {**draft, "plan": plan, "has_called": still_failed, "withdrawn": withdrawn}

    def _only_chosen(self, step: Step) -> str | None:
        """Name the tool whose arguments are still to come, if any."""
        if self.stage == "fill" and step.name != SUBTOOL_DO:
            return None
        if step.name == SUBTOOL_DO and step.args and step.args.keys() == {"subtool_name"}:
            tool = self.need.find_tool(str(step.args["subtool_name"]))
        else:
            is_open = step.args is None and self.stage != "fill"
            tool = self.need.find_tool(step.name) if is_open else None
        takes = tool["parameters"] if tool and tool["name"] != self._to_fill else {}
        has_arguments = takes.get("properties") or takes.get("additionalProperties")
        return tool["name"] if tool and has_arguments else None

    def _is_repeat(self, step: Step) -> bool:
        need = self.need
        is_a_way = need.hidden and step.name == "subtool_show"
        is_owed = step.name in (*need.owed, *need.first) and not is_a_way
        return not is_owed and is_repeat(step, need.made(), self._look_ups)

    def _answer(self, args: Json) -> str:
        if self.need.answer_schema:
            return json.dumps(args, ensure_ascii=False)
        return without_echoes(str(args.get("text") or ""), self.own_sentences)

    def _freely_written(self, reply: AIMessage) -> AIMessage:
        """Read what a server that does not hold to the schema lets through."""
        if reply.tool_calls:
            return AIMessage("", tool_calls=reply.tool_calls)
        text = without_reasoning(reply.text)
        if "".join(text.split()).startswith(('{"call":', '{"plan":')):  # a broken step
            return AIMessage("")
        return written_calls(text, self.need.names) or AIMessage(
            without_echoes(text, self.own_sentences)
        )

    def _showable(self, so_far: str) -> str:
        step = step_so_far(so_far)
        text = step.args.get("text") if step and step.name == REPLY and step.args else ""
        plans_calls = step and calls_in(step.plan or (), self._to_plan)
        if self.need.answer_schema or plans_calls or not isinstance(text, str):
            return ""
        return before_any_echo(without_reasoning(text), self.own_sentences)


def _call(*steps: Step) -> AIMessage:
    calls = [{"name": one.name, "args": one.args or {}, "id": None} for one in steps]
    return AIMessage("", tool_calls=calls)


def _unfinished(step: Step, draft: Draft, why: str) -> Reading:
    return Reading(AIMessage(str(step)), draft=draft, unfinished=why)


def not_yet_used(look_ups: Sequence[str], made: Sequence[MadeCall]) -> list[str]:
    def is_spent(name: str) -> bool:
        outcomes = [call.ok for call in made if call.name == name]
        return any(outcomes) or len(outcomes) >= _TRIES

    return [name for name in look_ups if not is_spent(name)]


def is_repeat(step: Step, made: Sequence[MadeCall], look_ups: Collection[str]) -> bool:
    """Return whether this very call was made, with no call since that may have changed things."""
    outcomes = []
    for call in reversed(made):
        if (call.name, call.args) == (step.name, step.args or {}):
            outcomes.append(call.ok)
        elif call.ok and not (call.only_reads or call.name in look_ups):
            break
    return any(outcomes) or len(outcomes) >= _TRIES
