"""A thread whose state has format 7 keeps its doubts, and its bank keeps its counts."""

import shutil
from pathlib import Path

from memory_bandit import Bank
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.transfer import transfer
from memory_bandit.testing import ScriptedModel, call
from tests.fixtures.make_format_7 import SHOP
from tests.support.traces import traces

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_7.db"


def test_a_copy_tells_the_doubt_keeps_the_limit_and_finishes_the_erasing(tmp_path, location):
    (tmp_path / "old").mkdir()
    transfer(open_database(shutil.copy(FIXTURE, tmp_path / "old")), open_database(location))
    result = SHOP.run(thread="old", decision="allow", model=ScriptedModel("Done."), db=location)
    assert 'refund(order="A7")' in result.notice
    model = ScriptedModel(call("refund", order="a7"), "No.")
    SHOP.run("Go.", thread="new", bank="me", embeddings="none", model=model, db=location)
    assert "at most once" in model.seen[-1].text
    assert Bank("me", location, "none").erase("100000", threads=True) == []
    assert traces(location, ["is 9902"]) == set()
