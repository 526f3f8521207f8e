"""A thread whose state has format 6 stays usable, with its children."""

import shutil
from pathlib import Path

import pytest

from memory_bandit.storage.connect import open_database
from memory_bandit.storage.threads import list_threads
from memory_bandit.storage.transfer import transfer
from memory_bandit.testing import ScriptedModel
from tests.fixtures.make_format_6 import DESK, play

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_6.db"


def test_the_childs_refund_is_allowed_in_a_copy_and_the_family_is_deleted(tmp_path, location):
    (tmp_path / "old").mkdir()
    transfer(open_database(shutil.copy(FIXTURE, tmp_path / "old")), copy := open_database(location))
    result = DESK.run(
        thread="old", decision="allow", model=ScriptedModel(otherwise=play), db=location
    )
    assert (result.reply, result.usage["cost"]) == ("Refunded 500. Hello.", pytest.approx(0.001))
    DESK.delete("old", db=location)
    assert list_threads(copy) == []
