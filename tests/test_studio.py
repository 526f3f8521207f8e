"""A real `langgraph dev`, driven through langgraph-sdk, beside the terminal on one database."""

import json
import re
import shutil
import sys
from contextlib import suppress

import httpx
import pytest
from langgraph_sdk.errors import NotFoundError

from memory_bandit import load_agent
from memory_bandit.cli.commands.studio import DESCRIPTIONS
from memory_bandit.errors import ThreadBusyError
from memory_bandit.graph.machine import NODES, Shape
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from tests.support.delegating import desk_player, write_desk
from tests.support.gemini_standin import GeminiStandin, Reply
from tests.support.processes import MBW, ROOT, Server, eventually, mbw, mbw_json

pytestmark = pytest.mark.xdist_group("server")
NO_QUIZ = {"options": {"quiz": False}}
TINY = {"options": {"map": "######\n#S..G#\n######"}}
MAZE_NODES = [node.__name__ for node in NODES if node.__name__ not in Shape._fields]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "project"


@pytest.fixture(scope="module")
def server(folder):
    """The repository's own langgraph.json, with reloading on and the database beside it."""
    folder.mkdir()
    shutil.copy(ROOT / "langgraph.json", folder)
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--host", "127.0.0.1"]
    keyless = dict.fromkeys(("MBW_DB", "GOOGLE_API_KEY", "GEMINI_API_KEY", "LANGSMITH_API_KEY"), "")
    with Server(command, folder, keyless) as running:
        yield running


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def db(folder):
    return folder / ".mbw" / "mbw.db"


def start(client, given=NO_QUIZ, **context):
    thread = client.threads.create()["thread_id"]
    return thread, client.runs.wait(thread, "maze", input=given, context={"seed": 1, **context})


def registered(client, name):
    def found():
        with suppress(NotFoundError):
            return client.threads.get(thread_id(name))

    return eventually(found)["thread_id"]


def test_it_serves_the_graph_and_described_schemas(client):
    assert {a["graph_id"] for a in client.assistants.search()} == {"maze", "assistant"}
    drawn = client.assistants.get_graph("maze")
    assert {node["id"] for node in drawn["nodes"]} == {*MAZE_NODES, "__start__", "__end__"}
    local = load_agent("maze").graph().get_graph().edges
    assert {(e["source"], e["target"]) for e in drawn["edges"]} == {e[:2] for e in local}

    (maze,) = client.assistants.search(graph_id="maze")
    schemas = client.assistants.get_schemas(maze["assistant_id"])
    assert set(schemas["input_schema"]["properties"]) == {"messages", "options"}
    forms = schemas["context_schema"], schemas["input_schema"]["$defs"]["MazeOptions"]
    assert all(field["description"] for form in forms for field in form["properties"].values())
    assert schemas["context_schema"]["properties"]["max_turns"]["minimum"] == 1
    fields = schemas["state_schema"]["properties"]
    assert "stack" in fields and all(field.get("description") for field in fields.values())
    assert {a["graph_id"]: a["description"] for a in client.assistants.search()} == DESCRIPTIONS
    assert all(edge.get("data") for edge in drawn["edges"] if edge.get("conditional"))
    ours = [node for node in drawn["nodes"] if not node["id"].startswith("__")]
    assert all(node["metadata"]["description"] for node in ours)


