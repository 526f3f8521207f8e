"""Turns an author's workflows into the schedule that a thread starts with."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from inspect import iscoroutinefunction
from itertools import chain, count
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field

from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import REPLY, SUBTOOL_DO, KnownTools, alternatives, known_tool
from memory_bandit.common.validation import check_parameters, validated
from memory_bandit.errors import DefinitionError, KeyPath, Refusal, closest
from memory_bandit.memory.note import note_id
from memory_bandit.prompts import Wording, checked_text, localized
from memory_bandit.state import Bandit, Json, Schedule, ToolSet, Workflow
from memory_bandit.workflows.editing import MAX_ENTRIES, MAX_WORKFLOWS
from memory_bandit.workflows.entries import (
    CURRENT,
    FIRST_NUMBER,
    FIXED_ARGUMENT,
    MAIN,
    MESSAGE,
    AuthoredEntrySpec,
    EntrySpec,
    as_stored,
    owes,
    workflow_id,
)


def make_bandit(spec: EntrySpec, names: list[str], toolbox: KnownTools) -> Bandit:
    """Make a stored entry. `names` are the full names of its alternatives."""
    if SUBTOOL_DO in names:
        raise Refusal("errors.owes_subtool_do")
    return as_stored(
        spec,
        tool_name=" OR ".join(dict.fromkeys(names)),
        arg=_canonical_target(names, spec.arg, toolbox) if spec.arg else None,
        tools_name=spec.tools_name or _default_tool_set(names, spec.arg, toolbox),
    )


def _canonical_target(names: list[str], arg: str, toolbox: KnownTools) -> str:
    if len(names) > 1 or names[0] not in FIXED_ARGUMENT:
        raise Refusal("errors.takes_no_arg", tools=list(FIXED_ARGUMENT))
    if names == ["workflow_do"]:
        return workflow_id(arg)
    if names == ["subtool_show"]:
        return toolbox.page_path(arg)
    if found := note_id(arg):
        return found
    raise Refusal("errors.unknown_note", name=arg[:200])


def _default_tool_set(names: list[str], arg: str | None, toolbox: KnownTools) -> ToolSet:
    if arg and names != ["workflow_do"]:
        return "read_tools"
    privileged = any(name != REPLY and toolbox.tools[name].privileged for name in names)
    return "all_tools" if privileged else "default_tools"


Condition = Callable[..., Any]
Conditions = dict[str, Condition]  # the entries' `when`, by the names that threads store


class WorkflowSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = ""
    pin: str | None = Field(None, pattern="^[wde]*$")
    bandits: list[Any] = Field(max_length=MAX_ENTRIES)


def parsed_workflows(
    authored: Mapping[str, Any], toolbox: KnownTools, say: Wording
) -> tuple[Schedule, Conditions]:
    """Parse the built-in workflows, then the author's, or raise `DefinitionError`."""
    if len(authored) > MAX_WORKFLOWS:
        raise DefinitionError(("workflows",), f"more than {MAX_WORKFLOWS} workflows")
    given = {**_builtin(), **authored}
    parser = _Parser({workflow_id(name) for name in given}, toolbox, say)
    workflows = {
        workflow_id(name): parser.workflow(str(name), spec) for name, spec in given.items()
    }
    numbers = [int(name[9:]) for name in workflows if re.fullmatch(r"workflow:\d{1,9}", name)]
    schedule = Schedule(workflows=workflows, next_id=max([FIRST_NUMBER, *numbers]) + 1)
    return schedule, parser.conditions


def parsed_entry(entry: Any, workflow_ids: set[str], toolbox: KnownTools, place: KeyPath) -> Bandit:
    """Read one entry as an author writes it."""
    return _Parser(workflow_ids, toolbox, Wording("en")).bandit(entry, place)


def check_main_is_meant(authored: Mapping[str, Any], schedule: Schedule) -> None:
    """Refuse a misspelt `main`, which would leave the default running without any checks."""
    if MAIN in map(workflow_id, authored):
        return
    for name in map(str, authored):
        bandits = schedule["workflows"][workflow_id(name)]["bandits"]
        if closest(name, ["main"], cutoff=0.7) or any(owes(b, REPLY) for b in bandits):
            problem = "every turn runs the workflow 'main', and there is none; is it this one?"
            raise DefinitionError(("workflows", name), problem)


@cache
def _builtin() -> dict[str, Any]:
    text = (files("memory_bandit.workflows") / "builtin.yaml").read_text(encoding="utf-8")
    workflows: dict[str, Any] = yaml.safe_load(text)
    # An agent with no main workflow of its own is a conversation.
    workflows["main"]["bandits"].append({"tool_name": REPLY})
    return workflows


