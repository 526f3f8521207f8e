import pytest

from memory_bandit import InputError, load_agent
from memory_bandit.prompts import Wording
from memory_bandit.testing import ScriptedModel, call
from tests.rules.shop import shop, stopped
from tests.support.processes import mbw


@pytest.mark.parametrize(
    ("requires", "said"),
    [
        ({"refnd": {"after": "lookup"}}, "nearest is 'refund'"),
        ({"refund": {"after": "edit OR lokup"}}, "nearest is 'lookup'"),
        ({"refund": {"afterr": "lookup"}}, "nearest is 'after'"),
        ({"refund": {"after": "lookup", "same": "order"}}, "nearest is 'order_id'"),
        ({"refund": {"after": "lookup", "same": "amount"}}, "lookup has no argument 'amount'"),
        ({"refund": {"after": "lookup", "within": "day"}}, "'thread', 'turn' or 'bank'"),
        ({"refund": {"since": "edit"}}, "give `after`"),
        ({"refund": {}}, "needs `after` or .* or `check`"),
        ({"refund": "lookup"}, "must be a mapping"),
        ({"refund": {"check": lambda args: None}}, r"function of \(args, view\)"),
        ({"refund": {"after": "reply"}}, "must name a tool"),
        ({"subtool_do": {"after": "lookup"}}, "own path"),
        ({"refund": [{"after": "lookup"}] * 51}, "at most 50"),
        ({"edit": {"after": "edit"}}, "edit after edit"),
        ({"edit": {"after": "check"}, "check": {"after": "edit"}}, "check after edit after check"),
        (
            {
                "edit": {"after": "check", "since": "refund"},
                "check": {"after": "edit", "since": "refund"},
            },
            "once refund has run",
        ),
    ],
)
def test_a_mistake_is_named_when_the_agent_is_made(requires, said):
    with pytest.raises(InputError, match=said):
        shop(requires)


@pytest.mark.parametrize(
    "requires",
    [
        {"edit": {"after": "check OR lookup"}, "check": {"after": "edit"}},
        {"edit": {"after": "check", "since": "edit"}, "check": {"after": "edit"}},
    ],
)
def test_a_circle_with_a_way_in_is_allowed(requires):
    agent = shop(requires)
    model = ScriptedModel(call("lookup", order_id=1), call("edit"), call("check"), "Done.")
    assert agent.run("Go.", thread="t", model=model).reply and stopped(agent) == []


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"tool_name": "lookup", "args": {}}, "order_id is missing"),
        ({"tool_name": "lookup", "args": {"order_id": "x"}}, "order_id is not allowed"),
        ({"tool_name": "edit", "args": {"txt": "{message}"}}, "closest is text"),
        ({"tool_name": "edit OR check", "args": {}}, "one tool"),
        ({"tool_name": "edit", "when": lambda: True}, r"function of \(view\)"),
    ],
)
def test_a_mistake_in_args_or_when_is_named(entry, said):
    with pytest.raises(InputError, match=said):
        shop(main=[entry, "reply"])


def test_a_file_names_functions_keeps_the_case_of_arguments_and_gives_the_line(tmp_path):
    (tmp_path / "policy12.py").write_text(
        "from pydantic import BaseModel\n"
        "class Answer(BaseModel):\n    ok: bool\n"
        "def find(ID: str, when: str = ''): return 'x'\n"
        "def pay(orderId: str): return 'x'\n"
        "def small(args, view):\n    'Small sums only.'\n"
        "def always(view): return True\n"
    )
    path = tmp_path / "agent.yaml"
    path.write_text(
        "tools: [policy12.py:find, policy12.py:pay]\noutput: policy12.py:Answer\n"
        "Requires:\n  pay: {After: find, Same: {orderId: ID}, Check: policy12.py:small}\n"
        "workflows:\n  main:\n"
        "    - {tool_name: find, When: policy12.py:always, Args: {ID: '{message}', when: now}}\n"
        "    - reply\n"
    )
    model = ScriptedModel(call("pay", orderId="A7"), '{"ok": true}')
    assert load_agent(path).run("A7", thread="t", model=model).output.ok
    assert stopped(load_agent(path)) == []
    shown = mbw("check", path).stdout
    assert "rule: pay: Small sums only." in shown and "mandatory, when always" in shown
    path.write_text(path.read_text().replace("After: find", "After: fnd"))
    with pytest.raises(InputError, match=r"agent.yaml:4: .*nearest is 'find'"):
        load_agent(path)


@pytest.mark.parametrize(("written", "prob"), [("40%", 0.4), ("7 %", 0.07), ("100%", 1)])
def test_odds_may_be_a_percentage(written, prob):
    schedule = shop(main=[{"tool_name": "edit", "prob": written}])._definition.schedule(
        Wording("en")
    )
    assert schedule["workflows"]["workflow:main"]["bandits"][0]["prob"] == prob
