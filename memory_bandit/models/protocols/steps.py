"""The `steps` protocol: a small model chooses one call at a time, as JSON that fits a schema."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from pydantic_core import from_json

from memory_bandit.common.tool_names import REPLY, SUBTOOL_DO
from memory_bandit.models.dialects import Dialect
from memory_bandit.models.protocols.plain_text import in_plain_text
from memory_bandit.models.protocols.protocol import (
    MadeCall,
    Plain,
    Protocol,
    before_any_echo,
    without_echoes,
)
from memory_bandit.models.protocols.written_calls import first_json_object, written_calls
from memory_bandit.models.replies import without_reasoning
from memory_bandit.models.request import SCHEMA_NAME, Reading, Request, as_tool_output
from memory_bandit.state import FORCING, Draft, Json

READY = "ready"  # the step that ends the look-ups


class Step(NamedTuple):
    name: str
    args: Json | None = None  # None if the model has only chosen

    def __str__(self) -> str:
        arguments = {} if self.args is None else {"arguments": self.args}
        return json.dumps({"call": {"name": self.name, **arguments}}, ensure_ascii=False)


def closed_object(**properties: Json) -> Json:
    fields = {"properties": properties, "required": list(properties)}
    return {"type": "object", **fields, "additionalProperties": False}


def step_schema(choices: dict[str, Json | None]) -> Json:
    """Allow one of the choices, each with its parameters, or by name alone if it has None."""

    def option(names: list[str], **arguments: Json) -> Json:
        return closed_object(name={"type": "string", "enum": names}, **arguments)

    options = [
        option([name], arguments=_closed(parameters))
        for name, parameters in choices.items()
        if parameters is not None
    ]
    if by_name := [name for name, parameters in choices.items() if parameters is None]:
        options.insert(0 if by_name[0] == next(iter(choices)) else len(options), option(by_name))
    return closed_object(call={"anyOf": options})


def choices_in(schema: Json | None) -> dict[str, Json | None]:
    """Undo `step_schema`. Any other schema has no choices."""
    options = (schema or {}).get("properties", {}).get("call", {}).get("anyOf", ())
    members = [one["properties"] for one in options if "name" in one["properties"]]
    return {name: one.get("arguments") for one in members for name in one["name"]["enum"]}


def _closed(schema: Json) -> Json:
    """Forbid other keys at every depth, since some servers allow them unless told."""
    found = dict(schema)
    if "properties" in schema:
        found["properties"] = {name: _closed(one) for name, one in schema["properties"].items()}
        found["additionalProperties"] = False
    if "items" in schema:
        found["items"] = _closed(schema["items"])
    if "anyOf" in schema:
        found["anyOf"] = [*map(_closed, schema["anyOf"])]
    return found


def step_in(reply: AIMessage) -> Step | None:
    """Read a reply that is a step and nothing else, bare or in a fence."""
    calls, text = reply.tool_calls, without_reasoning(reply.text)
    if calls and calls[0]["name"] == SCHEMA_NAME:
        return _step(calls[0]["args"])
    if calls:  # some servers turn what was written into a call
        return Step(calls[0]["name"], calls[0]["args"]) if len(calls) == 1 else None
    return _step(first_json_object(text)) if text.startswith(("{", "```")) else None


def step_so_far(text: str) -> Step | None:
    """Read a step that is still being written."""
    try:
        return _step(from_json(without_reasoning(text), allow_partial="trailing-strings"))
    except ValueError:
        return None


def _step(found: Any) -> Step | None:
    call = found.get("call") if isinstance(found, dict) else None
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        return None
    return Step(
        call["name"], call["arguments"] if isinstance(call.get("arguments"), dict) else None
    )


def as_steps(message: BaseMessage) -> str:
    """Write a message of the history. What the model said beside its calls is left out."""
    if isinstance(message, ToolMessage):
        return as_tool_output(message.text)
    if isinstance(message, AIMessage) and message.tool_calls:
        return "\n".join(str(Step(call["name"], call["args"])) for call in message.tool_calls)
    return message.text


def signatures(tools: Sequence[Json]) -> list[str]:
    return [
        f"{tool['name']}({_members(tool['parameters'])}): {' '.join(tool['description'].split())}"
        for tool in tools
    ]


def _members(schema: Json) -> str:
    required = schema.get("required", ())
    return ", ".join(
        f"{name}{'' if name in required else '?'}: {_type(one)}"
        + (f" ({one['description']})" if one.get("description") else "")
        for name, one in schema["properties"].items()
    )


def _type(schema: Json) -> str:
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return "|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "items" in schema:
        return f"[{_type(schema['items'])}]"
    return f"{{{_members(schema)}}}" if "properties" in schema else str(schema["type"])


Stage = Literal["gather", "act", "fill", "source"]

MOST_WITH_ARGUMENTS = 8  # with more choices, the model names one first
MOST_GATHERED = 8  # calls in a turn, after which look-ups are no longer offered alone
MOST_DOUBTS = 2  # for one obligation

_TEXT = {"type": "string"}


class StepsProtocol(Protocol):
    instructs_every_step = True

    @cached_property
    def stage(self) -> Stage:
        need, draft = self.need, self.need.draft
        if "chosen" in draft and self._parameters(draft["chosen"]) is not None:
            return "fill"
        if "doubted" in draft:
            return "source"
        gathers = self._may_prepare and not draft.get("ready") and len(need.made()) < MOST_GATHERED
        return "gather" if gathers and self._unused else "act"

    @cached_property
    def choices(self) -> list[str]:
        """What the model may choose now. What is owed comes first, and is never withdrawn."""
        need, withdrawn = self.need, self.need.draft.get("withdrawn", [])
        if self.stage == "fill":
            return [need.draft["chosen"]]
        if self.stage == "gather" or (self.stage == "source" and self._look_ups):
            return [*(name for name in self._look_ups if name not in withdrawn), self._ready]
        owed = [*(need.first or need.owed), *([REPLY] if need.may_reply else [])]
        if need.rung in FORCING or (need.at_once and not need.may_reply):
            return [REPLY] if need.may_reply else owed
        left_out = [*owed, *withdrawn, *need.recalled_with]
        return [*owed, *(name for name in need.usable if name not in left_out)]

    @cached_property
    def _may_prepare(self) -> bool:
        """Whether a call is owed that may need facts which the model has yet to look up."""
        need = self.need
        if need.may_reply or need.at_once or need.first or need.rung in FORCING:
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
        chosen = need.find_tool(need.draft["chosen"]) if self.stage == "fill" else None
        return need.say(
            f"steps.{self.stage}",
            need=need,
            message="" if need.just_asked else need.message,
            unused=self._unused,
            ready=self._ready if self._ready in self.choices else None,
            has_other_work=bool({*self.choices} - {*need.owed, *self._look_ups, REPLY}),
            signature=signatures([chosen])[0] if chosen else None,
            answers=self.choices == [REPLY],
        )

    def request(self, plain: Plain, dialect: Dialect) -> Request:
        need = self.need
        guide = need.say("steps.guide", tools=signatures(need.declared), typed=need.answer_schema)
        return replace(
            in_plain_text(plain(need.declared), as_steps, guide),
            schema=None if "json" in need.refused else step_schema(self._offer()),
            read=self._read,
            showable=self._showable if REPLY in self.choices else None,
        )

    def _offer(self) -> dict[str, Json | None]:
        by_name = len(self.choices) > MOST_WITH_ARGUMENTS
        return {
            name: None if by_name and name != REPLY else self._parameters(name)
            for name in self.choices
        }

    def _parameters(self, name: str) -> Json | None:
        if name == REPLY:
            return self.need.answer_schema or closed_object(text=_TEXT)
        if name == SUBTOOL_DO:  # the subtool's arguments are then asked for under its own schema
            return closed_object(subtool_name=_TEXT)
        tool = self.need.find_tool(name) if name != self._ready else None
        return tool and tool["parameters"]

    def _read(self, reply: AIMessage) -> Reading:
        draft = self.need.draft
        settled = Draft(ready=draft.get("ready", False), doubts=draft.get("doubts", 0))
        if (step := step_in(reply)) is None:
            return Reading(self._freely_written(reply), draft=settled)
        # Offered only look-ups, a small model that needs no more repeats one rather than say so.
        if step.name == self._ready or (self._ready in self.choices and self._is_repeat(step)):
            if "doubted" in draft:
                return Reading(_call(Step(draft["doubted"], draft["args"])), draft=settled)
            if self.stage == "gather":
                return _unfinished(Step(self._ready), {**settled, "ready": True}, "it is ready")
        if chosen := self._only_chosen(step):
            return _unfinished(step, {**settled, "chosen": chosen}, f"it chose {chosen}")
        args = step.args or {}
        if step.name == REPLY:
            return Reading(AIMessage(self._answer(args)), draft=settled)
        withdrawn = draft.get("withdrawn", [])
        if self._is_repeat(step) and step.name not in withdrawn:
            why = f"a repeated call of {step.name} was left out"
            without: Draft = {**settled, "withdrawn": [*withdrawn, step.name]}
            if self.stage == "fill":  # it has to choose anew
                return _unfinished(Step(step.name), without, why)
            return Reading(None, draft=without, unfinished=why)
        insists = (step.name, args) == (draft.get("doubted"), draft.get("args"))
        if not insists and settled["doubts"] < MOST_DOUBTS and (names := self._doubts(step)):
            doubt = Draft(doubted=step.name, args=args, unsourced=names)
            why = f"{step.name} was asked for again: no source for {', '.join(names)}"
            counted: Draft = {**settled, **doubt, "doubts": settled["doubts"] + 1}
            return _unfinished(Step(step.name), counted, why)
        return Reading(_call(step), draft=settled)

    def _only_chosen(self, step: Step) -> str | None:
        """Name the tool whose arguments are still to come, if any."""
        if self.stage == "fill" and step.name != SUBTOOL_DO:
            return None
        if step.name == SUBTOOL_DO and step.args and step.args.keys() == {"subtool_name"}:
            tool = self.need.find_tool(str(step.args["subtool_name"]))
        else:
            is_open = step.args is None and self.stage != "fill"
            tool = self.need.find_tool(step.name) if is_open else None
        if (
            tool
            and tool["parameters"]["properties"]
            and tool["name"] != self.need.draft.get("chosen")
        ):
            return str(tool["name"])
        return None

    def _is_repeat(self, step: Step) -> bool:
        need = self.need
        is_owed = step.name in (*need.owed, *need.first)
        return not is_owed and is_repeat(step, need.made(), self._look_ups)

    def _doubts(self, step: Step) -> list[str]:
        return [*self.need.unsourced(step.name, step.args or {})]

    def _answer(self, args: Json) -> str:
        if self.need.answer_schema:
            return json.dumps(args, ensure_ascii=False)
        return without_echoes(str(args.get("text") or ""), self.own_sentences)

    def _freely_written(self, reply: AIMessage) -> AIMessage:
        """Read what a server that does not hold to the schema lets through."""
        if reply.tool_calls:
            return AIMessage("", tool_calls=reply.tool_calls)
        text = without_reasoning(reply.text)
        if text.replace(" ", "").replace("\n", "").startswith('{"call":'):  # a broken step
            return AIMessage("")
        return written_calls(text, self.need.names) or AIMessage(
            without_echoes(text, self.own_sentences)
        )

    def _showable(self, so_far: str) -> str:
        step = step_so_far(so_far)
        text = step.args.get("text") if step and step.name == REPLY and step.args else ""
        if self.need.answer_schema or not isinstance(text, str):
            return ""
        return before_any_echo(without_reasoning(text), self.own_sentences)


def _call(step: Step) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": step.name, "args": step.args or {}, "id": None}])


def _unfinished(step: Step, draft: Draft, why: str) -> Reading:
    return Reading(AIMessage(str(step)), draft=draft, unfinished=why)


_TRIES = 2  # a failure may pass, or its message may say what to change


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
