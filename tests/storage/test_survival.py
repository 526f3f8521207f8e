"""Real processes that are killed, run out of room, or lose their database."""

import json
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from memory_bandit import load_agent
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import list_threads, thread_id
from tests.support.postgres import cut_connections, server_url, slow_on_postgres
from tests.support.processes import MBW, ROOT, Server

slow = pytest.mark.slow


def benchmark(script, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{script}", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def check_kills(kills, *arguments):
    found = benchmark("kills", "--kills", kills, *arguments)
    assert (found["kills"], found["differing_games"]) == (kills, 0)
    assert found["repeated_model_calls"] <= kills


def test_a_few_kills_change_nothing():
    check_kills(5, "--size", "5x5")


@slow
def test_200_kills_change_nothing(location):
    check_kills(200, "--db", location)


@slow_on_postgres
@pytest.mark.parametrize("stops", [3, pytest.param(100, marks=slow)])
def test_kills_and_cancels_among_children_lose_no_receipt_and_repeat_no_saved_call(stops, location):
    found = benchmark(
        "delegation_kills", "--stops", stops, "--calm", min(stops, 10), "--db", location
    )
    assert found["distinct_ledgers"] == 1 and found["kill"]["stops"] >= stops / 3


@slow_on_postgres
@pytest.mark.parametrize("stops", [6, pytest.param(200, marks=slow)])
def test_no_action_is_made_twice_and_no_doubt_goes_untold(stops, location):
    found = benchmark("action_kills", "once", "--stops", stops, "--db", location)
    assert found["kill"] + found["kill under arun"] + found["cancel"] >= stops
    assert found["made_twice"] == found["user_not_told"] == found["not_resumed"] == 0


@slow_on_postgres
@pytest.mark.parametrize("rounds", [2, pytest.param(20, marks=slow)])
def test_twenty_conversations_race_for_a_limit_of_one(rounds, location):
    found = benchmark("action_kills", "race", "--rounds", rounds, "--db", location)
    assert (found["without kills, 1 ran"], found["wrong_rounds"]) == (rounds / 2, 0)


@slow
def test_workers_outlive_a_kill_and_a_restart_of_the_database():
    server_url()
    if not any(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        pytest.skip("no PostgreSQL programs to start a server of its own with")
    found = benchmark("workers", "recovery", "--threads", 40)
    assert found["errors_then_resumed"] > 0
    assert found["notes"] == 40 * 5
    assert found["unfinished"] == found["missing"] == found["doubled"] == 0


def test_a_full_disk_stops_the_run_resumably(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    arguments = ["run", "maze", "--thread", "a", "--seed", "1", "--size", "5x5", "--json"]
    full = subprocess.run(
        [*MBW, *arguments], preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert (full.returncode, json.loads(full.stdout)["status"]) == (1, "failed")
    assert "disk may be full" in full.stderr and "mbw resume a" in full.stderr
    assert "Traceback" not in full.stderr

    maze = load_agent("maze")
    assert maze.ledger("a"), "it was stopped mid-run"
    assert maze.run(thread="a").status == "done"
    maze.run(thread="calm", seed=1, options={"size": "5x5"})
    assert maze.ledger("a") == maze.ledger("calm")


def test_the_password_is_stored_nowhere(postgres_url):
    password = urlsplit(postgres_url).password
    if not password:
        pytest.skip("the test server asks for no password")
    load_agent("maze").run(thread="a", db=postgres_url, max_turns=1)
    db = shared_database(postgres_url)
    stored = [*db.checkpointer().list(None), *list_threads(db), db.location]
    assert len(stored) > 10 and password not in repr(stored)


@slow
def test_the_server_shares_postgres_and_outlives_its_restart(postgres_url, tmp_path):
    shutil.copy(ROOT / "langgraph.json", tmp_path)
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--host", "127.0.0.1"]
    maze = load_agent("maze")
    with Server(command, tmp_path, {"MBW_DB": postgres_url}) as server:
        client = server.client
        thread = client.threads.create(thread_id=thread_id("a"), if_exists="do_nothing")[
            "thread_id"
        ]

        def play_a_turn(thread):
            client.runs.wait(thread, "maze", input={}, context={"seed": 1, "max_turns": 1})
            return client.threads.get_state(thread)["values"]["turns"]

        assert play_a_turn(thread) == 1
        assert maze.run(thread=thread, db=postgres_url, max_turns=1).turns == 2
        cut_connections(postgres_url)
        assert play_a_turn(thread) == 3
        copy = client.threads.copy(thread)["thread_id"]
        assert play_a_turn(copy) == 4
        client.threads.delete(copy)
        seen = server.log.read_text() + repr(client.threads.get_history(thread, limit=100))
    assert [record.id for record in list_threads(shared_database(postgres_url))] == [thread]
    assert (urlsplit(postgres_url).password or postgres_url) not in seen
