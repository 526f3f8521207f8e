"""Dates, and notes that supersede others."""

import os
import time
from datetime import date

import pytest

from memory_bandit import Agent, Bank, InputError, load_agent
from memory_bandit.testing import ScriptedModel, call
from tests.support.processes import mbw_json
from tests.support.states import of_type


@pytest.fixture
def bank():
    bank = Bank("me")
    for day in ("2019-05-06", "2024-02-29", "2024-03-01"):
        bank.add("Trip", f"A flight tomorrow, booked in {day[:4]}{day[5:7]}.", created_at=day)
    return bank


@pytest.fixture(params=["UTC", "America/Los_Angeles", "Asia/Tokyo"])
def zone(request, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(os.environ, "TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def results(*calls, **agent):
    agent, model = Agent(workflows={"main": ["reply"]}, **agent), ScriptedModel(*calls, "Done.")
    thread = agent.run("Hi.", bank="me", model=model).thread
    assert f"{date.today()}" in model.seen[0].text
    return [event["result"] for event in of_type(agent.ledger(thread), "tool")]


def test_every_hit_list_and_read_shows_its_date(bank, zone):
    searches = [call(f"memory_{k}_search", search_str="flight") for k in ("words", "semantic")]
    lists = [call("memory_list_recent"), call("memory_list_random")]
    for result in results(*searches, *lists, call("memory_read", memory_id="100000")):
        assert "Trip (2019-05-06)" in result


@pytest.mark.parametrize(
    ("span", "days"),
    [
        ({"since": "2024-03-01"}, ["2024-03-01"]),
        ({"until": "2024-02-29", "since": date(2020, 1, 1)}, ["2024-02-29"]),
        ({"since": "2024-02", "until": "Feb 2024"}, ["2024-02-29"]),
        ({"until": "2019"}, ["2019-05-06"]),
    ],
)
@pytest.mark.parametrize("words", [False, True])
def test_a_range_takes_whole_days(bank, zone, span, days, words):
    assert [hit["created_at"][:10] for hit in bank.search("flight", words=words, **span)] == days


def test_the_tools_and_the_command_take_a_range_and_refuse_a_bad_one(bank):
    asked = [call("memory_semantic_search", search_str="flight", until=u) for u in ("2020", "soon")]
    found, refused = results(*asked)
    assert found.count("Trip") == 1 and "dates such as" in refused
    assert len(mbw_json("memory", "search", "flight", "--bank", "me", "--since", "2024")) == 2
    for span in ({"since": "03/04/2024"}, {"since": "2024", "until": "2023"}):
        with pytest.raises(InputError, match="since"):
            bank.search("flight", **span)


@pytest.mark.parametrize("named", ["6 May 2019", "May 6th, 2019", "2019-05", "2019年5月6日"])
def test_a_date_in_the_query_lifts_the_notes_of_that_time(bank, named):
    assert bank.search(f"the flight of {named}")[0]["id"] == "memory:100000"


def test_the_latest_note_comes_first_even_if_only_the_old_ones_match():
    bank = Bank("me")
    old = [bank.add("Home", f"The user lives in Osaka, note {number}.") for number in range(10)]
    saved, found = results(
        call("memory_new", title="Moved", text="Kyoto it is.", supersedes=old),
        call("memory_semantic_search", search_str="where the user lives"),
    )
    assert "Kyoto" in found.splitlines()[0] and "outdated by memory:100010" in found
    latest = bank.add("Moved again", "Tokyo.", supersedes="100010")
    assert bank.search("where the user lives")[0]["id"] == latest and "100010" in saved
    with pytest.raises(InputError, match="that it supersedes"):
        bank.update(latest, superseded_by=old[0])


def test_marks_follow_an_import_under_other_ids(tmp_path):
    bank, other = Bank("me"), Bank("other")
    bank.add("", "Tokyo.", supersedes=bank.add("", "Osaka."))
    bank.export(tmp_path / "notes.jsonl")
    other.add("", "Something else.")
    other.import_from(tmp_path / "notes.jsonl")
    notes = {note["text"]: note for note in other.export()}
    assert notes["Osaka."]["superseded_by"] == notes["Tokyo."]["id"]


def test_a_game_never_sees_the_calendar():
    maze = load_agent("maze")
    thread = maze.run(seed=1, max_turns=6, bank="me", options={"associative": True}).thread
    assert f"{date.today()}" not in str(maze.ledger(thread))
