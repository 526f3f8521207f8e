"""Periods in words, and the exchanges that a question about one gets. Scripts are the models."""

import re
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from memory_bandit import Bank, load_agent
from memory_bandit.memory.periods import end_named, periods_in
from memory_bandit.testing import ScriptedModel, call

TODAY = date(2027, 4, 14)  # a Wednesday
PERIODS = {
    "yesterday": ("昨日", "04-13", "04-13"),
    "the day before yesterday": ("一昨日", "04-12", "04-12"),
    "3 days ago": ("3日前に", "04-11", "04-11"),
    "this week": ("今週", "04-12", "04-18"),
    "last week": ("先週", "04-05", "04-11"),
    "two weeks ago": ("先々週", "03-29", "04-04"),
    "last month": ("先月", "03-01", "03-31"),
    "in March": ("3月に", "03-01", "03-31"),
    "on Monday": ("月曜日に", "04-12", "04-12"),
    "on the 3rd": ("3日に", "04-03", "04-03"),
    "on March 20": ("3月20日に", "03-20", "03-20"),
    "on 20 March 2027": ("2027年3月20日に", "03-20", "03-20"),
    "between March 30 and April 2": ("3月30日から4月2日までに", "03-30", "04-02"),
    "the week before last": ("先々週", "03-29", "04-04"),
    "on Tuesday last week": ("先週の火曜日に", "04-06", "04-06"),
    "on Monday of last week": ("先週月曜日に", "04-05", "04-05"),
    "since Friday": ("金曜日以降に", "04-09", "04-14"),
}


def questions(english):
    return f"What did you recommend {english}?", f"{PERIODS[english][0]}何をすすめてくれましたか"


@pytest.mark.parametrize("english", PERIODS)
def test_a_phrase_names_whole_days(english):
    days = tuple(date.fromisoformat(f"2027-{day}") for day in PERIODS[english][1:])
    assert [periods_in(text, TODAY) for text in questions(english)] == [[days], [days]]


@pytest.mark.parametrize(
    ("text", "year", "month"),
    [
        ("in March last year", 2026, 3),
        ("in January two years ago", 2025, 1),
        ("一昨年の3月に", 2025, 3),
        ("去年12月に", 2026, 12),
    ],
)
def test_a_month_is_read_within_its_year(text, year, month):
    assert periods_in(text, TODAY) == [(date(year, month, 1), date(year, month, 31))]


def test_the_end_of_the_month_is_an_end():
    assert end_named("I am in Oslo until the end of the month.", TODAY) == date(2027, 4, 30)


@pytest.mark.parametrize(("kana", "kanji"), [("きのう", "昨日"), ("おととい", "一昨日")])
def test_a_day_may_be_written_in_kana(kana, kanji):
    assert periods_in(kana, date(2027, 1, 6)) == periods_in(kanji, date(2027, 1, 6)) != []


def test_a_stretch_ends_today():
    assert periods_in("in the past 3 days", TODAY) == [(date(2027, 4, 11), TODAY)]
    assert periods_in("over the last week", TODAY) == [(date(2027, 4, 7), TODAY)]


@pytest.mark.parametrize(
    "text",
    [
        "We sat in the sun.",
        "May I march?",
        "My code is 4417.",
        "On the 3rd floor",
        "5/6",
        "31 June",
        "before last week",
        "先週より前に",
    ],
)
def test_other_words_are_no_period(text):
    assert periods_in(text, TODAY) == []


PARTS = ["until ", "the ", "last ", "in ", "May ", "week ", "years ", "ago", "9999", "31", "th"]
PARTS += ["まで", "から", *"0-/ 年月日前"]


@given(
    st.lists(st.sampled_from(PARTS), max_size=8).map("".join),
    st.dates(date(1990, 1, 1), date(2100, 1, 1)),
)
def test_any_text_gives_periods_in_order_and_no_end_that_has_passed(text, today):
    assert all(first <= last for first, last in periods_in(text, today))
    assert (end_named(text, today) or today) >= today


