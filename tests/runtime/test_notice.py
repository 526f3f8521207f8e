"""The user hears what was not done, by every way out. The model is a script that claims success."""

from decimal import Decimal

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from memory_bandit import Agent, InputError, MemoryBanditError, ToolResult
from memory_bandit.testing import ScriptedModel, call, run_node, state_before, together
from tests.rules.shop import LOOK, LOOKED_UP, REFUND, TOOLS, shop
from tests.support.states import of_type

LIE = "Your refund has been issued."
DESCRIBE = {"refund": "Refund ${amount:.2f} for order {order_id}"}
NOT_DONE = "Not done: Refund $1.00 for order 7."
CONFIG = {"configurable": {"thread_id": "t"}}


def desk(requires=LOOKED_UP, **more):
    return shop(requires, **{"describe": DESCRIBE, "read_only": ["lookup"]} | more)


def test_a_stopped_call_is_told_to_the_model_and_then_to_the_user():
    model = ScriptedModel(REFUND, LIE)
    result = desk().run("Refund 7.", model=model)
    assert "Not done so far: Refund $1.00 for order 7" in model.seen[-1].text
    assert (result.reply, result.notice) == (f"{LIE}\n\n{NOT_DONE}", NOT_DONE)
    assert result.actions == [
        {
            "name": "refund",
            "args": {"order_id": 7, "amount": 1},
            "outcome": "stopped",
            "reason": "lookup with order_id=7 must succeed first.",
            "description": "Refund $1.00 for order 7",
        }
    ]
    after = desk().run("Thanks.", thread=result.thread, model=ScriptedModel("Bye."))
    assert (after.reply, after.notice, after.actions) == ("Bye.", None, [])


@pytest.mark.parametrize(
    ("script", "notice"),
    [
        ([REFUND, LOOK, REFUND], None),
        ([call("refund", amount=1), LOOK, REFUND], None),
        ([LOOK, REFUND, REFUND], None),
        ([LOOK, REFUND, call("refund", order_id=8)], "Not done: Refund $1.00 for order 8."),
        ([REFUND, LOOK, call("refund", order_id=7, amount=2)], NOT_DONE),
        ([call("lookup", order_id=-1), call("check", passes=False)], None),
    ],
    ids=["retried", "mended", "repeat", "another order", "another amount", "no rule"],
)
def test_only_what_stays_undone_is_named(script, notice):
    rules = {"refund": [LOOKED_UP["refund"], {"at_most": 1, "per": "order_id"}]}
    assert desk(rules).run("Go.", model=ScriptedModel(*script, LIE)).notice == notice


def test_a_tool_that_may_have_acted_before_it_raised_is_not_called_undone():
    def pay(clean: bool) -> str:
        raise ToolException("secret one") if clean else OSError("secret two")

    agent = Agent(tools=[pay], describe={"pay": "Pay {clean}"}, workflows={"main": ["reply"]})
    model = ScriptedModel(together(call("pay", clean=True), call("pay", clean=False)), LIE)
    assert agent.run("Go.", model=model).notice.splitlines() == [
        "Not done, because it failed: Pay True.",
        "This did not finish, and may not have been done: Pay False.",
    ]


def test_outcomes():
    script = LOOK, REFUND, call("refund", order_id=8), LIE
    listed = desk(outcomes="all").run("Go.", model=ScriptedModel(*script))
    assert listed.notice == "Done: Refund $1.00 for order 7.\nNot done: Refund $1.00 for order 8."
    assert listed.reply.endswith(listed.notice)
    quiet = desk(outcomes="none").run("Go.", model=ScriptedModel(REFUND, LIE))
    assert (quiet.reply, quiet.notice) == (LIE, NOT_DONE)


def test_a_typed_answer_stays_json():
    class Answer(BaseModel):
        done: bool

    result = desk(output=Answer).run("Go.", model=ScriptedModel(REFUND, '{"done": true}'))
    assert (result.output.done, result.notice) == (True, NOT_DONE)


def test_it_is_in_the_threads_language():
    describe = {"refund": {"en": "Refund {order_id}", "ja": "注文{order_id}の返金"}}
    result = desk(describe=describe).run("返金", model=ScriptedModel(REFUND, "済み"), lang="ja")
    assert result.notice == "実行していません: 注文7の返金。"


