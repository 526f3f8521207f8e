import pytest

from memory_bandit.graph.routers import after_sample_bandit
from memory_bandit.nodes.sample_bandit import sample_bandit
from tests.support.states import bandit, context, frame, of_type, owing, state

CTX = context()


def sampled(*bandits, **changes):
    before = state(CTX, stack=[frame(remaining=list(bandits))], **changes)
    return before | sample_bandit(before, CTX)


def test_it_stops_at_the_first_hit_and_records_every_draw():
    after = sampled(bandit("memory_new", prob=0.0), bandit(times=3), bandit("reply"))
    assert [event["hits"] for event in of_type(after, "draw")] == [0, 3]
    assert after["obligation"]["drawn"] == after["obligations"]["drawn"] == 3
    assert after["stack"][-1]["remaining"] == [bandit("reply")]
    assert after_sample_bandit(after) == "instruct"


def test_with_nothing_drawn_the_workflow_ends():
    assert after_sample_bandit(sampled(bandit(times=0))) == "pop_workflow"


def test_a_fixed_argument_needs_no_model():
    after = sampled(bandit("subtool_show", arg="/sys"))
    assert after["calls"][0]["args"] == {"subtool_name": "/sys"}
    assert after_sample_bandit(after) == "run_tool"


def test_a_fixed_argument_that_is_still_owed_runs_again_without_a_draw():
    after = sampled(bandit(), obligation=owing("subtool_show", 2, arg="/sys"))
    assert after["calls"]
    assert after["counters"]["draws"] == 0


@pytest.mark.parametrize("gone", [bandit("workflow_do", arg="workflow:1234"), bandit("removed")])
def test_a_missing_target_is_skipped_and_recorded(gone):
    after = sampled(gone)
    assert of_type(after, "draw")[0]["skipped"]
    assert (after["obligation"], after["obligations"]["drawn"]) == (None, 0)


def test_a_mandatory_tool_that_is_gone_is_not_skipped():
    assert sampled(bandit("removed", pin="write"))["obligation"]


def test_every_draw_advances_the_counter_so_that_twins_are_drawn_apart():
    twins = [bandit("workflow_do", arg="workflow:gone", prob=0.5)] * 30  # skipped, so all are drawn
    after = sampled(*twins, counters={"draws": 5, "tool_calls": 0})
    assert after["counters"]["draws"] == 35
    assert {event["hits"] for event in of_type(after, "draw")} == {0, 1}
