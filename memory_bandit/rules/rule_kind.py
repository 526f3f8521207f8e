"""What a kind of rule is: a guard that an author writes as keys under `requires`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from memory_bandit.common.tool_names import (
    REPLY,
    SUBTOOL_DO,
    KnownTools,
    alternatives,
    known_argument,
    known_tool,
)
from memory_bandit.errors import DefinitionError, KeyPath, closest
from memory_bandit.rules.guard import Guard, Label
from memory_bandit.rules.record import Span


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], Field(max_length=100), BeforeValidator(listed, str | list[str])]
Within = Annotated[Span, BeforeValidator(lambda value: str(value).lower())]


@dataclass(frozen=True)
class RuleSite:
    """Where a rule stands in an agent. Its methods raise `DefinitionError` with that place."""

    tool: str  # the one that is guarded, or `reply`
    toolbox: KnownTools
    place: KeyPath
    timeout: float  # for the author's own code
    every_tool_known: bool = True  # a `Policy` may not have been shown them all
    tools: Sequence[str] = ()  # all that the rule is written for, as in `A OR B`
    guards: Sequence[Guard] = field(default_factory=list)  # all that the rule stands for

    def tool_named(self, name: str, *key: str) -> str:
        """Return the full name of a tool that the rule names under `key`."""
        place = (*self.place, *key)
        is_known = self.every_tool_known or closest(name, self.toolbox.tools, cutoff=0.9)
        found = known_tool(name, self.toolbox, place) if is_known else name
        if found == REPLY:
            raise DefinitionError(place, "must name a tool, which reply is not")
        if found == SUBTOOL_DO:
            raise DefinitionError(place, "name the subtool's own path instead of subtool_do")
        return found

    def tools_named(self, names: Sequence[str], key: str) -> list[str]:
        return [self.tool_named(name, key) for group in names for name in alternatives(group)]

    def argument_types(self, tool: str) -> Mapping[str, frozenset[str]] | None:
        """Return each argument's JSON types by its validated name; None for an unknown tool."""
        if tool == REPLY:
            return {"text": frozenset({"string"})}
        known = self.toolbox.tools.get(tool)
        return known.argument_types if known else None

    def argument_names(self, tool: str) -> list[str] | None:
        known = self.toolbox.tools.get(tool)
        return ["text"] if tool == REPLY else known.argument_names if known else None

    def argument_named(self, name: str, tool: str, key: str) -> str:
        """Return the name that an argument has once it is validated."""
        if (names := self.argument_names(tool)) is None or name in (
            self.argument_types(tool) or ()
        ):
            return name
        known_argument(name, names, tool, (*self.place, key))
        return self.toolbox.tools[tool].validated_name(name)

    def refuse_for_the_reply(self, key: str) -> None:
        if self.tool == REPLY:
            raise DefinitionError((*self.place, key), "is for calls, and not for the reply")


class RuleKind(BaseModel, Guard):
    """Its fields are its keys. A rule that has the first of them gets such a guard."""

    model_config = ConfigDict(extra="forbid")

    kinds: ClassVar[dict[str, type["RuleKind"]]] = {}  # by their first key

    _label: Label = Label("")

    @classmethod
    def __pydantic_init_subclass__(cls, **_: object) -> None:
        RuleKind.kinds[next(iter(cls.model_fields))] = cls

    @property
    def label(self) -> Label:
        return self._label

    def bind(self, site: RuleSite) -> None:
        """Check the rule against the agent's tools, and keep what it needs of them."""

    @classmethod
    def check_together(cls, rules: Mapping[str, Sequence[Self]]) -> None:
        """Refuse rules of this kind, by tool, that cannot all be kept."""
