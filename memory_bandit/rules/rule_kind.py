"""What a kind of rule is: a guard that an author writes as keys under `requires`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict

from memory_bandit.errors import DefinitionError, KeyPath
from memory_bandit.rules.guard import Guard
from memory_bandit.tool_names import REPLY, SUBTOOL_DO, KnownTools, known_argument, known_tool


@dataclass(frozen=True)
class Site:
    """Where a rule stands in an agent. Its methods raise `DefinitionError` with that place."""

    tool: str  # the one that is guarded, or `reply`
    toolbox: KnownTools
    place: KeyPath
    timeout: float  # for the author's own code

    def tool_named(self, name: str, *key: str) -> str:
        """Give the full name of a tool that the rule names under `key`."""
        place = (*self.place, *key)
        found = known_tool(name, self.toolbox, place)
        if found == REPLY:
            raise DefinitionError(place, "must name a tool, which reply is not")
        if found == SUBTOOL_DO:
            raise DefinitionError(place, "name the subtool's own path instead of subtool_do")
        return found

    def argument_names(self, tool: str) -> list[str]:
        return ["text"] if tool == REPLY else self.toolbox.tools[tool].argument_names

    def argument_named(self, name: str, tool: str, key: str) -> str:
        """Give the name that an argument has once it is validated."""
        known_argument(name, self.argument_names(tool), tool, (*self.place, key))
        return name if tool == REPLY else self.toolbox.tools[tool].validated_name(name)


class RuleKind(BaseModel, Guard):
    """Its fields are its keys. A rule that has the first of them gets such a guard."""

    model_config = ConfigDict(extra="forbid")

    kinds: ClassVar[dict[str, type["RuleKind"]]] = {}  # by their first key

    @classmethod
    def __pydantic_init_subclass__(cls, **_: object) -> None:
        RuleKind.kinds[next(iter(cls.model_fields))] = cls

    def bind(self, site: Site) -> None:
        """Check the rule against the agent's tools, and keep what it needs of them."""

    @classmethod
    def check_together(cls, rules: Mapping[str, Sequence[Self]]) -> None:
        """Refuse rules of this kind, by tool, that cannot all be kept."""
