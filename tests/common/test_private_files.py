import os
from pathlib import Path

from memory_bandit import Agent, Bank
from memory_bandit.testing import ObedientModel
from tests.memory.helpers import TopicEmbeddings
from tests.support.postgres import location  # noqa: F401


def test_nothing_that_is_created_is_open_to_other_users(location, tmp_path):  # noqa: F811
    umask = os.umask(0o022)
    try:
        bank = Bank("b", location, TopicEmbeddings())
        bank.add("", "My passport is ZQ7731904.")
        bank.search("passport")
        bank.export(tmp_path / "notes.jsonl")
        chat = Agent().thread(db=location, bank="b", embeddings="none", model=ObedientModel())
        chat.step("Hello.")
        chat.report(tmp_path / "t.html")
    finally:
        os.umask(umask)
    made = [one for one in tmp_path.rglob("*") if one.is_dir() or one.stat().st_size]
    assert {".sqlite", ".jsonl", ".html"} <= {Path(one).suffix for one in made}
    assert [one for one in made if one.stat().st_mode & 0o077] == []
