"""Pinned notes, speakers, end dates and time zones. The models are scripts."""

import json
import shutil
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from langchain_core.messages import HumanMessage

from memory_bandit import Agent, Bank, InputError, load_agent
from memory_bandit.memory.profile import PROFILE_BYTES
from memory_bandit.models.providers import GEMINI
from memory_bandit.testing import ObedientModel
from tests.support.processes import mbw

FIXTURES = Path(__file__).parent / "fixtures"
TALKER = Agent(workflows={"main": ["reply"]})


@pytest.fixture
def bank():
    return Bank("me", embeddings="none")


def asked(message, agent=TALKER, **choices):
    model = ObedientModel({"memory_new": {"title": "", "text": "-"}})
    agent.run(message, bank="me", embeddings="none", model=model, seed=0, **choices)
    return next(one for one in reversed(model.seen) if not one.wants_profile)


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_any_agent_on_the_bank_is_shown_the_pinned_notes_that_still_hold(bank, lang):
    bank.add("", "I am vegetarian.", pinned=True, created_at="2024-05-01")
    bank.add("", "Not pinned.")
    bank.add("", "I am abroad.", pinned=True, valid_until="2020-01-31")
    bank.add("", "Moved.", supersedes=bank.add("", "I live in Osaka.", pinned=True))
    text = asked("Dinner?", lang=lang).text
    assert "[memory:100000] (2024-05-01): I am vegetarian." in text
    assert not any(word in text for word in ("Not pinned", "abroad", "Osaka"))
    assert [note["text"] for note in bank.profile()] == ["I am vegetarian."]


def test_a_change_is_added_to_the_request_and_the_profile_outlasts_a_summary(bank):
    bank.add("", "I am vegetarian.", pinned=True)
    seen = [asked("One.", thread="t"), asked("Two.", thread="t")]
    bank.add("", "Answer in French.", pinned=True)
    seen.append(asked("Three.", thread="t"))
    assert all(b.messages[: len(a.messages)] == a.messages for a, b in pairwise(seen))
    assert [one.text.count("<profile>") for one in seen] == [1, 1, 2]
    for _ in range(3):
        last = asked("word " * 200, thread="t", summary_threshold=300)
    assert "A summary." in last.text and last.text.count("Answer in French.") == 1


def test_a_full_profile_keeps_the_newest_and_says_what_is_left_out(bank):
    for number in range(30):
        bank.add("", f"Wish {number}: " + "word " * 40, pinned=True)
    bank.add("", "x" * PROFILE_BYTES, pinned=True)
    shown = [note["shown"] for note in bank.profile()]
    assert shown == [False] * 15 + [True] * 15 + [False]
    text = asked("Hi.").text
    assert "Wish 29" in text and "Wish 14" not in text and "did not fit: 16." in text
    assert "Left out" in mbw("memory", "profile", "--bank", "me").stdout


def test_lines_that_a_model_chose_do_not_push_out_one_that_a_person_pinned(bank):
    bank.add("", "I am allergic to peanuts. " * 10, pinned=True)
    said = bank.add("", "Morning!", kind="chat")
    for number in range(30):
        bank.add("", f"{number}: " + "word " * 40, pinned=True, speaker="user", evidence=[said])
    shown = [note["shown"] for note in bank.profile()]
    assert shown[:2] == [True, False] and shown[-1]


def test_commands_and_the_chat_judge_and_show_dates_in_the_users_zone(bank, gemini):
    # At any hour, the one zone is at least a day behind the other.
    west, east = "Etc/GMT+12", "Pacific/Kiritimati"
    day = str(datetime.now(ZoneInfo(west)).date())
    fields = {"pinned": True, "valid_until": day, "created_at": "2020-03-04T11:00Z"}
    key = bank.add("", "I am on antibiotics.", **fields)
    load_agent("assistant").run("Hi.", thread="t", bank="me", timezone=west, model=ObedientModel())
    line = f"{key}  2020-03-03"
    search = ["search", "antibiotics", "--words", "--until", "2020-03-03"]
    for command in (["profile"], ["list"], ["show", key], search):
        assert line in mbw("memory", *command, "--bank", "me", "--timezone", west).stdout
        assert line in mbw("memory", *command, "--thread", "t").stdout
    chat = ["chat", "--thread", "t", "--model", GEMINI]
    for command in ("/profile", "/notes", "/new\n/profile"):
        assert line in mbw(*chat, input=f"{command}\n").stdout
    assert "is empty" in mbw("memory", "profile", "--thread", "t", "--timezone", east).stdout


def test_the_model_cannot_reword_a_pinned_note(bank):
    key = bank.add("", "I am vegetarian.", pinned=True)
    append = next(tool for tool in bank.as_tools() if tool.name == "memory_append_string")
    assert "read-only" in append.invoke({"memory_id": key, "string_to_append": "Not really."})
    assert bank.get(key)["text"] == "I am vegetarian."


def test_the_command_line_pins_a_note_and_shows_its_evidence(bank):
    said = bank.add("", "Hello. I am vegetarian.", kind="chat")
    key = bank.add("", "I am vegetarian.", evidence=[said])
    mbw("memory", "edit", key, "--bank", "me", "--pin", "--valid-until", "2999/1/31")
    [line] = json.loads(mbw("memory", "profile", "--bank", "me", "--json").stdout)
    assert (line["valid_until"], line["sources"]) == ("2999-01-31", [bank.get(said)])


