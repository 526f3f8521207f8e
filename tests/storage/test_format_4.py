"""A thread whose state has format 4, in tables of format 3, stays usable."""

import shutil
from pathlib import Path

from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.conversations import conversation_heads
from memory_bandit.storage.ledger import read_events
from memory_bandit.testing import ScriptedModel
from tests.fixtures.make_format_4 import look, payer

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_4.db"


def test_its_interrupted_payment_is_on_record_and_is_asked_about_again(tmp_path):
    seen, db = [], shutil.copy(FIXTURE, tmp_path)
    agent = payer(check=lambda args, view: seen.append(list(view.attempts)))
    assert agent.run(thread="old", model=ScriptedModel(), db=db).approval["interrupted"]
    looked, paid = seen[0]
    assert (looked.args, looked.data) == ({"bill": 7}, look(7))
    assert (paid.args, paid.outcome) == ({"bill": 7, "currency": "yen"}, "unknown")
    model = ScriptedModel("It is paid.")
    result = agent.run(thread="old", decision="allow", model=model, db=db)
    assert result.reply == f"It is paid.\n\n{result.notice}" and "pay(bill=7" in result.notice


def test_the_ledger_of_a_parent_graphs_conversation_is_found(tmp_path):
    db = shared_database(shutil.copy(FIXTURE, tmp_path))
    [head] = conversation_heads(db, "parent", "payer").values()
    assert "It is open." in [event.get("text") for event in read_events(db, "parent", head)]


def test_its_question_takes_a_yes(tmp_path):
    agent, own = payer(confirm=True), {"thread": "asked", "db": shutil.copy(FIXTURE, tmp_path)}
    assert agent.result(**own).reply == 'Pay bill 9? (currency="yen")'
    assert agent.run("Yes.", model=ScriptedModel(), **own).approval["args"]["bill"] == 9
