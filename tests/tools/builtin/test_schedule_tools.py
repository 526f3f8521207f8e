import pytest

from memory_bandit import View
from memory_bandit.runtime.new_thread import write_starting_notes
from memory_bandit.tools.calling import resolve_call
from tests.support.states import context, frame, owing, pending, run_tool, state


def move(view: View, steps: int = 1) -> str:
    """Walk on."""
    return "moved"


class Desk:
    """Runs calls one after another on one state."""

    def __init__(self, db):
        main = [{"tool_name": "memory_read", "arg": 9998, "prob": 0.1}, "/game/deep/move"]
        self.context = context(
            db=db,
            subtools={"/game/deep": {"description": "A game: fun.", "tools": [move]}},
            privileged=["/game/deep/move"],
            workflows={"main": main},
        )
        self.state = state(self.context, obligation=owing())
        self.state["notes"] = write_starting_notes(self.state, self.context)

    def __call__(self, name, /, ok=True, **args):
        name, args = resolve_call(self.context.agent.toolbox, name, args)
        self.state |= run_tool(self.state | {"calls": [pending(name, **args)]}, self.context)
        text = self.state["history"][-1]["text"]
        assert self.state["receipts"][-1]["ok"] == ok, text
        return text

    def entries(self, *fields, workflow="workflow:main"):
        bandits = self.state["schedule"]["workflows"][workflow]["bandits"]
        return [tuple(bandit[field] for field in fields) for bandit in bandits]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "a.db")


def test_a_new_entry_runs_first_and_a_persistent_one_is_pinned(desk):
    desk("bandit_schedule", tool_name="memory_new or sys__update_plan", prob=0.5)
    desk("bandit_schedule", tool_name="subwork_done", exec_mode="once", times=2)
    desk("bandit_schedule_subtool_show", subtool_name="sys/")
    desk("bandit_schedule_workflow", workflow_id_to_schedule=1000, prob=0.2, workflow_id="main")
    assert desk.entries("tool_name", "arg", "pin", "tools_name")[:4] == [
        ("workflow_do", "workflow:1000", "stack", "default_tools"),
        ("subtool_show", "/sys", None, "read_tools"),
        ("subwork_done", None, None, "default_tools"),
        ("memory_new OR /sys/update_plan", None, "stack", "default_tools"),
    ]


def test_an_existing_entry_keeps_its_other_fields_and_zero_removes_it(desk):
    desk("bandit_schedule_memory_read", memory_id="[memory:9998]", times=3)
    assert desk.entries("prob", "times") == [(0.1, 3), (1, 1)]
    desk("bandit_schedule_memory_read", memory_id=9998, prob=0)
    assert len(desk.entries("prob")) == 1
    assert "no such entry" in desk("bandit_schedule_memory_read", False, memory_id=9998, times=0)


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ({"tool_name": "memory_new", "prob": 7}, "prob?: number 0..1"),
        ({"tool_name": "memory_new", "prob": float("nan")}, "prob"),
        ({"tool_name": "memory_new", "times": 101}, "0..100"),
        ({"tool_name": "memory_new", "exec_mode": "twice"}, '"persistent"|"once"'),
        ({"tool_name": "memory_new OR memory_nwe"}, "memory_new("),
        ({"tool_name": "Reply"}, "closes a turn"),
        ({"tool_name": "/game/deep/move"}, "closes a turn"),
        ({"tool_name": "memory_new OR game__deep__move"}, "closes a turn"),
        ({"tool_name": "MOVE"}, "closes a turn"),
        ({"tool_name": "subtool_do"}, "own path"),
        ({"tool_name": "memory_new", "workflow_id": "1000"}, "pin w"),
    ],
)
def test_refused_entries_change_nothing(desk, args, reason):
    before = desk.state["schedule"]
    assert reason in desk("bandit_schedule", False, **args)
    assert desk.state["schedule"] == before


def test_unknown_targets_are_refused(desk):
    assert "no note" in desk("bandit_schedule_memory_read", False, memory_id="memory:5555")
    assert '"/sys"' in desk("bandit_schedule_subtool_show", False, subtool_name="/syz")
    assert "workflow:1000" in desk("bandit_schedule_workflow", False, workflow_id_to_schedule="7")
    assert "as a child" in desk(
        "bandit_schedule_workflow", False, workflow_id_to_schedule="current"
    )


def test_a_workflow_is_made_listed_and_deleted_and_its_id_not_reused(desk):
    bandits = '[{"tool_name": "memory_read", "arg": "9997"}, {"tool_name": "memory_new"}]'
    assert "workflow:1001" in desk("workflow_new", title="Study", bandits=bandits)
    made = desk.entries("arg", "pin", workflow="workflow:1001")
    assert made == [("memory:9997", None), (None, None)]
    assert "workflow:1001: Study" in desk("workflow_list")
    assert "memory:9997" in desk("bandit_list", workflow_id="1001")
    desk("workflow_delete", workflow_id="1001")
    assert "workflow:1002" in desk("workflow_new", title="Again", bandits=[], pin="d")
    assert "pin d" in desk("workflow_delete", False, workflow_id="1002")


def test_a_new_workflow_cannot_hold_what_the_model_may_not_schedule(desk):
    desk("workflow_new", False, title="t", bandits=[], pin="e")
    desk("workflow_new", False, title="t", bandits=[{"tool_name": "/game/deep/move"}])
    desk("workflow_new", False, title="t", bandits=[{"tool_name": "memory_new", "arg": "x"}])
    assert len(desk.state["schedule"]["workflows"]) == 2


def test_a_running_or_starting_workflow_cannot_be_deleted(desk):
    desk("workflow_new", title="t", bandits=[])
    desk("workflow_do", workflow_id="1001")
    assert "is starting" in desk("workflow_do", False, workflow_id="1000")
    assert "running" in desk("workflow_delete", False, workflow_id="1001")
    desk.state |= {"entering": None, "stack": [frame(), frame("workflow:1001")]}
    assert "running" in desk("workflow_delete", False, workflow_id="current")


def test_the_current_workflow_and_statistics_are_shown(desk):
    desk.state["obligation"] = owing("memory_read", 3) | {"met": 1}
    assert "1 of 3" in desk("workflow_show_current")
    assert "access" in desk("bandit_statistics")


def test_pages_lead_from_the_root_to_a_manual(desk):
    assert "- /game\n" in desk("subtool_show", subtool_name="/") + "\n"
    assert "/game/deep: A game: fun." in desk("subtool_show", subtool_name="/game")
    page = desk("subtool_show", subtool_name="/game/deep/SKILL.md")
    assert page.startswith('---\nname: deep\ndescription: "A game: fun."\n---')
    assert "/game/deep/move(steps: integer = 1)\nWalk on.\nExample: subtool_do(" in page
    assert "may not use it now" in desk("subtool_show", subtool_name="/game/deep/move")


@pytest.mark.parametrize("part", ["core", "plan", "scratchpad"])
def test_the_pad_is_written_and_shown(desk, part):
    desk(f"update_{part}", **{f"new_{part}": "remember me"})
    assert desk(f"show_{part}") == desk.state["pad"][part] == "remember me"


def test_a_write_in_a_reading_step_is_told_why_it_was_not_run(desk):
    desk.state["obligation"] = owing("memory_read", tools_name="read_tools")
    assert "for reading only" in desk("memory_new", False, title="a", text="b")