def test_two_people_keep_their_own_words(bank):
    assistant = load_agent("assistant")
    for name in ("Ann", "Bo"):
        asked(HumanMessage("I am allergic to nuts.", name=name), assistant)
    bank.add("", "As you are allergic, avoid it.", kind="chat", speaker="assistant")
    text = asked(HumanMessage("Who did you call allergic?", name="Bo"), assistant).messages[-1].text
    assert "Bo: Who did you call allergic?" in text and "a later line corrects" not in text
    assert all(f"(chat, {who}," in text for who in ("Ann", "Bo", "your own earlier answer"))


def test_messages_that_arrive_together_are_kept_each_with_its_speaker(bank):
    said = [HumanMessage("Tea, please.", name="Ann"), HumanMessage("Coffee.")]
    graph = load_agent("assistant").graph(model=ObedientModel(), bank="me", embeddings="none")
    graph.invoke({"messages": said}, {"configurable": {"thread_id": "t"}})
    kept = [(note["speaker"], note["text"]) for note in bank.export() if note["kind"] == "chat"]
    assert kept == [("Ann", "Tea, please."), ("user", "Coffee."), ("assistant", "The answer.")]


def test_a_speaker_does_not_carry_over_to_the_next_message(bank):
    for message in (HumanMessage("Tea?", name="Ann"), "Coffee?"):
        asked(message, load_agent("assistant"), thread="t")
    assert [note["speaker"] for note in bank.export()][::2] == ["Ann", "user"]


@pytest.mark.parametrize("padding", [5, 60])
def test_the_fact_at_the_end_of_a_long_message_is_recalled(bank, padding):
    story = "I saw the doctor. " + "The room was full and I waited for hours. " * padding
    bank.add("", f"{story}I must take apixaban.", kind="chat")
    text = asked("What did the doctor say?", load_agent("assistant")).text
    assert "apixaban" in text and ("(cut short;" in text) == (padding == 60)


def test_a_fact_that_has_ended_is_marked_and_ranks_lower(bank):
    current = bank.add("", "I stay at the Ritz hotel.", valid_until="2999-01-01")
    ended = bank.add("", "I stay at the Savoy hotel.", valid_until="2020-01-01")
    assert [hit["id"] for hit in bank.search("hotel")] == [current, ended]
    text = asked("Which hotel?", load_agent("assistant")).text
    assert "ended 2020-01-01" in text and "until 2999-01-01" in text


@pytest.mark.parametrize(
    ("zone", "day"), [("Pacific/Kiritimati", "2025-03-05"), ("Pacific/Pago_Pago", "2025-03-04")]
)
def test_days_are_those_of_the_users_time_zone(zone, day):
    bank = Bank("me", embeddings="none", timezone=zone)
    bank.add("", "A walk at noon.", created_at="2025-03-04T12:00Z")
    bank.add("", "A walk on that day.", created_at=day)
    assert len(bank.search("walk", since=day, until=day)) == 2
    assert not bank.search("walk", until="2025-03-03") + bank.search("walk", since="2025-03-06")
    before = datetime.now(ZoneInfo(zone)).date()
    text = asked("Which walk?", load_agent("assistant"), timezone=zone).text
    assert text.count(f"({day})") == 2
    assert any(f"{today}." in text for today in (before, datetime.now(ZoneInfo(zone)).date()))


@pytest.mark.parametrize("name", ["tokyo", "asia/tokio", "../Asia/Tokyo"])
def test_an_unknown_time_zone_is_refused_with_the_nearest(name):
    with pytest.raises(InputError, match="Asia/Tokyo"):
        asked("Hi.", timezone=name)


def test_notes_of_format_3_and_an_export_of_format_2_open_whole(bank, tmp_path):
    export = FIXTURES / "export-2.jsonl"
    records = [json.loads(line) for line in export.read_text("utf-8").splitlines()]
    stored = Bank("me", shutil.copy(FIXTURES / "notes-3.db", tmp_path), "none")
    bank.import_from(export)
    for notes in (bank.export(), stored.export()):
        for note, record in zip(notes, records, strict=True):
            assert note | record | {"format": 2} == note | {"format": 2}
    assert [(note["speaker"], note["valid_until"]) for note in stored.profile()] == [
        ("Ann", "2999-01-31")
    ]


def test_notes_of_format_4_and_an_export_of_format_3_open_whole(bank, tmp_path):
    export = FIXTURES / "export-3.jsonl"
    records = [json.loads(line) for line in export.read_text("utf-8").splitlines()]
    stored = Bank("me", shutil.copy(FIXTURES / "notes-4.db", tmp_path), "none")
    bank.import_from(export)
    for notes in (bank.export(), stored.export()):
        for note, record in zip(notes, records, strict=True):
            assert note | record | {"format": 3} == note | {"format": 3}
    assert [(one["quote"], one["poignancy"]) for one in stored.profile()] == [
        ("reply in French", 7)
    ]


def test_an_export_that_marks_consolidated_messages_opens_whole(bank):
    export = FIXTURES / "export-2-consolidated.jsonl"
    bank.import_from(export)
    records = [json.loads(line) for line in export.read_text("utf-8").splitlines()]
    for note, record in zip(bank.export(), records, strict=True):
        assert note | record | {"format": 2} == note | {"format": 2}
    assert [note.get("consolidated") for note in bank.export()] == [True, None]
