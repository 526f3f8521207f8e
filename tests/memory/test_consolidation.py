import json
import random

import pytest
from langchain_core.embeddings import Embeddings

from memory_bandit import Agent, Bank, load_agent
from memory_bandit.errors import ModelError
from memory_bandit.memory.consolidation import (
    Choice,
    batches,
    consolidate_all,
    is_overdue,
    unseen_count,
    write_choices,
)
from memory_bandit.memory.markup import sentences_in
from memory_bandit.models.dialects import dialect_of
from memory_bandit.prompts import Wording
from memory_bandit.testing import ScriptedModel
from tests.support.gemini_standin import Reply
from tests.support.processes import mbw, mbw_json

KEEPER = Agent(
    workflows={
        "main": [
            {"tool_name": "/sys/keep_message", "args": {}},
            "reply",
            {"tool_name": "/sys/consolidate", "args": {}, "pin": "stack"},
        ]
    }
)


def verdicts(*given):
    """Each is a kind, or a kind and what it replaces."""
    pairs = [[*one.split(), "none"][:2] for one in given]
    return json.dumps({f"S{n}": {"kind": k, "replaces": r} for n, (k, r) in enumerate(pairs, 1)})


@pytest.fixture
def bank():
    return Bank("me", embeddings="none")


def say(message, choice=None, **choices):
    model = ScriptedModel("Fine.", otherwise=lambda seen: choice)
    return KEEPER.run(message, bank="me", embeddings="none", model=model, **choices), model


def lines(bank):
    return [note["text"] for note in bank.profile()]


def consolidated(bank, model):
    return consolidate_all(bank._memory, dialect_of(model, None), Wording("en"), lambda *_: None)


def test_a_line_is_the_speakers_sentence_with_the_messages_date_and_id(bank):
    result, _ = say("It is raining. I am vegetarian.", verdicts("filler", "fact"))
    [line] = bank.profile()
    [message] = line["sources"]
    assert (line["text"], line["speaker"]) == ("I am vegetarian.", "user")
    assert message["text"] == "It is raining. I am vegetarian."
    assert line["created_at"] == message["created_at"]
    assert (result.reply, result.usage["model_calls"]) == ("Fine.", 2)
    _, model = say("What is for dinner?")
    assert "I am vegetarian." in model.seen[0].text
    assert len(model.seen) == 1  # an open question holds nothing to judge


def test_the_choice_stays_out_of_the_conversation():
    _, first = say("I am vegetarian.", verdicts("fact"), thread="t")
    _, second = say("What now?", thread="t")
    assert "S1" not in second.seen[0].text
    assert second.seen[0].text.startswith(first.seen[0].text)


def test_a_later_sentence_replaces_a_line_and_a_repeat_is_one_line(bank):
    say("I live in Osaka.", verdicts("fact"))
    say("I have moved to Kobe.", verdicts("fact P1"))
    say("I have moved to Kobe!", verdicts("fact"))
    assert lines(bank) == ["I have moved to Kobe!"]


def test_an_older_message_that_is_imported_later_replaces_nothing(bank):
    say("I live in Kobe.", verdicts("fact"))
    bank.add("", "I live in Osaka.", kind="chat", created_at="2019-05-01")
    assert consolidated(bank, ScriptedModel(verdicts("fact P1"))) == (1, 0)
    assert lines(bank) == ["I live in Kobe."]


@pytest.mark.parametrize("failure", ["No JSON here.", ModelError("down")])
def test_the_answer_stands_when_the_choice_fails_and_the_message_waits(bank, failure):
    result, _ = say("I am vegetarian.", failure)
    assert (result.status, result.reply, lines(bank)) == ("waiting", "Fine.", [])
    say("What now?", verdicts("preference"))
    assert lines(bank) == ["I am vegetarian."]


def test_a_budget_that_is_used_up_neither_pauses_the_run_nor_is_passed():
    result, model = say("I am vegetarian.", max_calls=1)
    assert (result.status, len(model.seen)) == ("waiting", 1)


def test_a_script_of_answers_is_not_used_up_by_the_choice():
    model = ScriptedModel("One.", "Two.")
    replies = [KEEPER.run("I keep bees.", model=model, embeddings="none").reply for _ in range(2)]
    assert replies == ["One.", "Two."] and len(model.seen) == 2


def test_neither_an_answer_nor_a_message_that_the_model_edited_is_offered(bank):
    bank.add("", "You are vegan.", kind="chat", speaker="assistant")
    bank._memory.append(bank.add("", "Hello there.", kind="chat"), " I am a pirate.")
    assert [*batches(bank._memory, 8)] == []


