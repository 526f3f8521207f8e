"""What release 0.6 erased opens whole, and what it left unfinished is finished."""

import shutil
from pathlib import Path

import pytest

from memory_bandit import Bank
from memory_bandit.testing import ScriptedModel, call
from tests.fixtures.make_erased_0_6 import shop
from tests.support.processes import mbw
from tests.support.traces import traces

FIXTURE = Path(__file__).parent.parent / "fixtures" / "erased_0_6.db"


@pytest.fixture
def db(tmp_path):
    return shutil.copy(FIXTURE, tmp_path)


@pytest.mark.parametrize("thread", ["done", "due"])
@pytest.mark.parametrize("rule", [{"at_most": 1, "per": "order"}, {"at_most": 600, "of": "yen"}])
def test_its_threads_go_on_and_their_limits_still_stop(db, thread, rule):
    agent, model = shop(rule), ScriptedModel(call("refund", order="ZQ4417", yen=500), "No.")
    count = len(agent.ledger(thread, db=db))
    assert agent.run("Again.", thread=thread, db=db, model=model).reply.startswith(
        "No.\n\nNot done"
    )
    assert "ZQ4417" not in model.seen[0].text
    new = agent.ledger(thread, db=db)[count:]
    assert [one["outcome"] for one in new if one["type"] == "tool"] == ["stopped"]
    assert "refund" in mbw("show", thread, "--db", db).stdout


def test_a_note_that_it_erased_without_the_threads_can_be_taken_out_of_them(db):
    bank = Bank("me", db, "none")
    assert [note["title"] for note in bank.export()] == ["Tea"]
    assert bank.erase("100001") == ["named"] and bank.erase("100001", threads=True) == []
    assert traces(db, ["is 9902", "ZQ4417"]) == set()
