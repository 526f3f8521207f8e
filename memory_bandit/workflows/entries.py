"""What a bandit and a workflow's id are, and the checks that need no knowledge of the tools."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from memory_bandit.common.tool_names import alternatives
from memory_bandit.errors import Refusal
from memory_bandit.state import Bandit, Every, Json, Probability, Schedule, ToolSet

MAIN = "workflow:main"
CURRENT = "workflow:current"
FIRST_NUMBER = 1000


def workflow_id(name: object) -> str:
    """Return the full id for `main`, `1000`, `[workflow:1000]` and the like."""
    bare = unicodedata.normalize("NFKC", str(name)).casefold().strip("[] \t\n")
    return f"workflow:{bare.removeprefix('workflow:').strip()}"


def existing_workflow(schedule: Schedule, name: object, current: str | None = None) -> str:
    found = workflow_id(name)
    if found == CURRENT and current:
        return current
    if found not in schedule["workflows"]:
        raise Refusal("errors.unknown_workflow", name=name, known=list(schedule["workflows"]))
    return found


MESSAGE = "{message}"  # in an entry's `args`, stands for the user's message
# The tools that take a fixed `arg`, and the argument that it fills.
FIXED_ARGUMENT = {
    "memory_read": "memory_id",
    "workflow_do": "workflow_id",
    "subtool_show": "subtool_name",
}

Times = Annotated[int, Field(ge=0, le=100)]
Guidance = Annotated[str, Field(max_length=2000)]
_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
ExecMode = Annotated[Literal["persistent", "once"], _ANY_CASE]


def _from_percent(value: Any) -> Any:
    found = isinstance(value, str) and re.fullmatch(r"\s*(\d*\.?\d+)\s*[%％]\s*", value)
    return float(f"{found[1]}e-2") if found else value


_Percent = Annotated[str, Field(pattern="[%％]")]
Odds = Annotated[Probability, BeforeValidator(_from_percent, Probability | _Percent)]


class LearningBounds(BaseModel):
    model_config = ConfigDict(extra="forbid")

    min: Odds = 0.05
    max: Odds = 0.95

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max")
        return self


class EntrySpec(BaseModel):
    """An entry as a model may write it."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    tool_name: str = Field(min_length=1, max_length=2000)
    prob: Odds = 1
    times: Times = 1
    exec_mode: ExecMode = "persistent"
    aux_prompt: Guidance = ""
    arg: str | None = None
    every: Every | None = None
    tools_name: Annotated[ToolSet | None, _ANY_CASE] = None
    pin: Annotated[Literal["none", "stack", "write"] | None, _ANY_CASE] = None


def _bounds_for_true(value: Any) -> Any:
    return {} if value is True else None if value is False else value


class AuthoredEntrySpec(EntrySpec):
    """An entry as an agent's author writes it: certain ones are mandatory unless pinned apart."""

    max_calls: int | None = Field(None, ge=1, le=1000)
    learn: Annotated[
        LearningBounds | None, BeforeValidator(_bounds_for_true, bool | LearningBounds | None)
    ] = None
    args: Json | None = None
    when: Callable[..., Any] | None = None

    @model_validator(mode="after")
    def _defaults(self) -> Self:
        if self.learn and "prob" not in self.model_fields_set:
            self.prob = (self.learn.min + self.learn.max) / 2
        if self.learn and not self.learn.min <= self.prob <= self.learn.max:
            raise ValueError("prob must lie within the bounds of learn")
        if self.prob == 1 and not self.learn and "pin" not in self.model_fields_set:
            self.pin = "write"
        return self


def owes(bandit: Bandit, tool: str) -> bool:
    return tool in alternatives(bandit["tool_name"])


def is_mandatory(bandit: Bandit) -> bool:
    return bandit["prob"] == 1 and bandit["pin"] == "write"


def is_a_check(bandit: Bandit) -> bool:
    """Return whether the entry may be one that a message must pass before the model sees it."""
    return is_mandatory(bandit) and bandit["args"] is not None and "every" not in bandit


def is_fixed(bandit: Bandit) -> bool:
    """Return whether the harness makes the call itself."""
    return bandit["arg"] is not None or bandit["args"] is not None


def fixed_arguments(bandit: Bandit, message: str | None) -> Json:
    if bandit["args"] is None:
        return {FIXED_ARGUMENT[bandit["tool_name"]]: bandit["arg"]}
    return {name: _filled(value, message or "") for name, value in bandit["args"].items()}


def _filled(value: Any, message: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, message) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, message) for item in value]
    return value.replace(MESSAGE, message) if isinstance(value, str) else value


def identity(entry: Mapping[str, Any]) -> tuple[Any, ...]:
    """Return the fields that tell entries apart. Stored keys hash them."""
    tools = tuple(sorted(alternatives(entry["tool_name"])))
    known: tuple[Any, ...] = tools, entry.get("exec_mode"), entry["aux_prompt"], entry["arg"]
    if entry.get("args") is not None or entry.get("when") is not None:
        known += json.dumps(entry.get("args"), sort_keys=True), entry.get("when")
    return (*known, "every") if entry.get("every") else known


def same_entry(one: Bandit, other: Bandit) -> bool:
    return identity(one) == identity(other)


def as_stored(spec: EntrySpec, **resolved: Any) -> Bandit:
    """Return every field of the spec, with the defaults of those that only an author may give."""
    fields = {name: field.default for name, field in AuthoredEntrySpec.model_fields.items()}
    fields |= spec.model_dump() | {"prob": float(spec.prob)} | resolved
    if not spec.every:
        del fields["every"]
    return cast(Bandit, fields | {"pin": None if spec.pin == "none" else spec.pin})
