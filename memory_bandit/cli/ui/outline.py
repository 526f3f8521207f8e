"""What `mbw check` says of a valid agent."""

from collections.abc import Iterator

from memory_bandit.definition.agent import Definition
from memory_bandit.prompts import Wording
from memory_bandit.state import Json
from memory_bandit.workflows.entries import REPLY, is_mandatory, owes


def outline(agent: Definition) -> Json:
    workflows = agent.schedule(Wording("en"))["workflows"]
    mounted = [tool for directory in agent.directories for tool in directory.tools]
    replies = any(owes(b, REPLY) for workflow in workflows.values() for b in workflow["bandits"])
    return {
        "name": agent.name,
        "tools": [tool.name for tool in [*agent.tools, *mounted]],
        "approve": sorted(agent.needs_approval),
        "grounded": agent.grounded_arguments,
        "builtin_tools": None
        if agent.declared_builtins is None
        else sorted(agent.declared_builtins),
        "notes": len(agent.notes),
        "workflows": workflows,
        "warnings": [] if replies else ["No workflow owes `reply`, so the agent never answers."],
    }


def outline_lines(found: Json) -> Iterator[str]:
    yield f"tools: {', '.join(found['tools']) or 'only the built-in ones'}"
    yield f"asks before: {', '.join(found['approve']) or 'nothing'}"
    for tool, arguments in found["grounded"].items():
        yield f"grounded: {tool}({', '.join(arguments)})"
    if found["builtin_tools"] is not None:
        yield f"built-in tools declared: {', '.join(found['builtin_tools']) or 'none'}"
    yield f"starting notes of its own: {found['notes']}"
    for name, workflow in found["workflows"].items():
        yield name
        for bandit in workflow["bandits"]:
            target = f"({bandit['arg']})" if bandit["arg"] else ""
            odds = (
                "mandatory" if is_mandatory(bandit) else f"{bandit['prob']:g} × {bandit['times']}"
            )
            yield f"  {bandit['tool_name']}{target}: {odds}"
    yield from (f"warning: {warning}" for warning in found["warnings"])
