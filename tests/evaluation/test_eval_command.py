"""`mbw eval` end to end, with scripted players."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from memory_bandit.cli.main import app
from memory_bandit.errors import InputError
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import list_threads

TOYS = Path(__file__).with_name("toys.py")
ALONE = ("--variant", "configured")


def mbw(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def evaluated(toy, *words, status=0):
    done = mbw("eval", f"{TOYS}:{toy}", "--json", "--jobs", 1, *words)
    assert done.exit_code == status, done.stderr
    return json.loads(done.stdout)


def figures(report):
    return [(variant["metrics"], variant["differences"]) for variant in report["variants"]]


def marked(report):
    differences = report["variants"][1]["differences"]
    return {metric for metric, found in differences.items() if found["significant"]}


def cases_file(tmp_path, *cases):
    lines = (json.dumps({"input": given, "expected": expected}) for given, expected in cases)
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    return tmp_path / "cases.jsonl"


def test_a_planted_difference_is_reported_as_json_a_table_and_a_plot(tmp_path):
    report = evaluated("noisy", "--seeds", 10)
    assert marked(report) == {"score", "calls", "score_per_call", "tokens"}
    score = report["variants"][1]["differences"]["score"]
    assert score["low"] < -5 < score["high"] < 0
    assert (report["used"], report["comparisons"], report["spent"]["calls"]) == (10, 6, 30)

    again = mbw("eval", f"{TOYS}:noisy", "--seeds", 10, "--plot", tmp_path / "plot.svg")
    assert "spent 0 calls" in again.stderr
    assert sum(line.endswith("  *") for line in again.stdout.splitlines()) == 4
    drawn = "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    for shown in (again.stdout, drawn):
        assert "`script` is a rule-based player" in shown and "at most 5%" in shown
        assert f"{score['mean']:.2f}" in shown
    assert "The same for every seed: success 100%, turns" in drawn and drawn.count("success") == 1
    assert "practise" in mbw("show", report["runs"][0]["thread"]).stdout

    unfinished = ("--name", "other", "--max-calls", 1, "--plot", tmp_path / "plot.svg")
    stopped = mbw("eval", f"{TOYS}:noisy", *unfinished)
    assert "Wrote" in again.stderr and "Wrote" not in stopped.stderr and stopped.exit_code == 3
    assert "at most 5%" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize("rounds", [1, pytest.param(100, marks=pytest.mark.slow)])
def test_identical_variants_seldom_differ(rounds):
    reports = [evaluated("idle", *ALONE * 2, "--seeds", 8, "--name", n) for n in range(rounds)]
    assert all(report["variants"][1]["differences"]["score"]["mean"] for report in reports)
    alarms = sum(bool(marked(report)) for report in reports)
    print(f"{alarms} of {rounds} evaluations marked a difference")
    assert alarms <= 0.05 * rounds


@pytest.mark.parametrize("budget", [("--max-calls", 7), ("--max-tokens", 770)])
def test_a_budget_stops_it_and_the_same_command_repeats_nothing(budget):
    words = ("--seeds", 2, "--option", "turns=2")
    stopped = evaluated("steady", *words, *budget, status=3)
    assert stopped["spent"] == {"calls": 7, "tokens": 770} and budget[0] in stopped["reason"]
    assert (stopped["status"], stopped["used"], stopped["planned"]) == ("stopped", 1, 2)
    finished = evaluated("steady", *words, *budget)
    assert finished["spent"]["calls"] == 5
    assert figures(finished) == figures(evaluated("steady", *words, "--name", "undisturbed"))


def test_runs_after_an_unfinished_one_do_not_count():
    evaluated("steady", "--seed", 2, "--seeds", 1)
    done = mbw("eval", f"{TOYS}:steady", "--seeds", 3, "--max-calls", 4, "--jobs", 1)
    assert "INCOMPLETE: only the first 1 of 3 seeds" in done.stdout
    assert "Too few seeds" in done.stdout and "same command" in done.stderr


def test_the_turn_limit_covers_a_whole_run_and_is_a_failure():
    words = (*ALONE, "--seeds", 1, "--option", "turns=9", "--max-turns", 3, "--max-calls", 4)
    evaluated("steady", *words, status=3)
    [run] = evaluated("steady", *words)["runs"]
    assert (run["turns"], run["success"], run["status"]) == (3, False, "stopped")


def test_success_can_ask_for_a_score():
    report = evaluated("steady", *ALONE, "--seeds", 2, "--min-score", 6)
    assert [(run["score"], run["success"]) for run in report["runs"]] == [(5, False), (6, True)]


def test_a_failed_run_stops_it_and_is_tried_again(monkeypatch):
    monkeypatch.setenv("TOY_FAILS", "1")
    failed = evaluated("steady", *ALONE, "--seeds", 3, status=1)
    assert "a bug in the task" in failed["reason"] and failed["used"] == 1
    monkeypatch.delenv("TOY_FAILS")
    assert evaluated("steady", *ALONE, "--seeds", 3)["spent"]["calls"] == 2


def test_variants_change_the_agent_and_its_settings():
    specs = ["configured", "learn, LANG=JA", f"agent={TOYS}:idle", "model=script"]
    report = evaluated("steady", "--seeds", 1, *(f"--variant={spec}" for spec in specs))
    plain, learning, other, same = report["runs"]
    assert same["thread"] == plain["thread"] and other["calls"] == 0
    assert '"learning"' in mbw("show", learning["thread"], "--json").stdout
    assert '"learning"' not in mbw("show", plain["thread"], "--json").stdout


def test_cases_are_scored_and_share_no_memory(tmp_path):
    told, untold = (["My dog is Rex.", "His name?"], "rex"), ("My dog's name?", "Rex")
    words = (*ALONE, "--cases", cases_file(tmp_path, told, untold), "--max-calls", 5)
    evaluated("parrot", *words, status=3)
    report = evaluated("parrot", *words)
    assert [(run["turns"], run["success"]) for run in report["runs"]] == [(2, True), (1, False)]
    assert report["unit"] == "case" and "score" not in report["variants"][0]["metrics"]
    assert shared_database().rows("SELECT 1 FROM bank_revisions") == []


def test_calls_that_need_approval_are_refused_unless_allowed():
    words = (*ALONE, "--seeds", 1, "--input", "Refund me.")
    assert not evaluated("cashier", *words)["runs"][0]["success"]
    assert evaluated("cashier", *words, "--allow")["runs"][0]["success"]


def test_an_edited_agent_file_is_run_afresh(tmp_path):
    def thread():
        done = mbw("eval", tmp_path / "toy.py:idle", *ALONE, "--seeds", 1, "--json")
        return json.loads(done.stdout)["runs"][0]["thread"]

    (tmp_path / "toy.py").write_text(TOYS.read_text())
    before = thread()
    assert thread() == before
    (tmp_path / "toy.py").write_text(TOYS.read_text().replace("1.5", "2.5"))
    assert thread() != before


def test_the_maze_takes_its_options():
    done = mbw("eval", "maze", "--variant=off", "--seeds=1", "--size=7x7", "--no-quiz", "--json")
    [run] = json.loads(done.stdout)["runs"]
    assert run["success"] and run["score"] == 60 and "rule-based" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["maze", "--variant", "lern"], "the nearest is 'learn'"),
        (["maze", "--variant", "lang=fr"], "lang=fr: lang"),
        (["maze", "--variant", "off", "--variant", "agent=nothing.yaml"], "no agent or agent file"),
        (["maze", "--size", "2x2"], "too small"),
        (["maze", "--alpha", "nan"], "--alpha"),
        (["maze", "--max-calls", "0"], "--max-calls"),
        (["maze", "--seeds", "100000"], "the limit is"),
        (["maze", "--name", "a\nb"], "control character"),
        (["maze", "--plot", "plot.png"], "ends in .svg"),
        (["maze", "--plot", "nowhere/plot.svg"], "no folder"),
        ([f"{TOYS}:parrot"], "--cases"),
        (["assistant", "--input", "Hi"], "needs a language model"),
    ],
)
def test_bad_input_is_refused_before_any_run(words, message):
    with pytest.raises(InputError, match=message):
        mbw("eval", *words)
    assert list_threads(shared_database()) == []


def test_workers_share_one_budget_and_give_the_same_figures():
    words = ("--seeds", 2, "--option", "turns=2")
    assert (
        evaluated("steady", *words, "--jobs", 2, "--max-calls", 9, status=3)["spent"]["calls"] == 9
    )
    finished = evaluated("steady", *words)
    assert finished["spent"]["calls"] == 3
    assert figures(finished) == figures(evaluated("steady", *words, "--name", "one-worker"))


@pytest.mark.slow
def test_a_worker_that_dies_is_reported(monkeypatch):
    monkeypatch.setenv("TOY_DIES", "1")
    assert "died" in evaluated("steady", "--seeds", 1, "--jobs", 2, status=1)["reason"]


@pytest.mark.skipif(os.name != "posix", reason="signals")
@pytest.mark.slow
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_no_worker_outlives_it(how):
    command = [sys.executable, "-m", "memory_bandit", "eval", f"{TOYS}:steady", "--seeds=1"]
    with subprocess.Popen(
        [*command, "--jobs=2"],
        env=os.environ | {"TOY_PAUSE": "600", "PYTHONPATH": str(TOYS.parents[2])},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        assert any("a tool that prints" in line for line in process.stderr)
        if how == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        told = process.communicate(timeout=50)[1]  # it ends once no worker holds the pipe
    assert "Traceback" not in told
    assert how == "kill" or (process.returncode == 130 and "same command" in told)
    assert evaluated("steady", "--seeds", 1)["runs"][0]["calls"] == 2
