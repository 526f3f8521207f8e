"""Threads of every released format, paused at each node and at an approval, go on."""

import shutil
from pathlib import Path

import pytest

from memory_bandit.testing import ScriptedModel
from tests.fixtures.make_paused import (
    ANSWER,
    NOT_REFUNDED,
    PAUSES,
    QUESTION,
    REFUNDED,
    clerk,
    confirming_shop,
    shop,
    threads_of,
)

FIXTURES = Path(__file__).parent.parent / "fixtures"
FORMATS = (1, 2, 3, 4, 5, 6, 7)
SLOW = (2, 3, 4, 5, 6)  # their steps are also among those of format 1
PAUSED = [
    pytest.param(format_, name, marks=[pytest.mark.slow] * (format_ in SLOW))
    for format_ in FORMATS
    for name in threads_of(format_)
]
DECLINED = "\n\nNot done, because it was declined: refund(order_id=7, amount=2400)."
REFUSED = "run_tool-refused"
IN_AN_ACTION, CHECKED = ("run_tool-lookup", "run_tool-allowed"), "check_rules-allowed"
NOT_REFUSED = [one for one in PAUSED if REFUSED not in one.values]


class Old:
    """A thread in a copy of its fixture."""

    def __init__(self, format_, name, folder, guarded=True):
        self.name, self.refunds = name, []  # those that run from here on
        self.db = shutil.copy(FIXTURES / f"paused_{format_}.db", folder)
        self.agent = shop(format_, self.refunds, guarded=guarded)
        self.before = self.ledger()

    def ledger(self):
        return self.agent.ledger(self.name, db=self.db)

    def run(self, message=None, **choices):
        model = ScriptedModel(
            otherwise=lambda seen: clerk(seen.messages, seen.owed, seen.wants_summary)
        )
        result = self.agent.run(message, thread=self.name, model=model, db=self.db, **choices)
        assert self.ledger()[: len(self.before)] == self.before
        return result

    def refund_story(self):
        """The decisions, and the refunds that succeeded, over the thread's life."""
        return [
            event["decision"] if event["type"] == "approval" else "ran"
            for event in self.ledger()
            if event["type"] == "approval"
            or (event["type"] == "tool" and event["name"] == "refund" and event["ok"])
        ]


def outcome(result):
    return result.status, result.approval, result.reply


def refunds_left(name):
    return [] if PAUSES[name].refunded else [(7, 2400)]


@pytest.mark.parametrize(("format_", "name"), NOT_REFUSED)
def test_it_goes_on_and_refunds_once_after_one_approval(format_, name, tmp_path):
    old = Old(format_, name, tmp_path)
    result = old.run()
    if not PAUSES[name].decided:
        assert result.approval["args"] == {"order_id": 7, "amount": 2400} and not old.refunds
        result = old.run(decision="allow")
    assert outcome(result) == ("waiting", None, REFUNDED)
    assert old.refunds == refunds_left(name)
    assert old.refund_story() == ["allow", "ran"]


@pytest.mark.parametrize(("format_", "name"), PAUSED)
def test_a_new_message_is_answered_and_refunds_nothing(format_, name, tmp_path):
    old = Old(format_, name, tmp_path)
    result = old.run(QUESTION)
    assert outcome(result) == ("waiting", None, "\n\n".join(filter(None, [ANSWER, result.notice])))
    assert not old.refunds
    # From format 4, a call that has begun is on record, so a pause before it leaves no doubt.
    assert ("not known" in (result.notice or "")) == (
        format_ < 4 and name in (*IN_AN_ACTION, CHECKED)
    )


@pytest.mark.parametrize(("format_", "name"), NOT_REFUSED)
def test_it_goes_on_when_the_agent_has_lost_its_guards(format_, name, tmp_path):
    old = Old(format_, name, tmp_path, guarded=False)
    if (result := old.run()).approval:
        result = old.run(decision="allow")
    assert outcome(result) == ("waiting", None, REFUNDED)
    assert old.refunds == refunds_left(name)


@pytest.mark.parametrize("format_", FORMATS[3:])
def test_it_asks_for_the_users_yes_and_refunds_once(format_, tmp_path):
    old = Old(format_, "confirm", tmp_path)
    old.agent = confirming_shop(old.refunds)
    assert old.run().reply.startswith("Shall I") and not old.refunds
    assert (old.run("Yes").reply, old.refunds) == (REFUNDED, [(7, 2400)])


@pytest.mark.parametrize("guarded", [True, False])
@pytest.mark.parametrize("format_", FORMATS)
class TestDecisions:
    def test_the_waiting_call_is_allowed_with_no_resume_first(self, format_, guarded, tmp_path):
        old = Old(format_, "waiting", tmp_path, guarded)
        assert outcome(old.run(decision="allow")) == ("waiting", None, REFUNDED)
        assert (old.refunds, old.refund_story()) == ([(7, 2400)], ["allow", "ran"])

    def test_a_refusal_of_the_waiting_call_is_honoured(self, format_, guarded, tmp_path):
        old = Old(format_, "waiting", tmp_path, guarded)
        assert outcome(old.run(decision="refuse")) == ("waiting", None, NOT_REFUNDED + DECLINED)
        assert (old.refunds, old.refund_story()) == ([], ["refuse"])

    def test_a_refusal_from_before_the_pause_is_honoured(self, format_, guarded, tmp_path):
        old = Old(format_, REFUSED, tmp_path, guarded)
        assert outcome(old.run()) == ("waiting", None, NOT_REFUNDED + DECLINED)
        assert (old.refunds, old.refund_story()) == ([], ["refuse"])


@pytest.mark.parametrize("name", ["outcomes", "outcomes-ja"])
@pytest.mark.parametrize("format_", FORMATS)
def test_a_finished_thread_opens(format_, name, tmp_path):
    old = Old(format_, name, tmp_path)
    assert old.before and old.agent.result(name, db=old.db).reply.startswith("That is all.")