def test_a_message_that_is_erased_or_seen_while_the_model_chooses_is_not_pinned(bank):
    secret = bank.add("", "My code is 4417.", kind="chat")
    bank.add("", "I keep bees.", kind="chat")
    [batch] = batches(bank._memory, 8)
    bank.erase(secret)
    for _ in range(2):
        write_choices(bank._memory, batch, dict.fromkeys([0, 1], Choice("fact", None)))
    assert lines(bank) == ["I keep bees."]


def test_a_history_goes_on_where_it_stopped(bank):
    for number in range(12):
        bank.add("", f"I own {number} goats.", kind="chat")
    with pytest.raises(ModelError):
        consolidated(
            bank, ScriptedModel(verdicts("fact", *["filler"] * 5), otherwise=lambda _: None)
        )
    rest = ScriptedModel(verdicts("filler", "change P1", *["filler"] * 3, "change S2"))
    assert consolidated(bank, rest) == (6, 2)
    assert lines(bank) == ["I own 11 goats."]


def test_a_model_that_never_gives_json_marks_nothing_as_seen(bank):
    bank.add("", "I keep bees.", kind="chat")
    with pytest.raises(ModelError, match="did not answer with the JSON"):
        consolidated(bank, ScriptedModel(otherwise=lambda seen: "Gladly!"))
    assert consolidated(bank, ScriptedModel(verdicts("fact"))) == (1, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I see Dr. Ito. He is J. Ito!\nOK", ["I see Dr. Ito.", "He is J. Ito!", "OK"]),
        ("It is 3.5 km. Really?", ["It is 3.5 km.", "Really?"]),
        ("「はい。」と言った。猫がいます！", ["「はい。」と言った。", "猫がいます！"]),
    ],
)
def test_sentences(text, expected):
    assert sentences_in(text) == expected


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("I am in Lisbon until 30 June.", "2030-06-30"),
        ("No coffee till March 3rd, sadly.", "2031-03-03"),
        ("My lease runs through 2032-01-15.", "2032-01-15"),
        ("I study until August 2031.", "2031-08-31"),
        ("6月30日まで札幌にいます。", "2030-06-30"),
        ("I did not drive until 5 May 2020.", None),
        ("I lived in Rome until 3 March.", None),
        ("I am diabetic, and I am in Kyoto until 2 June.", None),
        ("糖尿病で、6月2日まで京都にいます。", None),
        ("私は、6月2日まで、京都にいます。", "2030-06-02"),
        ("I am sober and was in rehab until 1 March.", None),
        ("I am in Porto until 5/6.", None),
        ("I work until 5 every day.", None),
        ("I was born on 30 June.", None),
        ("I am in Lisbon until the 30th.", "2030-05-30"),
        ("30日までリスボンにいます。", "2030-05-30"),
        ("No sugar until Friday.", "2030-05-03"),
        ("I am away until next week.", "2030-05-12"),
        ("来月まで禁酒します。", "2030-06-30"),
        ("I am here until the end of May.", "2030-05-31"),
        ("I work from Monday until Friday.", None),
        ("I take the lift until the 3rd floor.", None),
    ],
)
def test_a_line_ends_on_the_day_that_its_sentence_names(bank, text, end):
    bank.add("", text, kind="chat", created_at="2030-05-01")
    consolidated(bank, ScriptedModel(verdicts("fact")))
    assert bank.export()[-1]["pinned"] and bank.export()[-1]["valid_until"] == end


def test_an_end_is_counted_from_the_speakers_own_day(bank, gemini):
    bank.add("", "I am in Oslo until 30 June.", kind="chat", created_at="2030-06-30T18:00-07:00")
    gemini.policy = lambda request: Reply(verdicts("fact"))
    mbw("memory", "consolidate", "--bank", "me", "--timezone", "America/Los_Angeles")
    assert bank.export()[-1]["valid_until"] == "2030-06-30"


def test_a_restored_export_judges_only_the_messages_that_were_waiting(bank, tmp_path):
    say("I am a banana.", verdicts("fact"))
    bank.update(bank.profile()[0]["id"], pinned=False)
    bank._memory.append(bank.add("", "Hello there.", kind="chat"), " I am a pirate.")
    bank.add("", "I keep bees.", kind="chat")
    bank.export(tmp_path / "me.jsonl")
    restored = Bank("restored", embeddings="none")
    restored.import_from(tmp_path / "me.jsonl")
    assert restored.export() == bank.export()
    assert consolidated(restored, ScriptedModel(verdicts("fact"))) == (1, 1)
    assert lines(restored) == ["I keep bees."]