def test_a_game_can_be_followed_in_each_stream(server, client):
    thread = client.threads.create()["thread_id"]
    modes = ["updates", "messages-tuple", "debug", "custom"]
    stream = client.runs.stream(thread, "maze", input={}, context={"seed": 1}, stream_mode=modes)
    chunks = list(stream)
    ran = {name for chunk in chunks if chunk.event == "updates" for name in chunk.data}
    assert ran >= set(MAZE_NODES) - {"summarize"}
    assert [chunk.data for chunk in chunks if chunk.event == "custom"][-1]["status"] == "done"
    state = client.threads.get_state(thread)["values"]
    assert (state["status"], state["turns"], state["score"]) == ("done", 28, 100)
    assert "Reloading" not in server.log.read_text()

    updates = [one for chunk in chunks if chunk.event == "updates" for one in chunk.data.values()]
    steps = [update["step"] for update in updates]
    assert all(step["text"] and "▼" in step["picture"] for step in steps)
    story = "\n".join(step["text"] for step in steps)
    told = ["You took the sword", "You killed the bear", "You reached the goal", "Score: 100"]
    assert re.search(".*".join(told), story, re.S)

    messages = [chunk.data[0] for chunk in chunks if chunk.event == "messages"]
    calls = [call for message in messages for call in message.get("tool_calls", [])]
    assert sum("command" in call["name"] for call in calls) == 28
    assert {call["id"] for call in calls} == {
        m["tool_call_id"] for m in messages if m["type"] == "tool"
    }
    said = "\n".join(str(message["content"]) for message in messages)
    assert re.search("Where is the goal.*reached the goal in 28 moves", said, re.S)

    debug = [chunk.data for chunk in chunks if chunk.event == "debug"]
    size = len(json.dumps(debug, ensure_ascii=False, separators=(",", ":")).encode())  # as sent
    assert "history" in debug[-1]["payload"]["values"]
    print(f"{len(updates)} updates; the debug stream has {size:,} bytes")
    assert size < 8_000_000


def test_a_misspelt_setting_is_reported(client):
    thread = client.threads.create()["thread_id"]
    with pytest.raises(Exception, match="max_turns"):
        client.runs.wait(thread, "maze", input=TINY, context={"max_turn": 1})


def test_a_thread_goes_from_the_terminal_to_the_server_and_back(client, db):
    options = ("--db", db, "--max-turns", 2)
    mbw("run", "maze", "--no-quiz", "--thread", "relay", "--seed", 4, *options, status=3)
    thread = registered(client, "relay")
    assert client.runs.wait(thread, "maze", input={}, context={"max_turns": 2})["turns"] == 4
    assert mbw_json("resume", thread, *options, status=3)["turns"] == 6
    assert client.threads.get_state(thread)["values"]["turns"] == 6

    maze = load_agent("maze")
    maze.run(thread="alone", seed=4, db=db, max_turns=6, **NO_QUIZ)
    assert maze.ledger("relay", db=db) == maze.ledger("alone", db=db)


def test_a_thread_begun_in_the_server_is_finished_in_the_terminal(client, db):
    thread, output = start(client, TINY, max_calls=4)
    assert output["__interrupt__"][0]["value"]["type"] == "budget"
    assert mbw_json("resume", thread, "--db", db)["status"] == "done"


def test_time_travel_sees_only_its_own_past(client, db):
    thread, _ = start(client, max_turns=4)
    original = client.threads.get_state(thread)
    (then,) = client.threads.get_history(thread, metadata={"turn_end": 2})
    pad = {**then["values"]["pad"], "core": "a second try"}
    fork = client.threads.update_state(thread, {"pad": pad}, checkpoint=then["checkpoint"])
    context = {"max_turns": 1, "seed": 99}
    client.runs.wait(thread, "maze", checkpoint=fork["checkpoint"], context=context)

    events = load_agent("maze").ledger(thread, db=db)
    starts = [event for event in events if event["type"] == "turn_start"]
    assert ["a second try" in event["briefing"] for event in starts] == [False, False, True]
    kept = client.threads.get_state(thread, checkpoint=original["checkpoint"])
    assert kept["values"] == original["values"]


def forked_at(node, client, thread, graph, **run):
    """From the breakpoint before the node, run it, and then fork there with what it wrote."""
    paused = client.threads.get_state(thread)
    assert paused["next"] == [node]
    client.runs.wait(thread, graph, interrupt_after=[node], **run)
    _, ran = client.threads.get_history(thread, limit=2)
    [task], checkpoint = ran["tasks"], paused["checkpoint"]
    assert task["name"] == node and task["result"]["step"]
    fork = client.threads.update_state(thread, task["result"], as_node=node, checkpoint=checkpoint)
    return fork["checkpoint"]


@pytest.mark.parametrize(
    "node", [MAZE_NODES[0], *(pytest.param(one, marks=pytest.mark.slow) for one in MAZE_NODES[1:])]
)
def test_a_game_is_paused_before_a_node_forked_with_its_output_and_finished(client, db, node):
    thread, context = client.threads.create()["thread_id"], {"seed": 1, "summary_threshold": 500}
    client.runs.wait(thread, "maze", input=TINY, context=context, interrupt_before=[node])
    output = client.runs.wait(thread, "maze", checkpoint=forked_at(node, client, thread, "maze"))
    maze = load_agent("maze")
    undisturbed = maze.run(db=db, **context, **TINY).thread
    assert output["status"] == "done"
    assert maze.ledger(thread, db=db) == maze.ledger(undisturbed, db=db)


