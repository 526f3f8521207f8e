"""The assistant in the whole harness. The models are scripts, and say nothing of real ones."""

import re
from datetime import date

import pytest

from memory_bandit import Agent, InputError, load_agent
from memory_bandit.builtin_agents.assistant.agent import assistant_definition, only_asks
from tests.support.scripted import Scripted, call, obediently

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
        (born, birthday), (year, day) = re.findall(r"(\d{4})-(\d\d-\d\d)", seen.text)
        return act("calculator", expression=f"({year} + {int(day >= birthday)} – {born}) × 100")

    def answer(seen):
        cost = int(re.search(r"\d+", seen.messages[-1].text)[0])
        return ("{}" if protocol == "native" else words["answer"]).format(f"{cost:,} yen")

    return Scripted(
        act("subwork_done"),
        act("memory_semantic_search", search_str=words["query"]),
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
    result = Agent._of(assistant_definition(clock=lambda: date(2024, 12, 18))).run(
        words["question"],
        model=candle_script(words, protocol),
        protocol=protocol,
        lang=lang,
        options={"docs": str(tmp_path)},
        on_event=events.append,
    )
    assert (result.status, result.reply) == ("waiting", "9,700 yen")
    calls = [(event["name"], event["ok"]) for event in events if event["type"] == "tool"]
    assert calls[2:] == [("search", True), ("today", True), ("calculator", True)]


def test_a_fact_is_recalled_in_a_new_thread_only_on_the_same_bank():
    assistant = load_agent("assistant")
    recall = call("memory_semantic_search", search_str="dog")
    save = call("memory_new", title="Dog", text="The user's dog is called Biscuit.")
    told = assistant.run("My dog is called Biscuit.", bank="me", model=Scripted(save, recall, "OK"))
    assert told.obligations == {"drawn": 3, "met": 3, "given_up": 0}
    for bank, reply in (("me", "True"), ("other", "False")):
        model = Scripted(recall, lambda seen: str("Biscuit" in seen.text))
        asked = assistant.run("What is my dog called?", bank=bank, model=model)
        assert (asked.reply, asked.usage["model_calls"]) == (reply, 2)


def test_no_answer_is_given_without_recall():
    result = load_agent("assistant").run("Who am I?", model=Scripted(otherwise="You are Bob."))
    assert result.reply is None
    assert result.obligations["given_up"] == 1


def test_a_save_that_is_given_up_still_leaves_the_user_an_answer():
    def never_saves(seen):
        return "No." if "memory_new" in str(seen.owed) else obediently(seen)

    result = load_agent("assistant").run("I like tea.", model=Scripted(otherwise=never_saves))
    assert (result.reply, result.obligations["given_up"]) == ("The answer.", 1)


def test_a_missing_folder_is_refused_before_any_model_call(tmp_path):
    with pytest.raises(InputError, match="nowhere is not a folder"):
        load_agent("assistant").run(
            "Hi", model=Scripted(), options={"docs": str(tmp_path / "nowhere")}
        )


@pytest.mark.parametrize(
    ("message", "asks"),
    [
        ("What is 1.5 + 2?", True),
        ("Who? And why?!\n", True),
        ("犬の名前は何ですか。猫は？", True),
        ("I moved to Osaka. Is it warm there?", False),
        ("大阪に引っ越しました。暖かいですか", False),
        ("娘の名前ははるか。", False),
        ("Can you note this?\nlocker 4817", False),
    ],
)
def test_only_a_message_made_of_questions_skips_the_save(message, asks):
    assert only_asks(message) is asks