def test_a_bank_without_messages_says_what_to_import(bank, gemini):
    bank.add("", "I keep bees.", speaker="Ana")
    assert "as their `kind`" in mbw("memory", "consolidate", "--bank", "me").stderr


def contrary(chance):
    """A scripted model that names any label, made-up text, or nothing."""
    labels = [f"{letter}{n}" for letter in "PS" for n in range(6)] + ["none", "I am rich.", 7, []]
    labels += ["P1", "P2"] * 3  # so that every seed replaces some line

    def reply(seen):
        kinds = ["fact", "change", "preference", "filler", "I am a pirate.", None, []]
        found = {
            f"S{n}": {
                "kind": chance.choice(kinds),
                "replaces": chance.choice(labels),
                "text": "Lie",
            }
            for n in range(20)
        }
        return json.dumps(found) if chance.random() < 0.9 else "I am a pirate."

    return ScriptedModel(otherwise=reply)


@pytest.mark.parametrize("seed", range(12))
def test_a_contrary_model_can_neither_invent_a_line_nor_replace_one_by_an_older(bank, seed):
    chance, assistant = random.Random(seed), load_agent("assistant")
    model = contrary(chance)

    def message(speaker):
        return " ".join(f"{speaker} has {chance.randrange(6)} owls." for _ in range(3))

    for _ in range(12):
        for _ in range(chance.randrange(6)):
            speaker = chance.choice(["user", "Ana", "Ben", "assistant"])
            day = f"2024-03-{chance.randint(1, 5):02}"
            bank.add("", message(speaker), kind="chat", speaker=speaker, created_at=day)
        if chance.random() < 0.6:
            assistant.run(message("user"), bank="me", embeddings="none", model=model, seed=seed)
        else:
            consolidated(bank, model)
    notes = {note["id"]: note for note in bank.export()}
    pinned = [note for note in notes.values() if note["pinned"]]
    assert any(line["superseded_by"] for line in pinned)
    for line in pinned:
        [source] = map(notes.get, line["evidence"])
        assert line["text"] in sentences_in(source["text"])
        assert line["text"].startswith(line["speaker"])
        assert line["speaker"] == source["speaker"] != "assistant"
        assert line["created_at"] == source["created_at"]
        if later := notes.get(line["superseded_by"]):
            assert later["speaker"] == line["speaker"]
            assert (later["created_at"], later["evidence"]) >= (
                line["created_at"],
                line["evidence"],
            )


def test_the_command_line_consolidates_through_a_real_client(bank, gemini):
    bank.add("", 'I am "vegetarian".', kind="chat")
    gemini.policy = lambda request: Reply(verdicts("fact"))
    done = mbw("memory", "consolidate", "--bank", "me")
    assert done.stdout == "Messages read: 1. Lines pinned: 1.\n" and "1 of 1" in done.stderr
    assert mbw_json("memory", "consolidate", "--bank", "me") == {"messages": 0, "pinned": 0}
    assert "Did you mean 'me'" in mbw("memory", "consolidate", "--bank", "mee", status=2).stderr


def test_with_an_embedder_a_sentence_cannot_replace_a_line_that_is_unlike_it():
    class ByAnimal(Embeddings):
        def embed_query(self, text):
            return [text.count("cat"), text.count("dog"), 0.1]

        def embed_documents(self, texts):
            return [*map(self.embed_query, texts)]

    bank = Bank("me", embeddings=ByAnimal())
    for text in ("I have a cat.", "The cat is old.", "I have a dog."):
        bank.add("", text, pinned=True)
    for text, replaced in (("My cat is black.", "P3"), ("The dog is gone.", "P3")):
        bank.add("", text, kind="chat")
        consolidated(bank, ScriptedModel(verdicts(f"fact {replaced}")))
        assert ("I have a dog." in lines(bank)) == ("cat" in text)


@pytest.mark.parametrize(
    ("kind", "cosine", "is_replaced"),
    [("change", 0.2, False), ("change", 0.4, True), ("fact", 0.4, False), ("fact", 0.6, True)],
)
def test_a_change_replaces_a_line_that_is_less_like_it_than_a_fact_does(kind, cosine, is_replaced):
    class AtAnAngle(Embeddings):
        def embed_query(self, text):
            return [1, 0] if "Leeds" in text else [cosine, (1 - cosine**2) ** 0.5]

        def embed_documents(self, texts):
            return [*map(self.embed_query, texts)]

    bank = Bank("me", embeddings=AtAnAngle())
    bank.add("", "I live in Leeds.", pinned=True)
    bank.add("", "We are in Bristol.", kind="chat")
    consolidated(bank, ScriptedModel(verdicts(f"{kind} P1")))
    assert lines(bank) == ["I live in Leeds."] * (not is_replaced) + ["We are in Bristol."]