def test_the_stream_of_events_reaches_the_goal(client):
    thread, given = client.threads.create()["thread_id"], {"input": TINY, "context": {"seed": 1}}
    chunks = list(client.runs.stream(thread, "maze", stream_mode="events", **given))
    assert {chunk.event for chunk in chunks} == {"metadata", "events"}
    assert client.threads.get_state(thread)["values"]["status"] == "done"


def test_a_copied_thread_takes_its_notes_and_ledger_along(client, db):
    thread, _ = start(client, max_turns=2)
    copy = client.threads.copy(thread)["thread_id"]
    assert client.runs.wait(copy, "maze", input={}, context={"max_turns": 1})["turns"] == 3
    maze = load_agent("maze")
    before = maze.ledger(thread, db=db)
    assert maze.ledger(copy, db=db)[: len(before)] == before


@pytest.mark.parametrize(
    "given", [{"messages": 5}, {"options": {"size": 7}}, {"mesages": "hi"}, {"turns": "x"}]
)
def test_ill_typed_input_is_refused_and_the_thread_stays_readable(client, given):
    thread, _ = start(client, TINY)
    before = client.threads.get_state(thread)
    with pytest.raises(Exception, match=r"input|size"):
        client.runs.wait(thread, "maze", input=given)
    assert client.threads.get_state(thread)["checkpoint"] == before["checkpoint"]


def test_a_bad_state_edit_is_refused(client):
    thread, _ = start(client, max_turns=1)
    before = client.threads.get_state(thread)["values"]
    schedule = json.loads(json.dumps(before["schedule"]))
    schedule["workflows"]["workflow:main"]["bandits"][0]["prob"] = 7
    for edit in ({"turns": "many"}, {"world": {}}, {"schedule": schedule}, {"notes": "x"}):
        with pytest.raises(httpx.HTTPStatusError) as refusal:
            client.threads.update_state(thread, edit)
        assert refusal.value.response.status_code < 500
    assert client.threads.get_state(thread)["values"] == before
    assert client.runs.wait(thread, "maze", input={}, context={"max_turns": 1})["turns"] == 2


def test_an_edit_from_python_shows_in_the_servers_state(client, db):
    game = load_agent("maze").thread("edited", db=db, seed=1, **NO_QUIZ)
    game.step()
    game.call("/sys/bandit_schedule", tool_name="memory_read", prob=0.9)
    values = client.threads.get_state(thread := registered(client, "edited"))["values"]
    assert 0.9 in [
        one["prob"] for one in values["schedule"]["workflows"]["workflow:main"]["bandits"]
    ]
    assert "changed by the caller" in values["step"]["text"]
    assert client.runs.wait(thread, "maze", input={}, context={"max_turns": 1})["turns"] == 2


def test_the_server_respects_a_lock_held_by_the_terminal(client, db):
    thread, _ = start(client, max_turns=1)
    with shared_database(db).lock_thread(thread), pytest.raises(Exception, match="elsewhere"):
        client.runs.wait(thread, "maze", input={})


@pytest.mark.slow
def test_a_game_survives_a_killed_server(server, client, db):
    thread, maze = client.threads.create()["thread_id"], load_agent("maze")
    client.runs.create(thread, "maze", input=NO_QUIZ, context={"seed": 3})
    eventually(lambda: client.threads.get_state(thread)["values"].get("turns"))
    with pytest.raises(ThreadBusyError):
        maze.run(thread=thread, db=db)
    server.kill()
    shutil.rmtree(db.parents[1] / ".langgraph_api", ignore_errors=True)
    server.start()

    assert client.runs.wait(registered(client, thread), "maze", input={})["status"] == "done"
    maze.run(thread="undisturbed", seed=3, db=db, **NO_QUIZ)
    assert maze.ledger(thread, db=db) == maze.ledger("undisturbed", db=db)


