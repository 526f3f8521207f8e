"""What rules and tools read of the past: every attempt, its outcome, and the tool's own text."""

import asyncio
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from urllib.error import URLError

import httpx
import pytest
from pydantic import SecretStr

from memory_bandit import ToolResult, View
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ScriptedModel, call
from tests.fixtures import make_paused
from tests.rules.shop import LOOK, LOOKED_UP, REFUND, TESTED, check, only_once, ran, shop, stopped
from tests.support.processes import ROOT
from tests.support.states import of_type

ONCE = {"refund": {"check": only_once}}
LOOK_UP = call("lookup_order", order_id=7)


def watching(views):
    """A rule for the reply that keeps its `View`."""
    return {"reply": {"check": lambda args, view: views.append(view)}}


def outcomes(agent, thread="t"):
    return [event["outcome"] for event in of_type(agent.ledger(thread), "tool")]


def test_attempts_have_every_outcome_and_none_of_our_words():
    def silent() -> None:
        pass

    def crash() -> str:
        raise LookupError("no such order")

    def slow() -> str:
        raise TimeoutError

    def figures(top: int = 3) -> dict:
        return {"rows": ["x" * 50] * 500, "top": top}

    views, names = [], ["silent", "crash", "slow", "figures"]
    rules = watching(views) | {"silent": {"after": "figures"}}
    agent = shop(rules, tools=[silent, crash, slow, figures], max_result=100)
    agent.run("Go.", model=ScriptedModel(*map(call, names), call("silent"), "Done."))
    attempts = views[-1].attempts
    assert [one.outcome for one in attempts] == ["stopped", "failed", "unknown", "ok", "ok"]
    assert [one.name for one in views[-1].calls] == ["figures", "silent"]
    assert [attempts[place].result for place in (0, 2, 4)] == ["", "", ""]
    assert "no such order" in attempts[1].result and attempts[1].data is None
    assert (attempts[3].args, attempts[3].data, attempts[3].turn) == ({"top": 3}, figures(), 1)


def test_messages_are_what_the_user_said_and_was_told():
    views = []
    agent, model = shop(watching(views), ["lookup", "reply"]), ScriptedModel(LOOK, "One.")
    agent.run("First?", thread="t", model=model)
    agent.run("Second?", thread="t", model=ScriptedModel("Withheld.", LOOK, "Two."))
    assert [(one.role, one.text, one.turn) for one in views[-1].messages][:3] == [
        ("user", "First?", 1),
        ("assistant", "One.", 1),
        ("user", "Second?", 2),
    ]
    assert "Withheld." not in str(views[-1].messages)


def test_under_since_a_failure_undoes_an_earlier_success():
    script = call("edit"), call("check"), call("check", passes=False), "Done."
    model = ScriptedModel(*script, call("check"), "Done now.")
    assert shop(TESTED).run("Fix it.", model=model).reply == "Done now."
    assert "its latest call did not" in model.seen[4].text


def test_tests_that_ran_beside_an_overdue_edit_are_not_fresh():
    may_land, editors = threading.Event(), []

    def edit() -> str:
        editors.append(threading.current_thread())
        may_land.wait(60)
        return "Edited."

    def landed(seen):
        may_land.set()
        editors[0].join()
        return "Done."

    agent = shop(TESTED, tools=[edit, check], tool_timeout=0.3)
    model = ScriptedModel(call("edit"), call("check"), landed, call("check"), "Done now.")
    assert agent.run("Fix it.", thread="t", model=model).reply.startswith("Done now.\n")
    assert outcomes(agent) == ["unknown", "ok", "ok"]


@pytest.mark.parametrize("message", [None, "Refund it."])
def test_a_cancelled_call_counts_toward_a_limit(message):
    refunds = []

    async def refund(order_id: int) -> str:
        refunds.append(order_id)
        running.cancel()
        await asyncio.Event().wait()

    async def cancelled():
        nonlocal running
        running = asyncio.ensure_future(agent.arun("Go.", thread="t", model=ScriptedModel(REFUND)))
        await asyncio.wait([running])

    agent, running = shop(ONCE, tools=[refund]), None
    asyncio.run(cancelled())
    model = ScriptedModel(*[REFUND] * bool(message), "It may be refunded.")
    agent.run(message, thread="t", model=model)
    assert (refunds, outcomes(agent)) == ([7], ["unknown", *["stopped"] * bool(message)])
    assert "may have taken effect" in model.seen[-1].text


KILLED_IN_A_REFUND = """
import os
from memory_bandit.testing import ScriptedModel
from tests.rules.shop import REFUND, shop

def refund(order_id: int, amount: int = 1) -> str:
    os.kill(os.getpid(), 9)

agent = shop(tools=[refund], approve=["refund"])
agent.run("Go.", thread="t", model=ScriptedModel(REFUND))
agent.run(thread="t", decision="allow", model=ScriptedModel())
"""


