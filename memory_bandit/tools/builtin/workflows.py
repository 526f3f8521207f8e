"""The tools with which the model makes, runs and deletes workflows."""

from typing import Annotated

from pydantic import Field

from memory_bandit.errors import Refusal
from memory_bandit.events import event
from memory_bandit.state import Workflow
from memory_bandit.tools.builtin.schedule_checks import check_child, check_target, model_bandit
from memory_bandit.tools.builtin.scheduling import described, named_workflow
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import Outcome, Workbench
from memory_bandit.workflows.editing import MAX_ENTRIES, create_workflow, delete_workflow
from memory_bandit.workflows.entries import EntrySpec

MAX_DEPTH = 8
# Depth alone does not bound workflows that each start others many times.
MAX_CHILDREN_PER_TURN = 100


@builtin("workflow_do", "tools.workflow_do")
def workflow_do(bench: Workbench, workflow_id: str) -> Outcome:
    state = bench.state
    child = named_workflow(bench, workflow_id)
    check_child(child, bench)
    if state["entering"]:
        raise Refusal("errors.second_workflow_do", workflow=state["entering"])
    if len(state["stack"]) >= MAX_DEPTH:
        raise Refusal("errors.too_deep", limit=MAX_DEPTH)
    if state["turn"]["children"] >= MAX_CHILDREN_PER_TURN:
        raise Refusal("errors.too_many_children", limit=MAX_CHILDREN_PER_TURN)
    title = state["schedule"]["workflows"][child]["title"]
    text = bench.say("tools.workflow_starts", workflow=child, title=title)
    return Outcome(text, target=child, changes={"entering": child})


@builtin("/sys/workflow_new", "tools.workflow_new")
def workflow_new(
    bench: Workbench,
    title: Annotated[str, Field(min_length=1, max_length=200)],
    bandits: Annotated[list[EntrySpec], Field(max_length=MAX_ENTRIES)],
    pin: str | None = None,
) -> Outcome:
    letters = set((pin or "").casefold().replace("none", ""))
    if not letters <= set("wd"):
        raise Refusal("errors.workflow_pin")
    entries = [model_bandit(spec, bench) for spec in bandits]
    for entry in entries:
        check_target(entry, bench)
    workflow = Workflow(title=title, pin="".join(sorted(letters, reverse=True)), bandits=entries)
    schedule, new_id = create_workflow(bench.state["schedule"], workflow)
    created = event("schedule", workflow=new_id, change="created", title=title)
    text = bench.say("tools.workflow_created", workflow=new_id)
    return Outcome(text, changes={"schedule": schedule, "events": [created]})


@builtin("/sys/workflow_delete", "tools.workflow_delete")
def workflow_delete(bench: Workbench, workflow_id: str) -> Outcome:
    state = bench.state
    doomed = named_workflow(bench, workflow_id)
    running = [*(frame["workflow_id"] for frame in state["stack"]), state["entering"] or ""]
    title = state["schedule"]["workflows"][doomed]["title"]
    deleted = event("schedule", workflow=doomed, change="deleted", title=title)
    schedule = delete_workflow(state["schedule"], doomed, running)
    text = bench.say("tools.workflow_deleted", workflow=doomed)
    return Outcome(text, changes={"schedule": schedule, "events": [deleted]})


@builtin("/sys/workflow_list", "tools.workflow_list")
def workflow_list(bench: Workbench) -> str:
    return bench.say("tools.workflows", workflows=bench.state["schedule"]["workflows"])


@builtin("/sys/workflow_show_current", "tools.workflow_show_current")
def workflow_show_current(bench: Workbench) -> str:
    frame, obligation = bench.state["stack"][-1], bench.state["obligation"]
    instructions = [e["text"] for e in bench.state["history"] if e["kind"] == "instruction"]
    return bench.say(
        "tools.current_workflow",
        frame=frame,
        obligation=obligation,
        bandit=obligation and described(obligation["bandit"]),
        instruction=" ".join(instructions[-1].split()) if instructions else "",
    )


WORKFLOW_TOOLS = (workflow_do, workflow_new, workflow_delete, workflow_list, workflow_show_current)
