"""The assistant in the whole harness. The models are scripts, and say nothing of real ones."""

import asyncio
import re
from dataclasses import replace
from datetime import date

import pytest

from memory_bandit import Agent, Bank, InputError, load_agent
from memory_bandit.agents.loading import load_definition
from memory_bandit.runtime.new_thread import _warn_of_no_embedder
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.toolkit.tools import today_by

NO_PROFILE = 3  # a seed whose first turn does not draw `/sys/consolidate`
CANDLES = {
    "en": {
        "document": "Mickey Mouse was born on 1928-11-18.",
        "question": "Candles cost 100 yen each. How much for Mickey Mouse's next birthday?",
        "query": "When was Mickey Mouse born?",
        "action": "Thought: I need this.\nAction: {}\nAction Input: {}\nObservation: 1999-01-01",
        "nothing": "none",
        "answer": "Final Answer: {}",
    },
    "ja": {
        "document": "ミッキーマウスの誕生日は1928-11-18です。",
        "question": "ろうそくは1本100円です。ミッキーマウスの次の誕生日にはいくらかかりますか。",
        "query": "ミッキーマウスの誕生日",
        "action": "思考：調べます。\n行動︓{}\n行動の入力：{}\n観察：1999-01-01",
        "nothing": "無し",
        "answer": "最終回答：{}",
    },
}


def candle_script(words, protocol):
    """Knows the method, and takes every number from what the tools answered."""

    def act(name, **args):
        if protocol == "native":
            return call(name, **args)
        return words["action"].format(name, next(iter(args.values()), words["nothing"]))

    def work_out(seen):
        *_, (born, birthday), (year, day) = re.findall(r"(\d{4})-(\d\d-\d\d)", seen.text)
        return act("calculator", expression=f"({year} + {int(day >= birthday)} – {born}) × 100")

    def answer(seen):
        cost = int(re.search(r"\d+", seen.messages[-1].text)[0])
        return ("{}" if protocol == "native" else words["answer"]).format(f"{cost:,} yen")

    return ScriptedModel(
        act("search", query=words["query"]),
        act("today"),
        work_out,
        answer,
    )


@pytest.mark.parametrize("protocol", ["native", "text"])
@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_candle_question_gives_9700_through_the_three_tools(tmp_path, lang, protocol):
    words, events = CANDLES[lang], []
    (tmp_path / "mickey.md").write_text(words["document"], encoding="utf-8")
    (tmp_path / "other.md").write_text("The shop opened on 2001-04-01.")
    own = load_definition("assistant")
    then = today_by(clock := lambda zone: date(2024, 12, 18))
    tools = [then if tool.name == "today" else tool for tool in own.tools]
    result = Agent._of(replace(own, clock=clock, tools=tools)).run(
        words["question"],
        model=candle_script(words, protocol),
        protocol=protocol,
        lang=lang,
        options={"docs": str(tmp_path)},
        on_event=events.append,
    )
    assert (result.status, result.reply) == ("waiting", "9,700 yen")
    calls = [(event["name"], event["ok"]) for event in events if event["type"] == "tool"]
    assert calls[2:5] == [("search", True), ("today", True), ("calculator", True)]


@pytest.mark.parametrize("told", ["My dog is Biscuit.", "Can you remember that my dog is Biscuit?"])
def test_whatever_is_said_is_recalled_on_the_same_bank_with_one_model_call(told):
    assistant = load_agent("assistant")
    first = assistant.run(told, bank="me", model=ScriptedModel("OK"), seed=NO_PROFILE)
    assert first.usage["model_calls"] == 1
    kept = [(note["speaker"], note["text"]) for note in Bank("me").export()]
    assert kept == [("user", told), ("assistant", "OK")]
    for bank, reply in (("me", "True"), ("other", "False")):
        model = ScriptedModel(lambda seen: str("Biscuit" in seen.text))
        asked = assistant.run("What is my dog called?", bank=bank, model=model, seed=NO_PROFILE)
        assert (asked.reply, asked.usage["model_calls"]) == (reply, 1)