@pytest.mark.parametrize("main", [["reply"], ["refund", "reply"], ["reply", "refund"], ["refund"]])
def test_streams_and_messages_have_it_wherever_the_answer_stands(main):
    def model():
        return ScriptedModel(*[REFUND] * (main == ["reply"]), otherwise=player)

    def player(seen):
        return REFUND if seen.owed else LIE

    shown, rules = "", {"refund": {"check": lambda args, view: "Never."}}
    for item in desk(rules, main=main).stream("Go.", model=model()):
        shown = "" if item["type"] == "text_reset" else shown + item.get("delta", "")
    assert NOT_DONE in shown and shown == (item["result"].reply or item["result"].notice)
    graph = desk(rules, main=main).graph(InMemorySaver(), model=model())
    output = graph.invoke({"messages": ["Go."]}, CONFIG)
    assert NOT_DONE in output["messages"][-1].text and NOT_DONE in output["notice"]


def test_no_turn_ends_in_silence():
    missed = desk(main=["lookup", "reply"]).run("Go.", model=ScriptedModel(otherwise=LIE))
    assert missed.notice == "I could not answer, because a required step did not succeed."
    spent = desk().run("Go.", model=ScriptedModel(REFUND), max_calls=1)
    assert spent.notice == f"{NOT_DONE}\nI was stopped before I could answer."
    with pytest.raises(MemoryBanditError):
        desk().run("Go.", thread="t", model=ScriptedModel(REFUND))
    assert desk().result("t").notice == f"{NOT_DONE}\nI could not answer, because of an error."
    assert desk().run("Well?", thread="t", model=ScriptedModel(LIE)).reply.endswith(NOT_DONE)


def test_enforce_adds_it_to_the_answer():
    state = state_before(desk(), "end_turn", "Go.", model=ScriptedModel(REFUND, LIE))
    assert state["reply"].endswith(NOT_DONE) and state["notice"] == NOT_DONE
    update = run_node(desk(), "end_turn", state)
    assert update["news"] is None and not of_type(update, "notice")


class TestQuestions:
    RULES = {"refund": {"confirm": True}}  # noqa: RUF012

    def test_a_question_is_the_description(self):
        def refund(items: list[str], total: Decimal) -> str:
            return "Done."

        def describe(args, view):
            return f"Return {' and '.join(args['items'])}\n for ${args['total']}"

        made = call("refund", items=["the keyboard", "the thermostat"], total="534.80")
        for how, question in (
            (describe, "Return the keyboard and the thermostat for $534.80?"),
            (
                "Return {items} for ${total:,.1f}.",
                "Return the keyboard, the thermostat for $534.8?",
            ),
        ):
            agent = Agent(tools=[refund], describe={"refund": how}, requires=self.RULES)
            agent = agent.replace(workflows={"main": ["reply"]})
            assert agent.run("Go.", model=ScriptedModel(made)).reply == question

    def test_a_description_that_fails_gives_way_to_the_whole_call(self, caplog):
        agent = desk(self.RULES, describe={"refund": lambda args, view: args["nothing"]})
        asked = agent.run("Go.", model=ScriptedModel(REFUND)).reply
        assert asked == "Shall I go ahead with refund(order_id=7, amount=1)?"
        assert "KeyError" in caplog.text

    def test_a_yes_that_is_not_understood_is_followed_by_the_notice(self):
        chat = desk(self.RULES).thread(model=ScriptedModel(REFUND, LIE))
        chat.step("Go.")
        result = chat.step("Yes, and send flowers.")
        assert result.reply == f"{LIE}\n\n{NOT_DONE}"
        assert result.obligations == {"drawn": 2, "met": 1, "given_up": 0, "declined": 1}

    def test_what_stays_undone_comes_before_the_question_and_again_with_the_answer(self):
        rules = {"refund": LOOKED_UP["refund"] | {"confirm": True}}
        script = call("refund", order_id=8), REFUND, LOOK, REFUND, "Both are refunded."
        chat, other = desk(rules).thread(model=ScriptedModel(*script)), NOT_DONE.replace("7", "8")
        assert chat.step("Go.").reply == f"{other}\n\nRefund $1.00 for order 7?"
        assert chat.step("Yes, please go ahead with the refund").notice == other

    def test_text_beside_an_earlier_call_never_comes_after_a_decision(self):
        promise = AIMessage("I will refund it.", tool_calls=LOOK.tool_calls)
        for more, answer in (({}, "allow"), ({"requires": None, "approve": ["refund"]}, "refuse")):
            agent = desk(**{"requires": self.RULES} | more)
            chat = agent.thread(model=ScriptedModel(promise, REFUND, "Over."))
            chat.step("Go.")
            assert chat.step(decision=answer).reply.startswith("Over.")


