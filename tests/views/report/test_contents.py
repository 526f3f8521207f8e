import json
from contextlib import closing

import pytest

from memory_bandit import Agent, Task
from memory_bandit.cli.commands.threads import fork
from memory_bandit.errors import ModelError
from memory_bandit.storage.connect import shared_database
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.views.notebook.cleaning import MAX_TEXT, cleaned
from tests.support.postgres import location  # noqa: F401
from tests.views.report.threads import contents_of, play_maze, reported, talker

pytestmark = pytest.mark.xdist_group("report")  # one worker plays the game


def unpacked(data):
    for round_ in data["rounds"]:
        for event in map(data["events"].__getitem__, round_["events"]):
            if side := {"turn_start": "before", "turn_end": "after"}.get(event["type"]):
                rows = [data["rows"][row] for row in data["pictures"][round_[side]]]
                event = {**event, "picture": "\n".join(rows)}
            yield {**event, "turn": round_["turn"]}


def test_the_page_holds_the_whole_ledger(game):
    db, path = game
    assert list(unpacked(contents_of(path))) == Agent().ledger("game", db=db)


def test_the_entries_add_up_to_the_threads_totals(game):
    db, path = game
    data = contents_of(path)
    total = {key: sum(e[key] for e in data["entries"]) for key in ("hits", "met", "model_calls")}
    summaries = [e for e in Agent().ledger("game", db=db) if e.get("purpose") == "summary"]
    assert total["hits"] == total["met"] == data["header"]["obligations"]["drawn"]
    assert summaries
    assert total["model_calls"] + len(summaries) == data["header"]["usage"]["model_calls"]


def test_a_childs_verdict_goes_to_the_entry_that_started_it(chat):
    counts = {
        (e["workflow"], e["tool_name"]): (e["hits"], e["met"], e["given_up"], e["model_calls"])
        for e in contents_of(chat)["entries"]
    }
    assert counts == {
        ("workflow:main", "workflow_do"): (3, 2, 1, 0),
        ("workflow:check", "memory_read"): (3, 2, 1, 6),
        ("workflow:main", "reply"): (2, 2, 0, 4),
        ("workflow:main", "memory_read"): (2, 2, 0, 0),
    }


def test_a_fork_has_only_its_own_past(location, tmp_path):  # noqa: F811
    with closing(shared_database(location)):
        play_maze(location, max_turns=5, options={"quiz": False})
        whole = contents_of(reported(location, "game", tmp_path))
        fork("game", 1, "early", location)
        path = reported(location, "early", tmp_path)
    early = contents_of(path)
    assert list(unpacked(early)) == [event for event in unpacked(whole) if event["turn"] == 1]
    assert early["notes"]["total"] < whole["notes"]["total"]
    assert "Unfinished" in path.read_text(encoding="utf-8")
    assert str(location) not in path.read_text(encoding="utf-8")


def test_a_thread_that_failed_before_its_first_turn_says_why(db, tmp_path):
    def brief(view):
        raise RuntimeError("no briefing today")

    with pytest.raises(RuntimeError):
        talker(task=Task(brief=brief)).run("Hi", thread="t", db=db, model=ScriptedModel())
    data = contents_of(reported(db, "t", tmp_path))
    assert (data["header"]["status"], data["rounds"]) == ("failed", [])
    assert "no briefing today" in data["header"]["reason"]


def test_past_the_limit_the_notes_last_used_are_kept(db, tmp_path, monkeypatch):
    monkeypatch.setattr("memory_bandit.views.report.notes.MAX_NOTES", 2)
    notes = [{"title": title, "text": "."} for title in "abcd"]
    model = ScriptedModel(call("memory_read", memory_id="memory:1000"), "Done.")
    talker(notes=notes).run("Hi", thread="t", db=db, model=model)
    path = reported(db, "t", tmp_path)
    assert [note["title"] for note in contents_of(path)["notes"]["shown"]] == ["a", "d"]
    assert "That is the limit" in path.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ('my key is a"quoted<key>value', "quoted"),
        ("キーはAIza" + "x" * 35 + "です", "x" * 35),
        ("Bearer sk-" + "y" * 40, "y" * 40),
        ("postgresql://me:hunter2@localhost/db", "hunter2"),
    ],
)
def test_secrets_never_reach_the_page(db, tmp_path, monkeypatch, text, secret):
    model = ScriptedModel(call("memory_new", title=text, text=text), call("x", **{text: 1}), text)
    agent = talker()
    agent.run(text, thread="t", db=db, model=model)
    with pytest.raises(ModelError):
        agent.run(text, thread="t", db=db, model=ScriptedModel(otherwise=ModelError(text)))
    monkeypatch.setenv("SHOP_API_KEY", 'a"quoted<key>value')
    assert secret not in reported(db, "t", tmp_path).read_text(encoding="utf-8")


def test_ordinary_text_is_not_taken_for_a_secret():
    texts = ["task-" + "a" * 40, "https://example.com:8080/a@b", "memory:1000"]
    assert cleaned(texts) == texts


def test_values_that_a_browser_would_misread_become_text():
    given = [float("nan"), float("-inf"), 2**60, "\ud800", "a" * (MAX_TEXT + 1500)]
    *numbers, surrogate, long = json.loads(json.dumps(cleaned(given), allow_nan=False))
    assert (numbers, surrogate) == (["nan", "-inf", str(2**60)], "\ufffd")
    assert long == "a" * MAX_TEXT + "\n[1,500 more characters are left out]"