@dataclass
class _Parser:
    ids: set[str]
    toolbox: KnownTools
    say: Wording
    conditions: Conditions = field(default_factory=dict)

    def workflow(self, name: str, given: Any) -> Workflow:
        place: KeyPath = ("workflows", name)
        if workflow_id(name) == CURRENT:
            raise DefinitionError(place, "`current` always means the running workflow; rename it")
        if not isinstance(given, list | tuple | Mapping):
            raise DefinitionError(place, "must be a list of entries")
        listed = not isinstance(given, Mapping)
        fields = {"bandits": given} if listed else self._in_one_language(given, "title", place)
        spec = validated(WorkflowSpec, fields, place)
        bandits = [
            self.bandit(entry, (*place, index) if listed else (*place, "bandits", index))
            for index, entry in enumerate(spec.bandits)
        ]
        default_pin = "de" if workflow_id(name) == MAIN else "d"
        pin = default_pin if spec.pin is None else spec.pin
        return Workflow(title=_worded(spec.title, self.say) or name, pin=pin, bandits=bandits)

    def bandit(self, entry: Any, place: KeyPath) -> Bandit:
        if callable(entry):
            problem = "name the tool in quotes, and list the function under tools"
            raise DefinitionError(place, problem)
        toolbox, fields = self.toolbox, {"tool_name": entry} if isinstance(entry, str) else entry
        spec = validated(
            AuthoredEntrySpec, self._in_one_language(fields, "aux_prompt", place), place
        )
        names = [
            known_tool(name, toolbox, (*place, "tool_name"))
            for name in alternatives(spec.tool_name)
        ]
        if spec.args is not None:
            spec.args = self._checked_args(spec, names, (*place, "args"))
            if names == ["workflow_do"]:  # its child is what meets it
                spec.arg = str(spec.args["workflow_id"])
        with _refusals_at((*place, "arg")):
            bandit = make_bandit(spec, names, toolbox)
        if names == ["workflow_do"] and bandit["arg"] and bandit["arg"] not in self.ids - {MAIN}:
            nearest = closest(bandit["arg"], self.ids - {MAIN})
            problem = f"no child workflow is named {spec.arg!r}; the nearest is {nearest!r}"
            raise DefinitionError((*place, "arg"), problem)
        privileged = any(name != REPLY and toolbox.tools[name].privileged for name in names)
        if privileged and bandit["times"] > 1:
            raise DefinitionError((*place, "times"), "a privileged tool can be used once a turn")
        if spec.every and (privileged or REPLY in names):
            problem = "is for work in the midst of a turn, not for the reply or a privileged tool"
            raise DefinitionError((*place, "every"), problem)
        when = self._name_of(spec.when, bandit, place) if spec.when else None
        return {**bandit, "aux_prompt": _worded(bandit["aux_prompt"], self.say), "when": when}

    def _in_one_language(self, fields: Any, key: str, place: KeyPath) -> Any:
        if not (isinstance(fields, Mapping) and isinstance(fields.get(key), Mapping)):
            return fields
        return {**fields, key: localized(checked_text(fields[key], (*place, key)), self.say)}

    def _checked_args(self, spec: AuthoredEntrySpec, names: list[str], place: KeyPath) -> Json:
        if len(names) > 1 or names == [REPLY] or spec.arg:
            raise DefinitionError(place, "is for an entry with one tool, and no `arg`")
        try:
            args: Json = storable(spec.args, depth=16)
        except ValueError as error:
            raise DefinitionError(place, str(error)) from None
        open_ended = [name for name, value in args.items() if MESSAGE in str(value)]
        if problem := self.toolbox.tools[names[0]].problem_with(args, open_ended):
            raise DefinitionError(place, problem)
        return args

    def _name_of(self, condition: Condition, bandit: Bandit, place: KeyPath) -> str:
        """Name a condition. Threads store the name, so it must not depend on the entry's place."""
        check_parameters(condition, ("view",), (*place, "when"))
        if iscoroutinefunction(condition):
            raise DefinitionError((*place, "when"), "must be a plain function, not an async one")
        own = getattr(condition, "__name__", "<lambda>")
        stem = f"{own} of {bandit['tool_name']} in {place[1]}" if own == "<lambda>" else own
        names = chain([stem], (f"{stem} #{number}" for number in count(2)))
        return next(n for n in names if self.conditions.setdefault(n, condition) == condition)


@contextmanager
def _refusals_at(place: KeyPath) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise DefinitionError(place, Wording("en")(refusal.key, **refusal.values)) from None


def _worded(text: str, say: Wording) -> str:
    return say(text[4:]) if re.fullmatch(r"say:\w+\.[\w.]+", text) else text