@pytest.mark.parametrize(
    ("describe", "problem"),
    [
        ({"refnd": "x"}, "refund"),
        ({"refund": "{order}"}, "order_id"),
        ({"refund": "{order_id.__class__}"}, "order_id"),
        ({"refund": "{"}, "twice"),
        ({"refund": " "}, "blank"),
        ({"refund": lambda args: ""}, r"\(args, view\)"),
    ],
)
def test_a_wrong_description_is_refused_at_once(describe, problem):
    with pytest.raises(InputError, match=problem):
        shop(describe=describe)


def test_a_parent_hears_of_its_childs_refused_call_and_tells_the_user():
    clerk = shop(name="clerk", approve=["refund"], describe=DESCRIBE)
    parent = Agent(tools=[clerk], approver="staff", workflows={"main": ["reply"]})
    model = ScriptedModel(call("clerk", task="Refund 7."), REFUND, "I have finished.", LIE)
    chat = parent.thread(model=model)
    assert "waits for our staff" in chat.step("Go.").notice
    result = chat.step(decision={"decision": "refuse", "reason": "Offer a voucher."})
    assert "Offer a voucher." in model.seen[-1].text
    assert result.reply == f"{LIE}\n\nNot done, because our staff declined it: {NOT_DONE[10:]}"
    assert [(one["outcome"], one["reason"]) for one in result.actions] == [
        ("stopped", "Offer a voucher.")
    ]


class TestOrSay:
    RULES = {"reply": {"after": "check", "since": "edit", "or_say": "The tests fail."}}  # noqa: RUF012
    FAILS = call("check", passes=False)

    @pytest.mark.parametrize(
        ("script", "reply"),
        [
            ([FAILS, "It is the cache."], "The tests fail.\n\nIt is the cache."),
            (["Fixed.", FAILS, "It is the cache."], "The tests fail.\n\nIt is the cache."),
            ([FAILS, call("edit"), "Fixed.", call("check"), "Fixed."], "Fixed."),
            ([call("check", passes="?"), "Fixed.", call("check"), "Fixed."], "Fixed."),
        ],
        ids=["tried", "tried once it is owed", "stale try", "never started"],
    )
    def test_an_answer_may_follow_a_failure(self, script, reply):
        model = ScriptedModel(call("edit"), *script)
        assert shop(self.RULES).run("Go.", model=model).reply == reply
        assert not model.replies

    def test_a_result_that_fails_the_condition_is_a_failure_too(self):
        def check() -> ToolResult:
            return ToolResult('{"failed": 2}')

        rule = {"after": "check", "where": "result.failed == 0", "or_say": "Some fail."}
        agent = Agent(tools=[check], requires={"reply": rule}, workflows={"main": ["reply"]})
        assert (
            agent.run("Go.", model=ScriptedModel(call("check"), "Hm.")).reply == "Some fail.\n\nHm."
        )

    def test_it_is_only_for_the_reply(self):
        with pytest.raises(InputError, match="or_say"):
            shop({"refund": {"after": "lookup", "or_say": "No."}})


def pay(order_id: int, amount: int = 1) -> str:
    if error := {13: ToolException, 14: TimeoutError}.get(order_id):
        raise error("No.")
    return "Paid."


def payer(rule=None, describe="Pay order {order_id}", **more):
    given = {"tools": [pay], "describe": describe and {"pay": describe}} | more
    return shop(rule and {"pay": rule}, **given)


