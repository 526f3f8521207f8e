import pytest

from memory_bandit import Task
from memory_bandit.graph.routers import after_enforce
from tests.support.states import context, enforce, frame, owing, receipt, state

CTX = context(task=Task(take_reply=lambda view, text: {"heard": text}))


def enforced(obligation, *receipts, **changes):
    before = state(CTX, obligation=obligation, receipts=list(receipts), **changes)
    return before | enforce(before, CTX)


def test_a_successful_call_of_any_alternative_meets_it():
    after = enforced(owing("memory_new OR memory_delete"), *[receipt("memory_delete")] * 2)
    assert (after["obligation"], after["obligations"]["met"]) == (None, 1)
    assert after["turn"]["met"] == ["memory_delete"]
    assert after_enforce(after) == "pop_workflow"


def test_a_failed_call_does_not_count_and_only_repeating_it_raises_the_pressure():
    failed = receipt("memory_new", ok=False)
    first = enforced(owing("memory_new"), failed)
    assert first["obligations"]["met"] == 0 and first["obligation"]["instruction_current"]
    effort = {**first["obligation"]["effort"], "fruitless": 2}  # as `call_model` counts
    again = enforced({**first["obligation"], "effort": effort}, failed)
    assert (again["obligation"]["rung"], after_enforce(again)) == ("reminder", "instruct")


def test_the_wrong_target_does_not_count():
    after = enforced(
        owing("memory_read", arg="memory:1"), receipt("memory_read", target="memory:2")
    )
    assert after["obligations"]["met"] == 0


def test_what_is_left_of_repeated_draws_is_asked_for_again():
    after = enforced(owing("memory_read", 3, calls=5), receipt("memory_read"))
    assert (after["obligation"]["met"], after["obligation"]["calls"]) == (1, 0)
    assert after_enforce(after) == "instruct"


def test_a_model_that_is_getting_on_is_left_to_work():
    after = enforced(owing("memory_new", calls=4), receipt("memory_read"))
    assert after["obligation"]["instruction_current"]


@pytest.mark.parametrize(("calls", "rung"), [(9, "reminder"), (10, "forced"), (11, "json")])
def test_the_pressure_rises_near_the_call_limit(calls, rung):
    after = enforced(owing("memory_new", calls=calls, max_calls=12), receipt("memory_read"))
    assert after["obligation"]["rung"] == rung


def test_an_early_answer_is_not_delivered():
    after = enforced(owing("memory_new"), receipt("reply", text="Done!"))
    assert (after["reply"], after["world"], after["obligation"]["rung"]) == (None, {}, "reminder")


def test_an_owed_answer_reaches_the_task_and_the_user():
    after = enforced(owing("reply"), receipt("reply", text="Hi."))
    assert after["reply"] == after["world"]["heard"] == after["messages"][0].text == "Hi."


def test_giving_up_on_an_optional_entry_moves_on():
    after = enforced(owing("memory_new", 2, rung="json"))
    assert (after["obligations"]["given_up"], after_enforce(after)) == (2, "pop_workflow")


def test_giving_up_on_a_mandatory_entry_misses_the_turn_or_ends_the_child():
    mandatory = owing("memory_new", rung="json", pin="write")
    assert "memory_new" in enforced(mandatory)["turn"]["missed"]
    after = enforced(mandatory, stack=[frame(), frame("workflow:1000", remaining=[{}])])
    assert (after["stack"][-1]["remaining"], after["turn"]["missed"]) == ([], None)


def test_a_started_child_has_not_met_its_obligation_yet():
    after = enforced(owing("workflow_do"), receipt("workflow_do"), entering="workflow:1000")
    assert (after["obligations"]["met"], after_enforce(after)) == (0, "push_workflow")


def test_a_frozen_entry_that_is_not_certain_is_not_mandatory():
    after = enforced(owing("memory_new", rung="json", pin="write", prob=0.5))
    assert (after["turn"]["missed"], after_enforce(after)) == (None, "pop_workflow")


def test_a_draw_met_on_the_last_rung_leaves_the_next_one_two_tries():
    after = enforced(owing("memory_read", 2, rung="json"), receipt("memory_read"))
    assert after["obligation"]["rung"] == "forced"
    assert enforced(after["obligation"])["obligations"]["given_up"] == 0


@pytest.mark.parametrize(("ok", "reply"), [(True, "Saved it.\n\nMore?"), (False, "More?")])
def test_text_beside_calls_opens_the_answer_unless_one_failed(ok, reply):
    waiting = enforced(
        owing("reply") | {"text_with_calls": "Saved it."}, receipt("memory_new", ok=ok)
    )
    assert waiting["reply"] is None
    assert enforced(waiting["obligation"], receipt("reply", text="More?"))["reply"] == reply