@pytest.mark.parametrize(
    ("zone", "lang"), [("Pacific/Kiritimati", "en"), ("Pacific/Pago_Pago", "ja")]
)
def test_over_a_month_a_question_about_a_period_has_that_periods_exchanges(zone, lang):
    """Two exchanges a day stand at its first and last minutes, on another day in UTC."""
    bank, said = Bank("me", embeddings="none"), {}
    for back in range(31, 0, -1):
        day = TODAY - timedelta(back)
        for clock in ("00:01", "23:59") if day.month == 4 else ("23:59",):
            when = datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=ZoneInfo(zone))
            asked = bank.add("", f"A book, please, q{len(said)}.", kind="chat", created_at=when)
            answer = {"kind": "chat", "speaker": "assistant", "evidence": [asked]}
            bank.add("", f"I recommend a{len(said)}.", created_at=when, **answer)
            said[str(len(said))] = f"{day:%m-%d}"
    assistant, choices = load_agent("assistant"), {"timezone": zone, "lang": lang, "seed": 1}
    for english, (_, first, last) in PERIODS.items():
        model, question = ScriptedModel("Those."), questions(english)[lang == "ja"]
        with time_machine.travel(datetime(2027, 4, 14, 0, 5, tzinfo=ZoneInfo(zone)).timestamp()):
            assistant.run(question, bank="me", embeddings="none", model=model, **choices)
        wanted = [number for number, day in said.items() if first <= day <= last]
        assert wanted and re.findall(r"recommend a(\d+)", model.seen[0].text) == wanted, question
        assert set(wanted) <= set(re.findall(r"q(\d+)", model.seen[0].text)), question


@pytest.mark.parametrize(
    ("question", "is_past"),
    [
        ("What should I cook on Monday?", False),
        ("月曜日の予定は？", False),
        ("What did we cook on Monday?", True),
        ("What should I do with yesterday's rice?", True),
    ],
)
def test_a_weekday_in_a_question_about_the_future_is_the_next(question, is_past):
    Bank("me", embeddings="none").add("", "Hello.", kind="chat", created_at="2020-01-01")
    model = ScriptedModel("Rice.")
    with time_machine.travel("2027-01-06 12:00"):
        load_agent("assistant").run(question, bank="me", embeddings="none", model=model, seed=1)
    assert ("Nothing was said on" in model.seen[0].text) == is_past


def test_the_model_is_told_when_nothing_was_said_then():
    bank = Bank("me", embeddings="none")
    bank.add("", "I recommend Emma.", kind="chat", speaker="assistant", created_at="2020-01-01")
    model = ScriptedModel("Nothing.")
    load_agent("assistant").run(
        questions("yesterday")[0], bank="me", embeddings="none", model=model
    )
    assert "Emma" not in model.seen[0].text
    assert (
        f"(Nothing was said on {date.today() - timedelta(1)}. Notes of other days"
        in model.seen[0].text
    )


def test_a_range_with_no_query_lists_whole_exchanges_with_whom_they_were_for():
    bank, day = Bank("me", embeddings="none"), date.today() - timedelta(1)
    bank.add("", "Too old.", kind="chat", created_at="2020-01-01")
    asked = bank.add("", "Which bike?", kind="chat", speaker="Ken", created_at=day)
    bank.add("", "A red one.", kind="chat", speaker="assistant", evidence=[asked], created_at=day)
    assert [hit["snippet"] for hit in bank.search("", since=day)] == ["A red one.", "Which bike?"]
    listing = call("memory_semantic_search", since="yesterday", until="yesterday")
    model = ScriptedModel(listing, "Fine.")
    load_agent("assistant").run("Hello.", bank="me", embeddings="none", model=model)
    assert model.seen[1].messages[-1].text.splitlines() == [
        f"[memory:100001] (chat, Ken, {day}): Which bike?",
        f"[memory:100002] (chat, your own earlier answer to Ken, {day}): A red one.",
    ]