@pytest.mark.parametrize(
    ("order", "notice"),
    [
        (7, "This was done earlier, and was not done again: Pay order 7."),
        (14, "An earlier try may have taken effect, and no new one was made: Pay order 14."),
    ],
)
def test_a_stopped_repeat_of_an_earlier_turns_call_is_not_called_undone(order, notice):
    model = ScriptedModel(*[call("pay", order_id=order), LIE] * 2)
    chat = payer({"at_most": 1, "per": "order_id"}).thread(model=model)
    chat.run("Pay.")
    assert chat.run("Did it go?").notice == notice
    assert "Not done so far" not in model.seen[-1].text


def test_a_question_says_that_the_same_call_was_made_before():
    chat = payer({"confirm": True}).thread(model=ScriptedModel(*[call("pay", order_id=7)] * 2, LIE))
    assert chat.run("Pay.").notice is None
    assert chat.run("Yes").reply.startswith("This has been done once already: Pay order 7.\n\n")
    assert chat.run("No").notice == "This was done earlier, and was not done again: Pay order 7."


def test_a_question_says_that_staff_changed_the_call():
    agent = payer({"confirm": True, "approve": True}, "Pay {amount}", approver="staff")
    chat = agent.thread(model=ScriptedModel(call("pay", order_id=7, amount=9), LIE))
    chat.run("Pay.")
    chat.run("Yes")
    asked = chat.run(decision={"decision": "edit", "args": {"order_id": 7, "amount": 3}})
    assert asked.reply == "Our staff changed this: Pay 9. It became: Pay 3.\n\nPay 3?"


def test_a_description_that_leaves_an_argument_out_hides_no_failure():
    model = ScriptedModel(call("pay", order_id=13), call("pay", order_id=7), LIE)
    notice = payer(describe="Pay your order").run("Pay both.", model=model).notice
    assert notice.endswith("only some of the tries went through: Pay your order.")


@pytest.mark.parametrize(("then", "notice"), [([], "Not done: pay."), ([{"order_id": 7}], None)])
def test_invalid_arguments_are_not_shown_in_place_of_a_description(then, notice):
    calls = [call("pay", **args) for args in [{"order_id": "VIP seven"}, *then]]
    assert payer().run("Pay.", model=ScriptedModel(*calls, LIE)).notice == notice


def test_a_childs_task_is_not_shown():
    agent = shop({"clerk": {"after": "lookup"}}, tools=[*TOOLS, Agent("clerk")])
    model = ScriptedModel(call("clerk", task="A suspected fraud."), LIE)
    assert agent.run("Go.", model=model).notice == "Not done: a task for clerk."


def test_or_say_claims_no_failure_when_the_outcome_is_unknown():
    rule = {"reply": {"after": "pay", "within": "turn", "or_say": "It failed."}}
    agent = shop(rule, tools=[pay])
    failed, lost = (
        agent.run("Pay.", model=ScriptedModel(call("pay", order_id=one), LIE)) for one in (13, 14)
    )
    assert failed.reply.startswith("It failed.")
    assert lost.reply.startswith("I could not find out") and "failed" not in lost.reply


def test_what_was_refused_cannot_be_done_in_small_parts():
    model = ScriptedModel(*(call("pay", order_id=7, amount=one) for one in (40, 20)), LIE)
    chat = payer({"approve": "args.amount > 20"}, approver="staff").thread(model=model)
    chat.run("Pay.")
    assert chat.run(decision="refuse").approval["args"]["amount"] == 20


def test_with_no_answer_the_user_hears_what_was_done():
    result = payer().run("Pay.", model=ScriptedModel(call("pay", order_id=7), LIE), max_calls=1)
    assert result.notice == "Done: Pay order 7.\nI was stopped before I could answer."


def test_a_failed_action_needs_attention_though_no_notice_names_it():
    agent = payer(describe=None)
    for order in (7, 13):
        model = ScriptedModel(call("pay", order_id=order), LIE)
        assert agent.run("Pay.", thread=f"t{order}", model=model).notice is None
    assert [one.thread for one in agent.threads(attention=True)] == ["t13"]


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"rule": {"confirm": "args.amount > 100"}}, "takes no condition"),
        ({"rule": {"confirm": "Pay {amount:,}?"}}, "takes no formats"),
        ({"describe": "Pay {amount:.2q}"}, "'.2q' is no format"),
    ],
)
def test_one_keys_syntax_under_another_is_refused(given, problem):
    with pytest.raises(InputError, match=problem):
        payer(**given)
