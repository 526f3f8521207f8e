"""What `mbw check` says of a valid agent."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from memory_bandit.common.event_lines import entry_text, odds_text
from memory_bandit.common.tool_names import REPLY
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.task import Task
from memory_bandit.prompts import Wording
from memory_bandit.rules.guard import in_words
from memory_bandit.state import Json
from memory_bandit.workflows.entries import is_mandatory, owes, workflow_id

_KINDS = {"read_only": "read-only", "idempotent": "idempotent", "action": "actions"}


def outline(agent: Definition) -> Json:
    workflows = agent.schedule(Wording("en"))["workflows"]
    mounted = [tool for directory in agent.directories for tool in directory.tools]
    replies = any(owes(b, REPLY) for workflow in workflows.values() for b in workflow["bandits"])
    is_a_game = agent.task.progress is not Task().progress  # which need not answer
    grounded, own = agent.grounded_arguments, [tool.name for tool in [*agent.tools, *mounted]]
    return {
        "name": agent.name,
        "tools": own,
        "kinds": {name: agent.toolbox.tools[name].kind for name in own},
        "parallel": [name for name in own if agent.toolbox.tools[name].parallel],
        "children": [name for name in own if agent.toolbox.tools[name].child],
        "approve": sorted(agent.needs_approval),
        "approver": agent.approver,
        "described": list(agent.describers),
        "grounded": {tool: [one.name for one in own] for tool, own in grounded.items()},
        "sources": {
            tool: {one.name: one.sources for one in own if one.sources}
            for tool, own in grounded.items()
        },
        "builtin_tools": None
        if agent.declared_builtins is None
        else sorted(agent.declared_builtins),
        "notes": len(agent.notes),
        "shared_banks": list(agent.shared_banks),
        "rules": agent.rules_in_words(Wording("en")),
        "shadow_rules": in_words(agent.shadow_guards, Wording("en")),
        "unguarded": [name for name in own if name not in agent.guards],
        "workflows": workflows,
        "built_in_workflows": sorted(workflows.keys() - map(workflow_id, agent.workflows)),
        "nodes": {node.name: {"before": node.before, "after": node.after} for node in agent.nodes},
        "warnings": []
        if replies or is_a_game
        else ["No workflow owes `reply`, so the agent never answers."],
    }


def outline_lines(found: Json) -> Iterator[str]:
    yield f"tools: {', '.join(found['tools']) or 'only the built-in ones'}"
    for kind, label in _KINDS.items():
        if names := [name for name, own in found["kinds"].items() if own == kind]:
            yield f"{label}: {', '.join(names)}"
    for key, label in (("children", "agents among them"), ("parallel", "side by side")):
        if found[key]:
            yield f"{label}: {', '.join(found[key])}"
    who = " staff" * (found["approver"] == "staff")
    yield f"asks{who} before: {', '.join(found['approve']) or 'nothing'}"
    if found["described"]:
        yield f"described: {', '.join(found['described'])}"
    for tool, arguments in found["grounded"].items():
        sources = found["sources"][tool]
        listed = (f"{n} from {' or '.join(sources[n])}" if n in sources else n for n in arguments)
        yield f"grounded: {tool}({', '.join(listed)})"
    if found["builtin_tools"] is not None:
        yield f"built-in tools declared: {', '.join(found['builtin_tools']) or 'none'}"
    yield f"starting notes of its own: {found['notes']}"
    if found["shared_banks"]:
        yield f"shared banks: {', '.join(found['shared_banks'])}"
    yield from (f"rule: {rule}" for rule in found["rules"])
    yield from (f"shadow rule, not enforced: {rule}" for rule in found["shadow_rules"])
    if found["unguarded"]:
        yield f"no rule guards: {', '.join(found['unguarded'])}"
    for name, places in found["nodes"].items():
        yield from (f"node: {name}, {side} {at}" for side, at in places.items() if at)
    entries = {name: workflow["bandits"] for name, workflow in found["workflows"].items()}
    yield from workflow_lines(entries, found["built_in_workflows"])
    yield from (f"warning: {warning}" for warning in found["warnings"])


def workflow_lines(workflows: Mapping[str, Any], built_in: Container[str] = ()) -> Iterator[str]:
    """Format workflows, given as their entries by name."""
    for name, bandits in workflows.items():
        yield name + " (built in)" * (name in built_in)
        for bandit in bandits:
            odds = odds_text(bandit)
            if is_mandatory(bandit):
                odds = "mandatory" if odds == "1 × 1" else f"mandatory, {odds}"
            when = f", when {bandit['when']}" if bandit["when"] else ""
            yield f"  {entry_text(bandit)}: {odds}{when}"