def test_a_call_that_a_kill_cut_short_is_not_made_again_unchecked(tmp_path):
    done = subprocess.run([sys.executable, "-c", KILLED_IN_A_REFUND], cwd=ROOT)
    assert done.returncode == -signal.SIGKILL
    copy = shutil.copytree(tmp_path / ".mbw", tmp_path / "copy") / "mbw.db"

    limited = shop(ONCE, approve=["refund"])
    assert "refund(order_id=7" in limited.run(thread="t", model=ScriptedModel("Perhaps.")).notice
    assert outcomes(limited) == ["unknown", "stopped"]

    asked = shop(approve=["refund"]).run(thread="t", db=copy, model=ScriptedModel()).approval
    assert asked["interrupted"] and asked["args"] == {"order_id": 7, "amount": 1}


def test_a_finished_run_leaves_nothing_written_ahead():
    shop(LOOKED_UP).run("Go.", model=ScriptedModel(LOOK, REFUND, "Done."))
    assert shared_database().rows("SELECT * FROM unsaved_events") == []


def test_two_secrets_are_told_apart_and_masked():
    def verify(pin: SecretStr) -> str:
        return "Right."

    def unlock(pin: SecretStr) -> str:
        return "Open."

    views = []
    rules = {"unlock": {"after": "verify", "same": "pin"}} | watching(views)
    agent = shop(rules, tools=[verify, unlock])
    script = call("verify", pin="4817"), call("unlock", pin="9923"), call("unlock", pin="4817")
    agent.run("Open it.", thread="t", model=ScriptedModel(*script, "Open."))
    assert (ran(agent), stopped(agent)) == (["verify", "unlock"], ["unlock"])
    assert "4817" not in str(views[-1].attempts)


def test_a_tool_reads_the_record_too():
    def audit(view: View) -> ToolResult:
        return ToolResult(" ".join(one.outcome for one in view.attempts))

    agent, model = shop(tools=[audit]), ScriptedModel(call("nothing"), call("audit"), "Done.")
    agent.run("Go.", thread="t", model=model)
    assert of_type(agent.ledger("t"), "tool")[-1]["result"] == "stopped"


@pytest.mark.parametrize("name", ["outcomes", "outcomes-ja"])
@pytest.mark.parametrize("format_", [1, 2, 3])
def test_an_older_ledger_gives_the_same_record(format_, name, tmp_path):
    views, fixture = [], Path(make_paused.__file__).with_name(f"paused_{format_}.db")
    agent = make_paused.shop(format_, [], guarded=False, requires=watching(views))
    model = ScriptedModel(otherwise=lambda seen: LOOK_UP if "lookup_order" in seen.owed else "Hi.")
    agent.run("Hello.", thread=name, model=model, db=shutil.copy(fixture, tmp_path))

    def of(tool):
        return [one for one in views[-1].attempts if one.name == tool]

    first, long, raised, _, *_, timed_out, _ = of("lookup_order")
    assert first.args == {"order_id": 7, "currency": "yen"}
    assert first.result == "Order 7 cost 2400 yen." and "[" not in long.result
    assert (raised.outcome, timed_out.outcome, timed_out.result) == ("failed", "unknown", "")
    started = [one for one in of("refund") if one.outcome in ("ok", "failed")]
    assert [(one.args["amount"], one.result) for one in started] == [(500, "Refunded 500 yen.")]


def test_trying_a_missed_turn_again_does_not_forget_its_edit():
    agent = shop({"reply": {"after": "check", "since": "edit", "within": "turn"}})
    for message, script in (("Fix it.", [call("edit")]), (None, [])):
        model = ScriptedModel(*script, otherwise="Done.")
        assert agent.run(message, thread="t", model=model).reply is None


def lost_connection():
    try:
        raise ConnectionResetError
    except OSError as error:
        raise RuntimeError("The bank did not answer.") from error


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        (httpx.ReadTimeout("slow"), "unknown"),
        (subprocess.TimeoutExpired("pay", 1), "unknown"),
        (URLError(TimeoutError()), "unknown"),
        (lost_connection, "unknown"),
        (lambda: ToolResult("Paid.", world={"socket": object()}), "unknown"),
        (ConnectionRefusedError(), "failed"),
        (ValueError("Too much."), "failed"),
    ],
)
def test_a_lost_answer_is_no_failure(ending, outcome):
    def refund(order_id: int):
        if isinstance(ending, Exception):
            raise ending
        return ending()

    agent = shop(tools=[refund])
    agent.run("Go.", thread="t", model=ScriptedModel(REFUND, "Done."))
    assert outcomes(agent) == [outcome]
