"""A thread whose state has format 3, in tables of format 2, stays usable."""

import shutil
from pathlib import Path

from memory_bandit import Bank
from memory_bandit.testing import ScriptedModel, call
from tests.fixtures.make_format_3 import AGENT, DOT

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_3.db"


def test_it_goes_on_with_its_waiting_call_its_rule_and_its_image(tmp_path):
    db, model = shutil.copy(FIXTURE, tmp_path), ScriptedModel(call("pay", bill=8), "It is paid.")
    assert AGENT.run(thread="old", decision="allow", model=model, db=db).reply.startswith(
        "It is paid.\n\nNot done"
    )
    events = AGENT.ledger("old", db=db)
    paid = [one["args"] for one in events if one.get("result") == "Paid."]
    assert paid == [{"bill": 7}] and any(one["type"] == "rule" for one in events)
    assert DOT in str(model.seen[-1].messages)


def test_its_bank_keeps_what_was_superseded_and_not_what_was_erased(tmp_path):
    bank = Bank("me", shutil.copy(FIXTURE, tmp_path), embeddings="none")
    new, old = bank.search("bill", words=True)
    assert old["superseded_by"] == new["id"] and len(bank.list()) == 2
    assert bank.add("", "Another.") == "memory:100003", "an erased id is not used again"
