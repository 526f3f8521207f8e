import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage

from memory_bandit.errors import ModelError
from memory_bandit.testing import ScriptedModel, call, together
from tests.support.states import call_model, context, owing, state

ASKED = [{"kind": "instruction", "round": 1, "text": "Go.\n[owed] x"}]


def pay(amount: int) -> str:
    return "paid"


def asked(model, obligation=None, history=ASKED, **agent):
    ctx = context(model=model, **agent)
    before = state(ctx, obligation=obligation or owing(), history=history)
    return before | call_model(before, ctx)


def offered(obligation):
    model = ScriptedModel("text")
    asked(model, obligation)
    return model.seen[0]


def test_calls_are_queued_in_order_with_ids_of_their_own():
    twins = AIMessage("", tool_calls=[{"name": "subwork_done", "args": {}, "id": "same"}] * 2)
    after = asked(ScriptedModel(together(twins, call("subtool_do", subtool_name="/sys/show_plan"))))
    assert [c["name"] for c in after["calls"]] == ["subwork_done"] * 2 + ["/sys/show_plan"]
    assert len({c["id"] for c in after["calls"]}) == 3
    assert list(after["usage"].values()) == [1, 100, 10, 0, None]


def test_text_beside_a_call_does_not_end_the_turn():
    reply = call("subwork_done").model_copy(update={"content": "Let me see."})
    assert asked(ScriptedModel(reply), owing("reply"))["receipts"] == []


def test_the_declared_tools_do_not_depend_on_the_entry():
    kinds = ("default_tools", "read_tools", "null_tools")
    usual, reading, none = (offered(owing(tools_name=kind)).tools for kind in kinds)
    assert usual == reading == none and "memory_new" in none


def test_an_owed_subtool_is_declared_and_stays_so():
    after = asked(model := ScriptedModel("text"), owing("/sys/update_plan"))
    assert "sys__update_plan" in model.seen[0].tools and "/sys/update_plan" in after["declared"]


def test_the_forced_rung_declares_only_what_is_owed():
    seen = offered(owing("memory_new OR memory_delete", rung="forced"))
    assert (seen.tools, seen.tool_choice) == (["memory_new", "memory_delete"], "any")
    assert offered(owing("reply", rung="forced")).tools == []


def test_the_json_rung_turns_an_object_into_a_call():
    after = asked(ScriptedModel('```json\n{"thought": "yes"}\n```'), owing(rung="json"))
    assert [(c["name"], c["args"]) for c in after["calls"]] == [
        ("express_thought", {"thought": "yes"})
    ]


def test_empty_replies_are_counted_bounded_and_never_kept():
    after = asked(ScriptedModel(otherwise=""), owing(calls=10, max_calls=12))
    assert (after["obligation"]["calls"], after["history"]) == (12, ASKED)


def test_a_call_gets_its_tools_own_name_however_it_is_spelt():
    through = call("subtool_do", subtool_name="PAY", args_dict='{"amount": 1}')
    [resolved] = asked(ScriptedModel(through), tools=[pay])["calls"]
    assert (resolved["name"], resolved["args"]) == ("pay", {"amount": 1})


def test_an_overflow_asks_for_a_summary_or_fails_if_none_would_help():
    model = ScriptedModel(otherwise=ContextOverflowError("too long"))
    old = [{"kind": "user", "round": 0, "text": "hi " * 1000}]
    old += [{"kind": "model", "round": 0, "text": "hello", "message": {}}]
    assert asked(model, history=old + ASKED)["compaction"]["overflow"]
    with pytest.raises(ModelError, match="too long"):
        asked(model)


@pytest.mark.parametrize(("owed", "streamed"), [("memory_new", []), ("reply", ["Done."])])
def test_text_is_streamed_only_while_the_reply_is_owed(owed, streamed):
    ctx, shown = context(model=ScriptedModel("Done.")), []
    ctx.listeners.on_text = shown.append
    call_model(state(ctx, obligation=owing(owed), history=ASKED), ctx)
    assert shown == streamed


def test_a_request_that_is_sure_not_to_fit_is_not_sent():
    ctx = context(model=ScriptedModel(), settings={"context_window": 2000})
    history = [{"kind": "user", "round": 1, "text": "word " * 2000}]
    assert call_model(state(ctx, obligation=owing(), history=history), ctx)["compaction"][
        "overflow"
    ]


def test_text_beside_a_call_is_kept_for_the_answer_even_if_it_names_the_tool():
    reply = call("pay", amount=5).model_copy(update={"content": "I used `pay` for it."})
    after = asked(ScriptedModel(reply), owing("reply"), tools=[pay])
    assert after["obligation"]["text_with_calls"] == "I used `pay` for it."