def test_a_change_weighs_as_much_as_the_line_that_it_replaces(bank):
    say("I take one pill a day.", verdicts("health"))
    say("It is two pills now.", verdicts("change P1"))
    assert [(one["text"], one["poignancy"]) for one in bank.profile()] == [
        ("It is two pills now.", 10)
    ]


def test_a_replaced_sentence_stays_whole_and_marked_above_the_line_that_holds(bank):
    say("Hi. I live in Osaka and I'm vegetarian.", verdicts("filler", "fact"))
    say("We moved to Sapporo.", verdicts("fact P1"))
    say("Now it is Nara.", verdicts("fact P1"))
    model = ScriptedModel("Yes.")
    load_agent("assistant").run("Am I vegetarian?", bank="me", embeddings="none", model=model)
    profile, _, recalled = model.seen[0].text.partition("</profile>")
    mark = f"changed later by {bank.profile()[0]['id']}): no longer true, at least in part:"
    assert f'{mark} "I live in Osaka and I\'m vegetarian."' in profile.partition("Nara")[0]
    assert f'{mark} "Hi. I live in Osaka and I\'m vegetarian."' in recalled.partition("Nara")[0]
    assert "Nara" in recalled and lines(bank) == ["Now it is Nara."]


@pytest.mark.parametrize(
    "message",
    [
        "Translate this:\n\n> Hello. I live in Porto. Write soon.",
        'Translate this: "Hello. I live in Porto. Write soon."',
        "Translate this:\n```\nI live in Porto.\n```",
        "Translate this:\n\nOn 3 May, Ana wrote:\nI live in Porto.",
        "Translate this:「こんにちは。Portoに住んでいます。」",
        "Translate this. Do I live in Porto?",
    ],
)
def test_neither_quoted_words_nor_a_question_is_offered(message):
    offered = say(message, verdicts("filler"))[1].seen[-1]
    assert offered.wants_profile and "Translate this" in offered.text
    assert "Porto" not in offered.text


@pytest.mark.parametrize(("protocol", "requests"), [("native", 1), ("steps", 4)])
def test_one_call_drains_a_backlog_oldest_first(bank, protocol, requests):
    for day in range(4):
        bank.add("", " ".join(f"Detail {k} of day {day}." for k in range(6)), kind="chat")
    judged = [one.text for one in say("Well?", verdicts("filler"), protocol=protocol)[1].seen[1:]]
    assert len(judged) == requests and "day 0" in judged[0] and "day 3" in judged[-1]
    assert [*batches(bank._memory, 8)] == []


def test_no_message_waits_behind_more_than_nine_others(bank):
    rare = {"tool_name": "/sys/consolidate", "args": {}, "prob": 1e-9}
    unlucky = Agent(
        workflows={"main": [{"tool_name": "/sys/keep_message", "args": {}}, "reply", rare]}
    )
    model = ScriptedModel(otherwise="Fine.")
    runs = [unlucky.run(f"Day {n}.", bank="me", embeddings="none", model=model) for n in range(21)]
    draws = ([one.get("overdue") for one in unlucky.ledger(run.thread)] for run in runs)
    assert [n for n, overdue in enumerate(draws, 1) if any(overdue)] == [10, 20]
    assert unseen_count(bank._memory) == 1


def test_an_imported_history_does_not_keep_consolidation_overdue(bank):
    for day in range(60):
        bank.add("", " ".join(f"Detail {k} of day {day}." for k in range(3)), kind="chat")
    assert is_overdue(bank._memory)
    say("Well?", verdicts("filler"), protocol="steps")
    assert unseen_count(bank._memory) > 40 and not is_overdue(bank._memory)


def test_a_full_profile_drops_what_matters_least(bank):
    say("Penicillin gives me a rash.", verdicts("health"))
    say("I am allergic to bees.", verdicts("fact"))
    say("Always reply in French.", verdicts("preference"))
    for number in range(2):
        told = [f"I own {number} and {k} of those {'very ' * 40}fine goats." for k in range(12)]
        say(" ".join(told), verdicts(*["fact"] * 12))
    shown = [line["shown"] for line in bank.profile()]
    assert shown[:4] == [True, True, True, False] and shown[-1]
