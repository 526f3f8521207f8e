"""A thread whose state has format 8 keeps its requests, its held message and what is undone."""

import shutil
from pathlib import Path

import pytest

from memory_bandit import InputError
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.transfer import transfer
from memory_bandit.testing import ScriptedModel
from tests.fixtures import make_format_7
from tests.fixtures.make_format_8 import LONG, SHOP

FIXTURES = Path(__file__).parent.parent / "fixtures"


def test_a_copy_goes_on(tmp_path, location):
    (tmp_path / "old").mkdir()
    old = shutil.copy(FIXTURES / "format_8.db", tmp_path / "old")
    assert SHOP.threads(attention=True, db=old)[0].approval["messages"] == ["Any news?"]
    transfer(open_database(old), open_database(location))
    chat = SHOP.thread("old", model=ScriptedModel("Done."), db=location)
    assert chat.step(decision="allow").notice == "Not done: Refund order A1."
    said = [one["content"] for one in chat.request(3)["messages"] if one["role"] == "user"]
    assert said[0] == LONG and said[-1].endswith("Any news?")


def test_an_older_thread_has_only_its_later_requests(tmp_path):
    db = shutil.copy(FIXTURES / "format_7.db", tmp_path)
    chat = make_format_7.SHOP.thread("old", model=(model := ScriptedModel("Done.")), db=db)
    chat.step(decision="allow")
    assert len(chat.request(3)["messages"]) == len(model.seen[0].messages)
    with pytest.raises(InputError, match="before requests were stored"):
        chat.request(2)
