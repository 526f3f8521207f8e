"""The rules in words, for the system prompt and for `mbw check`."""

import inspect
import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from memory_bandit.definition.agent import Definition
from memory_bandit.prompts import Wording
from memory_bandit.tools.toolbox import declared_name
from memory_bandit.workflows.entries import REPLY


def rules_in_words(agent: Definition, say: Wording) -> Iterator[str]:
    for name, rules in agent.rules.items():
        tool = None if name == REPLY else declared_name(name)
        for rule in rules:
            if rule.after:
                yield say(
                    "rules.after",
                    tool=tool,
                    after=[[declared_name(one) for one in group] for group in rule.after],
                    same=[
                        ours if ours == other else f"{ours}={other}" for ours, other in rule.same
                    ],
                    since=[declared_name(one) for one in rule.since],
                    this_turn=rule.within == "turn",
                )
            if rule.check:
                yield say("rules.check", tool=tool, policy=_policy(rule.check))
    if agent.output:
        yield say("rules.output", schema=json.dumps(agent.output.schema, ensure_ascii=False))


def _policy(check: Callable[..., Any]) -> str:
    """The first paragraph of its docstring."""
    if isinstance(check, partial):
        return _policy(check.func)
    return " ".join((inspect.getdoc(check) or "").partition("\n\n")[0].split())