def support_clerk(request):
    """A scripted player that refunds order 7 before it answers."""
    said = json.dumps(request.body["contents"])
    owed = said.rpartition("[owed] ")[2]
    if owed.startswith("memory_semantic_search"):
        return Reply(calls=[("memory_semantic_search", {"search_str": "refund"})])
    if owed.startswith("lookup_order"):
        look = Reply(calls=[("lookup_order", {"order_id": 7})])
        return look if "Too early" in said else Reply("Too early.")
    if owed.startswith("memory_new"):
        return Reply(calls=[("memory_new", {"title": "order 7", "text": "Arrived broken."})])
    if "Refunded" in said:
        return Reply("Your money is on its way.")
    args = {"subtool_name": "/shop/refund", "args_dict": '{"order_id": 7, "amount": 2400}'}
    return Reply(calls=[("subtool_do", args)])


@pytest.mark.slow
def test_mbw_studio_serves_an_agent_file_with_approval_across_a_restart(tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    command = [*MBW, "studio", str(ROOT / "examples/support/agent.yaml")]
    with GeminiStandin(support_clerk) as gemini:
        env = {"GOOGLE_API_KEY": "stand-in", "GOOGLE_GEMINI_BASE_URL": gemini.url}
        with Server(command, folder, env) as server:
            client = server.client
            thread = client.threads.create()["thread_id"]
            given = {"messages": [{"role": "user", "content": "Order 7 came broken."}]}
            chunks = list(
                client.runs.stream(thread, "support", input=given, stream_mode="messages")
            )
            assert "Too early" not in str(chunks)
            client.runs.wait(thread, "support", input={"messages": ["Yes, please refund it."]})
            news = client.runs.wait(thread, "support", input={"messages": ["Any news?"]})
            assert "waits for our staff" in news["messages"][-1]["content"]
            server.kill()
            server.start()

            (pause,) = client.threads.get_state(registered(client, thread))["interrupts"]
            assert pause["value"]["tool"] == "/shop/refund"
            again = client.runs.wait(thread, "support", command={"resume": "perhaps"})
            assert "no decision" in again["__interrupt__"][0]["value"]["help"]
            edit = {"decision": "edit", "args": {"order_id": 7, "amount": 1200}}
            client.runs.wait(thread, "support", command={"resume": edit})
            output = client.runs.wait(thread, "support", command={"resume": "allow"})
    assert output["messages"][-1]["content"].startswith("Your money is on its way.\n\nOur staff")
    assert "Refunded 1200 yen" in mbw("show", thread).stdout
    assert gemini.rejections == []


@pytest.mark.slow
def test_a_refund_is_forked_at_the_nodes_of_rules_and_approval(tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    command = [*MBW, "studio", str(ROOT / "examples/support/agent.yaml")]
    given = {"messages": [{"role": "user", "content": "Order 7 came broken."}]}
    with GeminiStandin(support_clerk) as gemini:
        env = {"GOOGLE_API_KEY": "stand-in", "GOOGLE_GEMINI_BASE_URL": gemini.url}
        with Server(command, folder, env) as server:
            client, allow = server.client, {"command": {"resume": "allow"}}
            for node in ("check_rules", "approve"):
                thread = client.threads.create()["thread_id"]
                client.runs.wait(thread, "support", input=given)
                yes = {"messages": ["yes"]}
                client.runs.wait(thread, "support", input=yes, interrupt_before=[node])
                if node == "approve":
                    client.runs.wait(thread, "support")  # as far as its question
                run = allow if node == "approve" else {}
                fork = forked_at(node, client, thread, "support", **run)
                output = client.runs.wait(thread, "support", checkpoint=fork)
                if node == "check_rules":
                    output = client.runs.wait(thread, "support", **allow)
                assert output["reply"] == "Your money is on its way."
                assert mbw("show", thread).stdout.count("Refunded 2400 yen") == 1


@pytest.mark.slow
def test_a_childs_refund_waits_for_approval_and_runs_once_after_a_restart(tmp_path):
    desk = write_desk(tmp_path / "desk")
    with GeminiStandin(desk_player) as gemini:
        env = {"GOOGLE_API_KEY": "stand-in", "GOOGLE_GEMINI_BASE_URL": gemini.url}
        with Server([*MBW, "studio", str(desk)], desk.parent, env) as server:
            client = server.client
            thread = client.threads.create()["thread_id"]
            client.runs.wait(thread, "desk", input={"messages": ["It came broken."]})
            server.kill()
            server.start()

            (pause,) = client.threads.get_state(registered(client, thread))["interrupts"]
            assert (pause["value"]["tool"], pause["value"]["thread"]) == (
                "refund",
                f"{thread}/clerk-1",
            )
            output = client.runs.wait(thread, "desk", command={"resume": "allow"})
            assert (output["reply"], output["usage"]["model_calls"]) == ("Refunded 500 yen.", 4)
            client.threads.delete(thread)
            eventually(lambda: mbw_json("threads") == [])
    assert desk.with_name("refunds.txt").read_text() == "500\n" and gemini.rejections == []


def test_a_thread_that_the_terminal_finishes_is_listed_as_it_stands(client, db):
    thread = client.threads.create()["thread_id"]
    client.runs.wait(thread, "maze", input=TINY, context={"seed": 1}, interrupt_before=["run_tool"])
    assert client.threads.get(thread)["status"] == "interrupted"
    turns = load_agent("maze").run(thread=thread, db=db).turns
    eventually(lambda: client.threads.get(thread)["status"] == "idle")
    assert client.threads.get(thread)["values"]["turns"] == turns


WATCHED = """
from memory_bandit import Node, NodeResult, load_agent

def watch(view):
    return NodeResult(event=view.world["position"])

graph = load_agent("maze").replace(nodes=[Node(watch, before="run_tool")]).graph()
"""


@pytest.mark.slow
def test_a_users_node_is_shown_paused_at_edited_forked_and_finished(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "watched.py").write_text(WATCHED)
    config = json.loads((ROOT / "langgraph.json").read_text())
    (folder / "langgraph.json").write_text(
        json.dumps(config | {"graphs": {"maze": "./watched.py:graph"}})
    )
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--host", "127.0.0.1"]
    with Server(command, folder, {"MBW_DB": ""}) as server:
        client, thread = server.client, server.client.threads.create()["thread_id"]
        drawn = client.assistants.get_graph("maze")
        (tmp_path / "drawn.json").write_text(json.dumps(drawn))
        assert ("watch", "run_tool") in {(e["source"], e["target"]) for e in drawn["edges"]}
        client.runs.wait(
            thread, "maze", input=NO_QUIZ, context={"seed": 1}, interrupt_before=["watch"]
        )
        paused = client.threads.get_state(thread)
        world = paused["values"]["world"] | {"position": [7, 2]}
        client.threads.update_state(thread, {"world": world})
        assert paused["next"] == client.threads.get_state(thread)["next"] == ["watch"]
        edited = client.runs.wait(thread, "maze", input=None)
        fork = client.threads.update_state(
            thread, {"pad": {"plan": "Go."}}, checkpoint=paused["checkpoint"]
        )
        forked = client.runs.wait(thread, "maze", input=None, checkpoint=fork["checkpoint"])
    assert (
        edited["status"] == forked["status"] == "done" and edited["turns"] < forked["turns"] == 28
    )


CALLED = """
from memory_bandit import Agent, Node, NodeResult
from memory_bandit.testing import ObedientModel

node = Node(lambda view: NodeResult(event=view.context), before="end_turn", name="who")
graph = Agent(nodes=[node], workflows={"main": ["reply"]}).graph(model=ObedientModel())
"""


@pytest.mark.slow
def test_a_context_that_is_no_setting_reaches_the_agent(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "called.py").write_text(CALLED)
    config = json.loads((ROOT / "langgraph.json").read_text())
    graphs = {"graphs": {"agent": "./called.py:graph"}}
    (folder / "langgraph.json").write_text(json.dumps(config | graphs))
    command = [sys.executable, "-m", "langgraph_cli", "dev", "--host", "127.0.0.1"]
    with Server(command, folder, {"MBW_DB": ""}) as server:
        thread, context = server.client.threads.create()["thread_id"], {"user_id": "kim", "seed": 5}
        server.client.runs.wait(thread, "agent", input={"messages": ["Hi."]}, context=context)
    agent, db = load_agent("assistant"), folder / ".mbw/mbw.db"
    assert [one["data"] for one in agent.ledger(thread, db=db) if "data" in one] == [
        {"user_id": "kim"}
    ]
    assert agent.result(thread, db=db).seed == 5
