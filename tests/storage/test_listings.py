"""The list of threads, and of those that need attention."""

from contextlib import suppress

from memory_bandit import MemoryBanditError
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ScriptedModel, call
from tests.rules.shop import LOOK, LOOKED_UP, REFUND, shop
from tests.support.processes import mbw, mbw_json

AGENT = shop(LOOKED_UP, approve=["edit"], outcomes="all")
SCRIPTS = {
    "fine": [LOOK, REFUND, "Done."],
    "undone": [REFUND, "Done."],
    "waits": [call("edit")],
    "missed": [""] * 20,
    "failed": [],
}


def fill(location):
    for name, script in SCRIPTS.items():
        with suppress(MemoryBanditError):
            AGENT.run("Go.", thread=name, model=ScriptedModel(*script), bank=name, db=location)
    shop(name="other").run("Go.", thread="other", model=ScriptedModel("Hi."), db=location)


def names(results):
    return [one.thread for one in results]


def test_it_lists_results_as_they_stand(location):
    fill(location)
    for _ in ("as the runs stored them", "as they are read anew"):
        assert AGENT.threads(db=location) == [AGENT.result(one, db=location) for one in SCRIPTS]
        assert names(AGENT.threads(attention=True, db=location)) == [*SCRIPTS][1:]
        assert names(AGENT.threads(bank="waits", db=location)) == ["waits"]
        shared_database(location).execute("DELETE FROM listings")


def test_it_follows_a_thread_that_is_run_as_a_graph(location):
    fill(location)
    AGENT.threads(db=location)
    db = shared_database(location)
    [(thread,)] = db.rows("SELECT thread_id FROM threads WHERE name = 'failed'")
    graph = AGENT.graph(db.checkpointer(), model=ScriptedModel("Hi."), db=location, max_calls=1)
    graph.invoke(None, {"configurable": {"thread_id": thread}})
    AGENT.delete("undone", db=location)
    assert names(AGENT.threads(attention=True, db=location)) == ["waits", "missed"]


def test_the_command():
    fill(None)
    assert [one["thread"] for one in mbw_json("threads", "--attention", "--top", 2)] == [*SCRIPTS][
        3:
    ]
    table = mbw("threads", "--attention", "--bank", "undone").stdout.splitlines()
    assert len(table) == 2 and table[1].endswith("Not done: refund(order_id=7, amount=1).")
