"""Turns an author's workflows into the schedule that a thread starts with."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field

from memory_bandit.errors import DefinitionError, KeyPath, Refusal, closest
from memory_bandit.prompts import Wording
from memory_bandit.state import Bandit, Schedule, Workflow
from memory_bandit.validation import validated
from memory_bandit.workflows.editing import MAX_ENTRIES, MAX_WORKFLOWS
from memory_bandit.workflows.entries import REPLY, AuthoredEntrySpec, alternatives, owes
from memory_bandit.workflows.ids import CURRENT, FIRST_NUMBER, MAIN, workflow_id
from memory_bandit.workflows.resolving import KnownTools, known_tool, make_bandit


class WorkflowSpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str = ""
    pin: str | None = Field(None, pattern="^[wde]*$")
    bandits: list[Any] = Field(max_length=MAX_ENTRIES)


def starting_schedule(authored: Mapping[str, Any], toolbox: KnownTools, say: Wording) -> Schedule:
    """The built-in workflows, then the author's. Raises `DefinitionError` with the place."""
    if len(authored) > MAX_WORKFLOWS:
        raise DefinitionError(("workflows",), f"more than {MAX_WORKFLOWS} workflows")
    given = {**_builtin(), **authored}
    ids = {workflow_id(name) for name in given}
    workflows = {
        workflow_id(name): _workflow(str(name), spec, ids, toolbox, say)
        for name, spec in given.items()
    }
    numbers = [int(name[9:]) for name in ids if re.fullmatch(r"workflow:\d{1,9}", name)]
    return Schedule(workflows=workflows, next_id=max([FIRST_NUMBER, *numbers]) + 1)


def check_main_is_meant(authored: Mapping[str, Any], schedule: Schedule) -> None:
    """A misspelt `main` would leave the default one running, without the author's checks."""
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


def _workflow(name: str, given: Any, ids: set[str], toolbox: KnownTools, say: Wording) -> Workflow:
    place: KeyPath = ("workflows", name)
    if workflow_id(name) == CURRENT:
        raise DefinitionError(place, "`current` always means the running workflow; rename it")
    if not isinstance(given, list | tuple | Mapping):
        raise DefinitionError(place, "must be a list of entries")
    listed = not isinstance(given, Mapping)
    spec = validated(WorkflowSpec, {"bandits": given} if listed else given, place)
    bandits = []
    for index, entry in enumerate(spec.bandits):
        here = (*place, index) if listed else (*place, "bandits", index)
        bandits.append(_bandit(entry, here, ids, toolbox, say))
    default_pin = "de" if workflow_id(name) == MAIN else "d"
    pin = default_pin if spec.pin is None else spec.pin
    return Workflow(title=_worded(spec.title, say) or name, pin=pin, bandits=bandits)


def _bandit(entry: Any, place: KeyPath, ids: set[str], toolbox: KnownTools, say: Wording) -> Bandit:
    if callable(entry):
        raise DefinitionError(place, "name the tool in quotes, and list the function under tools")
    fields = {"tool_name": entry} if isinstance(entry, str) else entry
    spec = validated(AuthoredEntrySpec, fields, place)
    names = [
        known_tool(name, toolbox, (*place, "tool_name")) for name in alternatives(spec.tool_name)
    ]
    with _refusals_at((*place, "arg")):
        bandit = make_bandit(spec, names, toolbox)
    if names == ["workflow_do"] and bandit["arg"] and bandit["arg"] not in ids - {MAIN}:
        nearest = closest(bandit["arg"], ids - {MAIN})
        problem = f"no child workflow is named {spec.arg!r}; the nearest is {nearest!r}"
        raise DefinitionError((*place, "arg"), problem)
    privileged = any(name != REPLY and toolbox.tools[name].privileged for name in names)
    if privileged and bandit["times"] > 1:
        raise DefinitionError((*place, "times"), "a privileged tool can be used once a turn")
    return {**bandit, "aux_prompt": _worded(bandit["aux_prompt"], say)}


@contextmanager
def _refusals_at(place: KeyPath) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise DefinitionError(place, Wording("en")(refusal.key, **refusal.values)) from None


def _worded(text: str, say: Wording) -> str:
    return say(text[4:]) if re.fullmatch(r"say:\w+\.[\w.]+", text) else text
