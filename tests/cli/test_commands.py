"""The command line, as a user runs it."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pytest

from memory_bandit import load_agent
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import find_thread, thread_id
from tests.support.gemini_standin import Fault, Reply
from tests.support.obedient import Obedient, owed
from tests.support.processes import MBW, ROOT, eventually, mbw, mbw_json, mbw_process

SUPPORT = ROOT / "examples/support/agent.yaml"


def test_run_stop_fork_resume_list_and_show():
    game = ("maze", "--size", "5x5", "--seed", 1)
    stopped = mbw("run", *game, "--thread", "a b", "--max-turns", 4, status=3)
    assert "not a language model" in stopped.stderr
    assert "mbw resume 'a b'" in stopped.stderr
    assert "ok /maze_game/command" in stopped.stdout
    assert "\x1b" not in stopped.stdout

    assert mbw_json("fork", "a b", "--turn", 2, "--as", "c")["turns"] == 2
    done = mbw_json("resume", "a b")
    assert (done["status"], done["turns"], done["score"], done["reply"]) == ("done", 7, 100, None)
    assert done["obligations"]["drawn"] == done["obligations"]["met"]
    assert mbw_json("resume", thread_id("a b")) == done

    listed = [line.split() for line in mbw("threads").stdout.splitlines()]
    assert (listed[1][:4], listed[2][:3]) == (["a", "b", "maze", "done"], ["c", "maze", "stopped"])
    events = [json.loads(line) for line in mbw("show", "a b", "--json").stdout.splitlines()]
    moves = [event for event in events if event.get("name") == "/maze_game/command"]
    assert [event["turn"] for event in moves] == list(range(1, 8))
    assert len(mbw("show", "a b").stdout.splitlines()) == len(events)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["run", "mase"], "nearest is 'maze'"),
        (["run", "maze", "--max-turns", 0], "--max-turns"),
        (["run", "maze", "--model", "nonsense"], "provider:name"),
        (["run", "assistant", "--input", "hi"], "GOOGLE_API_KEY"),
        (["run", "maze", "--model", "baselin"], "did you mean 'baseline'"),
        (["run", "assistant", "--shuffle"], "--shuffle is no option"),
        (["resume", "nothing"], "mbw.db"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, says):
    done = mbw(*arguments, "--json", status=2)
    assert says in done.stderr
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


def test_a_taken_name_and_a_busy_thread_are_refused():
    load_agent("maze").run(thread="a", max_turns=1)
    assert "mbw resume" in mbw("run", "maze", "--thread", "a", status=2).stderr
    with shared_database().lock_thread(thread_id("a")):
        assert "elsewhere" in mbw("resume", "a", status=1).stderr


def test_a_thread_that_is_being_run_is_listed_so():
    load_agent("maze").run(thread="a", max_turns=1)
    db = shared_database()
    busy = fork_thread(db, find_thread(db, "a"), 0, "b")
    with db.lock_thread(busy.id):
        assert [row["running"] for row in mbw_json("threads")] == [False, True]


def test_a_model_that_never_complies_ends_in_give_ups_and_status_3(gemini):
    gemini.policy = lambda request: Reply("Done! \x1b[2J[bold]")
    done = mbw("run", "maze", "--thread", "a", status=3)
    assert "given up 1 × /maze_game/command" in done.stdout
    assert "3 turns in a row" in done.stderr
    assert "Done! \\u001b[2J[bold]" in done.stdout


def test_a_bad_key_fails_with_json_and_the_way_to_resume(gemini):
    gemini.queue(Fault.BAD_KEY)
    done = mbw("run", "maze", "--thread", "a", "--json", "--debug", status=1)
    assert json.loads(done.stdout)["status"] == "failed"
    assert all(text in done.stderr for text in ("GOOGLE_API_KEY", "mbw resume a", "Traceback"))


def test_ctrl_c_in_a_hanging_request_stops_cleanly(gemini):
    gemini.queue(Fault.HANG)
    command = [*MBW, "run", "maze", "--thread", "a", "--no-quiz", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        eventually(lambda: gemini.requests)
        run.send_signal(signal.SIGINT)
        printed, told = run.communicate(timeout=60)
    assert (run.returncode, json.loads(printed)["status"]) == (130, "stopped")
    assert "mbw resume a" in told
    assert "Traceback" not in told
    assert load_agent("maze").run(thread="a", max_turns=1).turns == 1


def refunding(gemini):
    args = {"subtool_name": "/shop/refund", "args_dict": '{"order_id": 7, "amount": 2400}'}
    refunds = [Reply(calls=[("subtool_do", args)])]
    looks = [Reply(calls=[("lookup_order", {"order_id": 7})])]

    def clerk(request):
        due = looks or (refunds if not owed(request) else [])
        return due.pop() if due else Obedient()(request)

    gemini.policy = clerk


def test_an_approval_waits_across_processes(gemini):
    refunding(gemini)
    ended = mbw_process("run", SUPPORT, "--thread", "a", "--input", "Refund order 7.", "--json")
    assert json.loads(ended.stdout)["confirmation"]["question"].startswith("Refund 2,400 yen")
    waiting = mbw_json("resume", "a", "--allow")
    assert (waiting["status"], waiting["approval"]["tool"]) == ("waiting", "/shop/refund")
    assert mbw_json("resume", "a", "--edit", '{"order_id": 7, "amount": 5}')["confirmation"]
    assert mbw_json("resume", "a", "--input", "yes")["reply"].startswith("OK.\n\nOur staff changed")
    assert "Refunded 5 yen" in str(load_agent(SUPPORT).ledger("a"))


def test_chat_asks_for_approval_and_prints_each_answer_once(gemini):
    refunding(gemini)
    typed = (
        "Refund order 7.\nyes\nNews?\n/resume\nwhat?\nr\nToo much.\n\nThanks.\n/exit\nUnheard.\n"
    )
    ended = mbw("chat", SUPPORT, "--thread", "a", input=typed)
    counts = [
        (ended.stdout + ended.stderr).count(one) for one in ("OK.", "waits for our", "declined it")
    ]
    assert counts == [2, 2, 1]
    assert "Too much." in str(gemini.requests[-1].body)


def test_an_agent_file_beside_the_users_own_tools_and_state(gemini):
    folder = ROOT / "tests/fixtures/agent-file-1"
    assert "stock: mandatory" in mbw_process("check", "agent.yaml", cwd=folder).stdout
    assert mbw_json("run", "agent.yaml", "--input", "?", cwd=folder)["reply"] == "OK."


def test_a_terminal_gets_the_live_view(tmp_path):
    (tmp_path / "map.txt").write_text("#####\n#S.G#\n#####")
    ours, theirs = pty.openpty()
    command = [*MBW, "run", "maze", "--map", tmp_path / "map.txt", "--no-quiz"]
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "120", "LINES": "30"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env) as run:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how Linux says that the terminal has closed
            while chunk := os.read(ours, 65536):
                screen += chunk
        os.close(ours)
    assert run.returncode == 0
    assert all(text in screen.decode() for text in ("██", "@", "owed:", "calls", "done; score"))
    assert re.search(r"mbw report maze-\w+ -o report.html.*mbw studio", screen.decode(), re.S)


def test_a_bank_loads_no_graph():
    probe = "import sys; from memory_bandit import Bank; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout
    assert "numpy" in loaded.split() and "langgraph.types" not in loaded.split()


def test_help_loads_no_heavy_library():
    probe = "import sys, memory_bandit.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"langgraph", "langchain_core", "numpy", "pydantic", "rich"} & set(loaded.split())


def test_version():
    assert mbw_process("--version").stdout == f"mbw {version('memory-bandit-workflow')}\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dotenv_file_fills_in_what_the_shell_has_not_set(tmp_path, monkeypatch, encoding):
    monkeypatch.delenv("PYTHON_DOTENV_DISABLED")
    (tmp_path / ".env").write_bytes('MBW_DB="from file.db"\r\n\r\n# note\r\n'.encode(encoding))
    assert "mbw.db" in mbw("show", "x", cwd=tmp_path, status=2).stderr
    monkeypatch.delenv("MBW_DB")
    assert "from file.db" in mbw("show", "x", cwd=tmp_path, status=2).stderr


def test_a_game_in_a_chat_shows_its_questions_and_its_score():
    shown = mbw("chat", "maze", "--size", "5x5", "--seed", 1, input="/notes\nGo.\n")
    assert shown.stdout.startswith("No notes.")
    assert re.search("Where is the goal.*Score: 100", shown.stderr, re.S)