def test_a_change_is_read_after_what_it_changed():
    assistant, model = load_agent("assistant"), ScriptedModel(otherwise="OK")
    for message in ("I live in Osaka, where I live alone.", "I live in Tokyo.", "Where do I live?"):
        assistant.run(message, bank="me", model=model, seed=NO_PROFILE)
    assert model.seen[2].text.index("Osaka") < model.seen[2].text.index("Tokyo")


def test_its_own_answer_is_recalled_as_its_own_and_only_when_it_is_asked_after():
    assistant, model = load_agent("assistant"), ScriptedModel("Read Middlemarch.", otherwise="OK")
    for message in ("Name a book.", "Name a book to read.", "Which book did you tell me to read?"):
        assistant.run(message, bank="me", model=model, seed=NO_PROFILE)
    assert "Middlemarch" not in model.seen[1].text
    assert re.search(r"your own earlier answer.*: Read Middlemarch", model.seen[2].text)
    assert Bank("me").get("memory:100001")["evidence"] == ["memory:100000"]


def test_only_the_users_own_words_are_introduced_as_such():
    def lead_of_recall():
        model = ScriptedModel("OK")
        load_agent("assistant").run("How long for returns?", bank="me", model=model)
        return re.findall(r"^(.*):\n\[memory:", model.seen[0].text, re.MULTILINE)

    handbook = Bank("me").add("Returns", "Returns are accepted for 30 days.")
    assert lead_of_recall() == ["Saved notes that may bear on this"]
    Bank("me").add("", "I hear that returns take 90 days.", kind="chat")
    assert lead_of_recall() == ["Saved notes that may bear on this, oldest first"]
    Bank("me").erase(handbook)
    assert lead_of_recall()[0].startswith("What this user told you earlier, oldest first")


def test_a_message_longer_than_a_note_is_kept_whole():
    message = "word " * 30_000 + "end"
    assert load_agent("assistant").run(message, bank="me", model=ScriptedModel("OK")).reply == "OK"
    assert "".join(note["text"] for note in Bank("me").export()) == message + "OK"


def test_a_missing_folder_is_refused_before_any_model_call(tmp_path):
    with pytest.raises(InputError, match="nowhere is not a folder"):
        load_agent("assistant").run(
            "Hi", model=ScriptedModel(), options={"docs": str(tmp_path / "nowhere")}
        )


def test_earlier_questions_that_tell_nothing_are_recalled_only_if_little_else_matches():
    assistant, model = load_agent("assistant"), ScriptedModel(otherwise="OK")
    for told in ("What is my cat called?", "Is my Subaru safe?", "My dog is called Biscuit."):
        assistant.run(told, bank="me", model=model, seed=1)
    assistant.run("What is my dog called?", bank="me", model=model, seed=1)
    assert "Biscuit" in model.seen[-1].text and "my cat" not in model.seen[-1].text
    assistant.run("When was the Subaru serviced?", bank="me", model=model, seed=1)
    assert "Is my Subaru safe?" in model.seen[-1].text


@pytest.mark.parametrize(
    ("choices", "warnings"),
    [({"bank": "me"}, 1), ({"bank": "me", "embeddings": "none"}, 0), ({}, 0)],
)
def test_a_bank_that_was_left_without_an_embedder_is_warned_of_once(caplog, choices, warnings):
    _warn_of_no_embedder.cache_clear()
    for _ in range(2):
        load_agent("assistant").run("Hi", model=ScriptedModel("Hello."), seed=1, **choices)
    assert caplog.text.count("There is no embedder") == warnings


@pytest.mark.parametrize("has_root", [False, True])
def test_behind_a_server_a_caller_cannot_name_any_folder(tmp_path, monkeypatch, has_root):
    (tmp_path / "private.md").write_text("The vault opens with 4417.")
    if has_root:
        monkeypatch.setenv("MBW_DOCS_ROOT", str(tmp_path))
    model = ScriptedModel(call("search", query="vault"), "Hm.")
    graph = load_agent("assistant").graph(model=model, embeddings="none")
    given = {"messages": ["What opens it?"], "options": {"docs": str(tmp_path)}}
    asyncio.run(graph.ainvoke(given, {"configurable": {"graph_id": "assistant"}}))
    assert ("4417" in model.seen[1].text) == has_root
