"""`grounded`: the model must have copied these arguments, and not made them up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from memory_bandit.common.tool_names import declared_name
from memory_bandit.rules.arguments import Json, Value, values_in
from memory_bandit.rules.guard import Guard, Objections, Proposal, Stage, Stop
from memory_bandit.rules.record import Record
from memory_bandit.rules.sources import has_source

_MOST_TOOLS_SUGGESTED = 5


@dataclass(frozen=True)
class CopiedArgument:
    name: str  # as the model is shown it
    validated_name: str
    schema: Json  # with its references written out
    sources: Sequence[str] | None = None  # None allows any


@dataclass(frozen=True)
class Grounded(Guard):
    stage = Stage.SOURCES
    keyword = "grounded"

    arguments: Sequence[CopiedArgument]
    other_tools: Sequence[str]  # in which the model might look a value up

    def judge(self, action: Proposal, record: Record) -> Objections:
        if action.by != "model":
            return []
        made_up = [one for one in self.arguments if _is_made_up(one, action, record)]
        reasons = [
            action.say("rules.wrong_source", name=one.name, sources=[*map(declared_name, sources)])
            for one in made_up
            if (sources := one.sources)
        ]
        if names := [one.name for one in made_up if not one.sources]:
            tools = self.other_tools if len(self.other_tools) <= _MOST_TOOLS_SUGGESTED else []
            reasons.append(action.say("rules.made_up", names=names, tools=tools))
        return list(map(Stop, reasons))


def _is_made_up(argument: CopiedArgument, action: Proposal, record: Record) -> bool:
    """Look for the validated value, or else the written one: a conversion is the author's doing."""
    written, validated = action.given, action.arguments.exact
    if argument.name not in written and written.keys() <= validated.keys():  # left to its default
        return False
    listed = list(_listed_in(argument.schema))

    def copied(value: Any) -> bool:
        return all(
            part in listed or has_source(part, action.instructions, record, argument.sources)
            for part in values_in(value)
        )

    as_written = written.get(argument.name)
    if copied(validated.get(argument.validated_name)):
        return False
    return not (list(values_in(as_written)) and copied(as_written))


def _listed_in(schema: Any) -> Iterator[Value]:
    """Return what the author wrote into a schema: its choices, defaults and names of fields."""
    if isinstance(schema, list):
        for part in schema:
            yield from _listed_in(part)
    elif isinstance(schema, dict):
        yield from values_in([schema.get(key) for key in ("enum", "const", "default")])
        properties = schema.get("properties", {})
        yield from properties
        others = [part for key, part in schema.items() if key not in ("properties", "default")]
        yield from _listed_in([*properties.values(), *others])
