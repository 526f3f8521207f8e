from memory_bandit import Briefing, Progress, Task
from memory_bandit.graph.routers import after_end_turn
from memory_bandit.nodes.end_turn import end_turn
from tests.support.states import context, state


def ended(status, turn=None, counts=True, **settings):
    task = Task(
        brief=lambda view: Briefing(counts=counts),
        end_turn=lambda view: {"met": view.met},
        progress=lambda world: Progress(status, score=7),
    )
    ctx = context(task=task, settings=settings)
    before = state(ctx, turn=turn, stack=[])
    ctx.budget.note_start(before)
    return before | end_turn(before, ctx)


def test_the_task_gives_the_world_and_the_score():
    after = ended("running", {"met": ["accept"]})
    assert (after["world"], after["score"], after["turns"]) == ({"met": ["accept"]}, 7, 1)
    assert after_end_turn(after) == "begin_turn"
    assert after_end_turn(ended("done")) == "__end__"


def test_three_missed_turns_in_a_row_stop_the_run():
    assert ended("running", {"missed": "x", "missed_in_a_row": 1})["status"] == "running"
    assert ended("running", {"missed_in_a_row": 2})["turn"]["missed_in_a_row"] == 0
    after = ended("running", {"missed": "x", "missed_in_a_row": 2})
    assert (after["status"], after["turn"]["missed_in_a_row"]) == ("stopped", 0)


def test_an_unanswered_user_is_told_why_and_the_message_is_kept():
    after = ended("waiting", {"missed": "lookup_order", "message": "Where is it?"})
    assert (after["status"], after["turn"]["message"]) == ("stopped", "Where is it?")
    assert "lookup_order" in after["reason"]


def test_the_turn_budget_stops_turns_but_not_a_closing_exchange():
    assert "`max_turns`" in ended("running", max_turns=1)["reason"]
    assert ended("running", counts=False, max_turns=1)["status"] == "running"


def test_endless_asides_are_stopped():
    assert ended("running", {"counts": False, "asides_in_a_row": 99})["status"] == "stopped"
