import asyncio
from contextlib import closing
from itertools import chain
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from memory_bandit.errors import StorageError
from memory_bandit.storage.checkpoints.snapshots import MAX_DEPTH, USES_OF_A_BASE
from memory_bandit.storage.connect import open_database
from memory_bandit.storage.threads import find_thread, thread_id
from tests.storage.counter import TABLES, Counter

CONFIG = {"configurable": {"thread_id": "a"}}


def one_node(saver, channel):
    builder = StateGraph(TypedDict("State", {"value": channel})).add_node("idle", lambda state: {})
    return builder.add_edge(START, "idle").compile(checkpointer=saver)


def story(thread):
    return [
        (step.values, step.next, [(task.name, task.result) for task in step.tasks])
        for step in thread.history()
    ]


def test_it_passes_langgraphs_conformance_suite(db):
    @checkpointer_test(name=db.dialect)
    async def saver():
        yield db.checkpointer()

    results = asyncio.run(validate(saver)).results
    assert {name: (result.passed, result.failures) for name, result in results.items()} == {
        name: (True, []) for name in results
    }
    assert {"prune", "copy_thread", "delete_for_runs"} <= results.keys()


def test_history_reads_as_a_stock_savers_does(db, location):
    stock = Counter(db, "stock")
    stock.graph.checkpointer = InMemorySaver()
    for thread in (stock, Counter(db, "a")):
        thread.run(MAX_DEPTH * USES_OF_A_BASE // 2 + 3, ask_at=3).resume(Command(resume="b"))
        earlier = next(step for step in thread.history() if step.metadata["step"] == 4)
        thread.graph.update_state(earlier.config, {"word": "c", "until": 4, "ask_at": None})
        thread.resume()
    with closing(open_database(location)) as reopened:
        assert story(Counter(reopened, "a")) == story(stock)


@pytest.mark.parametrize("value", ["a\0b", float("inf"), b"\xff", None, [AIMessage("熊", id="1")]])
def test_values_come_back_as_they_were(db, value):
    graph = one_node(db.checkpointer(), object)
    graph.invoke({"value": value}, CONFIG)
    assert graph.get_state(CONFIG).values == {"value": value}


def test_a_step_stores_little_more_than_what_it_changed(db):
    thread = Counter(db, "a").run(30)
    sizes = sorted(size for (size,) in db.rows("SELECT length(data) FROM snapshots"))
    assert len("".join(thread.state()["history"])) == 6000
    assert sizes[-2] < 900


def test_only_the_last_step_of_a_turn_is_marked(db):
    marks = [step.metadata.get("turn_end") for step in Counter(db, "a").run(1).run(2).history()]
    assert marks[::-1] == [None, None, None, 1, None, None, None, 2]


def test_listing_holds_no_lock(db):
    thread = Counter(db, "a").run(1)
    listing = db.checkpointer().list(thread.config)
    next(listing)
    assert asyncio.run(thread.graph.ainvoke({"until": 2}, thread.config))["turn"] == 2


def test_a_thread_goes_on_after_another_process_deleted_its_base(db, location):
    thread = Counter(db, "a").run(2)
    saved = db.checkpointer().get_tuple(thread.config)
    with closing(open_database(location)) as other:
        other.checkpointer().delete_thread(thread.id)
    db.checkpointer().put(saved.config, {**saved.checkpoint, "id": "ff" * 16}, {}, {})
    assert thread.state()["turn"] == 2


@pytest.mark.parametrize(
    "sql", ["DELETE FROM snapshots", "UPDATE snapshots SET data = substr(data, 1, 20)"]
)
def test_a_damaged_snapshot_is_an_error_and_not_an_empty_state(db, sql):
    thread = Counter(db, "a").run(2)
    db.execute(f"{sql} WHERE base IS NULL")
    with pytest.raises(StorageError, match="damaged"):
        thread.state()


def test_a_copy_is_whole_and_outlives_its_origin(db):
    origin = Counter(db, "a").run(3, ask_at=3)
    before = story(origin)
    db.checkpointer().copy_thread(origin.id, thread_id("b"))
    db.checkpointer().delete_thread(origin.id)
    assert [origin.count(table) for table in TABLES] == [0] * len(TABLES)
    assert find_thread(db, "b").source == "counter.yaml"
    copy = Counter(db, "b")
    assert story(copy) == before
    assert copy.resume(Command(resume="b")).said() == ["a1", "a2", "b3"]
    assert copy.count("note_revisions") == 3


def test_deleting_a_run_spares_the_runs_around_it(db):
    thread = Counter(db, "a")
    for turn in (1, 2, 3):
        thread.run(turn, config={**thread.config, "metadata": {"run_id": f"run {turn}"}})
    before = story(thread)
    db.checkpointer().delete_for_runs(["run 2"])
    assert story(thread) == before[:4] + before[8:]
    assert thread.count("checkpoints") == 8


def test_a_users_delta_channel_is_neither_misread_nor_pruned(db):
    channel = DeltaChannel(lambda old, writes: [*old, *chain(*writes)])
    graph = one_node(db.checkpointer(), Annotated[list, channel])
    for n in range(3):
        graph.invoke({"value": [n]}, CONFIG)
    db.checkpointer().prune(["a"])
    assert graph.get_state(CONFIG).values == {"value": [0, 1, 2]}
