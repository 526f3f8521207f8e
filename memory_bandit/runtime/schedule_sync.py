"""Apply the agent's changed workflows to an existing thread, or warn that they differ."""

import json
import logging
from hashlib import sha256

from memory_bandit.common.tool_names import REPLY, alternatives
from memory_bandit.errors import InputError
from memory_bandit.history.trimming import without_failed_tries
from memory_bandit.runtime.context import Context, wording
from memory_bandit.runtime.update_builder import UpdateBuilder
from memory_bandit.runtime.verdicts import record_given_up
from memory_bandit.state import Bandit, Schedule, State, Workflow
from memory_bandit.storage.ledger import read_events
from memory_bandit.tools.builtin.scheduling import closes_turn
from memory_bandit.tools.offer import is_lost
from memory_bandit.workflows.entries import identity, is_mandatory, owes
from memory_bandit.workflows.merging import AUTHOR, differences, edits_in, merged

HOW_TO_UPDATE = (
    "To take up the agent's workflows, run `mbw resume THREAD --update`, "
    "or give the agent update_threads=True."
)

log = logging.getLogger(__name__)


def sync_schedule(update: UpdateBuilder, context: Context) -> None:
    if context.agent.update_threads:
        apply_agent_changes(update, context)
    elif not context.warned_of_changes:
        context.warned_of_changes = True
        own, authored = update.state["schedule"], _authored(update.state, context)
        if differing := _mandatory_differences(own, authored):
            thread = context.thread_name or context.thread_id
            log.warning(
                "The thread %r keeps its own schedule, which differs from the agent's in the "
                "mandatory %s. %s",
                *(thread, ", ".join(differing), HOW_TO_UPDATE),
            )


def apply_agent_changes(update: UpdateBuilder, context: Context) -> None:
    state, authored = update.state, _authored(update.state, context)
    digest = sha256(json.dumps(authored).encode()).hexdigest()[:16]
    if digest == state["authored"]:
        return
    own = state["schedule"]
    edits = edits_in(read_events(context.db, context.thread_id, state["ledger"]))
    schedule, moved = merged(own, authored, edits)
    running = filter(None, [*(frame["workflow_id"] for frame in state["stack"]), state["entering"]])
    for name in running:  # it ends as it began, and goes at the next update
        if name not in schedule["workflows"]:
            schedule["workflows"][name], digest = own["workflows"][name], ""
    schedule = _usable(schedule, authored, state, context)
    update.set(authored=digest)
    if schedule != own:
        update.set(schedule=schedule, declared=None)
    origins = {new: {"was": old} for old, new in moved.items()}
    for change in differences(own, schedule):
        update.add_event("schedule", **change, **origins.get(change["workflow"], {}), by=AUTHOR)


def replace_lost_entry(update: UpdateBuilder, context: Context) -> bool:
    """In place of an entry whose tool is gone, owe what is mandatory now."""
    obligation, toolbox = update.state["obligation"], context.agent.toolbox_of(update.state)
    if obligation is None or not is_lost(obligation["bandit"], toolbox):
        return False
    lost = obligation["bandit"]["tool_name"]
    if context.agent.update_threads:
        apply_agent_changes(update, context)
    *outer, frame = update.state["stack"]
    entries = update.state["schedule"]["workflows"][frame["workflow_id"]]["bandits"]
    if any(entry["tool_name"] == lost for entry in entries) and not context.agent.update_threads:
        raise InputError(f"This thread owes {lost}, which the agent no longer has. {HOW_TO_UPDATE}")
    record_given_up(update, obligation, "the agent no longer has this tool")
    to_come, met = {identity(one) for one in frame["remaining"]}, set(update.state["turn"]["met"])
    new = [
        entry
        for entry in filter(is_mandatory, entries)
        if identity(entry) not in to_come
        and met.isdisjoint(alternatives(entry["tool_name"]))
        and not (is_lost(entry, toolbox) or owes(entry, REPLY))
    ]
    update.set(
        stack=[*outer, {**frame, "remaining": [*new, *frame["remaining"]]}],
        history=without_failed_tries(update.state["history"]),
    )
    return True


def _authored(state: State, context: Context) -> Schedule:
    return context.agent.schedule(wording(state), state.get("options"))


def _usable(schedule: Schedule, authored: Schedule, state: State, context: Context) -> Schedule:
    """Drop the model's entries that could no longer be met, or could now get around a check."""
    toolbox = context.agent.toolbox_of(state)
    by_author = {identity(one) for w in authored["workflows"].values() for one in w["bandits"]}

    def stays(bandit: Bandit) -> bool:
        if identity(bandit) in by_author:
            return True
        if bandit["tool_name"] == "workflow_do" and (child := bandit["arg"]):
            return child in schedule["workflows"] and not closes_turn(child, schedule, toolbox)
        known = (toolbox.tools.get(name) for name in alternatives(bandit["tool_name"]))
        return not is_lost(bandit, toolbox) and not any(tool and tool.privileged for tool in known)

    workflows: dict[str, Workflow] = {
        name: {**workflow, "bandits": list(filter(stays, workflow["bandits"]))}
        for name, workflow in schedule["workflows"].items()
    }
    return {**schedule, "workflows": workflows}


def _mandatory_differences(own: Schedule, authored: Schedule) -> list[str]:
    names: list[str] = []
    for name, workflow in authored["workflows"].items():
        kept = own["workflows"].get(name)
        if kept is None and "d" not in workflow["pin"]:  # the model may have deleted it
            continue
        before, now = _mandatory(kept["bandits"] if kept else []), _mandatory(workflow["bandits"])
        changed = [one for one in before + now if (one in before) != (one in now)]
        names += [entry["tool_name"] for entry in changed or now * (before != now)]
    return list(dict.fromkeys(names))


def _mandatory(bandits: list[Bandit]) -> list[Bandit]:
    """List the mandatory entries, without the counts of `once` entries, which get used up."""
    entries: list[Bandit] = [{**one, "max_calls": None} for one in bandits if is_mandatory(one)]
    return [{**one, "times": 0} if one["exec_mode"] == "once" else one for one in entries]
