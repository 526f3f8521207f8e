"""`same`: the arguments on which an earlier call and this one must agree."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from memory_bandit.rules.guard import Proposal
from memory_bandit.rules.rule_kind import RuleSite, listed


def _paired(value: Any) -> Any:
    names = listed(value)
    return {str(name): name for name in names} if isinstance(names, list | tuple) else names


# This call's name to the other's.
Same = Annotated[dict[str, str], BeforeValidator(_paired, str | list[str] | dict[str, str])]


class Pairing:
    def __init__(self, same: Mapping[str, str], others: Sequence[str], site: RuleSite) -> None:
        own = site.argument_names(site.tool) or ()
        # The other order is taken where only it can be meant.
        self._pairs = [
            (theirs, ours) if ours not in own and theirs in own else (ours, theirs)
            for ours, theirs in same.items()
        ]
        named = [(site.tool, ours) for ours, _ in self._pairs]
        named += [(tool, theirs) for _, theirs in self._pairs for tool in others]
        self._validated = {one: site.argument_named(one[1], one[0], "same") for one in named}

    def agreeing(self, tool: str, action: Proposal, *, loose: bool = False) -> dict[str, str]:
        """Return what `Record.matching` needs to find a call of `tool` like this one."""
        names, key = self._validated, action.arguments.loose_key if loose else action.arguments.key
        return {names[tool, theirs]: key(names[action.name, ours]) for ours, theirs in self._pairs}

    def read_of(self, tool: str) -> list[str]:
        return [self._validated[tool, theirs] for _, theirs in self._pairs]

    def values(self, action: Proposal) -> list[str]:
        """Write the other call's arguments as they would have to be."""
        args, names = action.args, self._validated
        return [
            f"{theirs}={json.dumps(args.get(names[action.name, ours]), ensure_ascii=False)[:200]}"
            for ours, theirs in self._pairs
        ]

    def names(self) -> list[str]:
        return [ours if ours == theirs else f"{ours}={theirs}" for ours, theirs in self._pairs]
