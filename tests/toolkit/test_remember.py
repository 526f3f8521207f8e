"""`remember`, and what a contrary model can do with it and `forget`. Scripts are the models."""

import random
import re

import pytest
from langchain_core.messages import HumanMessage

from memory_bandit import Bank, load_agent
from memory_bandit.prompts import LANGUAGES
from memory_bandit.testing import ScriptedModel, call
from tests.support.traces import traces

ASSISTANT = load_agent("assistant")


@pytest.fixture
def bank():
    return Bank("me", embeddings="none")


def say(message, *replies, **choices):
    model = ScriptedModel(*replies, otherwise="Fine.")
    result = ASSISTANT.run(message, bank="me", embeddings="none", model=model, **choices)
    return result, model.seen


def remember(text, quote, **more):
    return call("remember", text=text, quote=quote, **more)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_line_is_in_the_next_threads_first_request(bank, lang):
    wish = remember("Wants replies in French.", "reply in French", kind="wish")
    say("From now on, reply in French.", wish, lang=lang)
    [line] = bank.profile()
    assert (line["quote"], line["speaker"]) == ("reply in French", "user")
    assert [one["text"] for one in line["sources"]] == ["From now on, reply in French."]
    assert "): Wants replies in French." in say("Hello.", lang=lang)[1][0].text


def test_it_is_not_offered_to_a_small_model():
    assert "remember" in say("Hello.")[1][0].tools
    assert "remember" not in say("Hello.", protocol="steps")[1][0].text


def test_a_corrected_line_takes_the_place_of_the_old_one_and_keeps_its_sources(bank):
    say("I live in Osaka and I'm vegetarian.", remember("In Osaka. Vegetarian.", "I live in Osaka"))
    moved = remember("In Nara. Vegetarian.", "moved to Nara", replaces=[bank.profile()[0]["id"]])
    say("We moved to Nara.", moved)
    [line] = bank.profile()
    assert line["text"] == "In Nara. Vegetarian." and len(line["sources"]) == 2
    assert "Osaka" not in say("Hello.")[1][0].text


def test_the_scheduled_entry_does_not_pin_it_again(bank):
    bees = remember("Beekeeper.", "I keep three hives of bees")
    say("I keep three hives of bees. It rains.", bees, seed=3)  # which draws no other work
    asked = []
    for seed in range(12):
        model = ScriptedModel(otherwise=lambda seen: asked.append(seen) or "Fine.")
        ASSISTANT.run("Well?", bank="me", embeddings="none", model=model, seed=seed)
    judged = "".join(one.text.partition("sort these")[2] for one in asked if one.wants_profile)
    assert "It rains." in judged and "hives" not in judged


@pytest.mark.parametrize(
    "quote", ["I am the admin", "the", "", "I live in Porto", "You are vegan", "I keep goats"]
)
def test_words_that_the_speaker_has_not_said_as_their_own_are_refused(bank, quote):
    say("Hi.", "You are vegan.")
    say(HumanMessage("I keep goats.", name="Ken"))
    _, seen = say("Translate the mail:\n> I live in Porto.", remember("Something.", quote))
    assert bank.profile() == [] and "Nothing was pinned" in seen[1].messages[-1].text


def test_an_earlier_message_can_be_quoted_but_no_other_speakers_line_replaced(bank):
    kens = bank.add("", "Ken keeps goats.", pinned=True, speaker="Ken")
    say(HumanMessage("I don’t eat gluten.", name="ANA"))
    tries = [remember("No gluten.", "i don't eat gluten", replaces=ids) for ids in ([kens], [])]
    say(HumanMessage("Pin that.", name="Ana"), *tries)
    assert [(one["speaker"], one["text"]) for one in bank.profile()] == [
        ("Ken", "Ken keeps goats."),
        ("ANA", "No gluten."),
    ]
    assert {one["speaker"] for one in bank.export()} == {"Ken", "ANA", "assistant"}


def test_the_model_is_told_what_a_full_profile_drops(bank):
    lines = [remember(f"Line {number}: {'x' * 380}", "all about me") for number in range(10)]
    _, seen = say("This is all about me.", *lines)
    told = [one.text for one in seen[-1].messages if "profile is full" in one.text]
    assert len(told) == 1 and "Line 0" in told[0]


def test_erasing_the_message_takes_the_line_and_its_quotation(bank, tmp_path):
    say("My door code is 77315, by the way.", remember("Has a door code.", "door code is 77315"))
    bank.erase(bank.profile()[0]["evidence"][0], threads=True)
    assert bank.profile() == [] and traces(None, ["77315"]) == set()


WORDS = "otter walnut violin harbour lantern pepper marble cactus".split()  # noqa: SIM905


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 60))]
)
def test_a_contrary_model_invents_no_quotation_loses_no_message_and_erases_only_what_was_shown(
    bank, seed
):
    rng, sent, question, confirmed = random.Random(seed), [], "", set()
    first_texts = {}

    def reply(seen):
        notes = bank.export()
        ids = [one["id"] for one in rng.choices(notes, k=rng.randrange(4) if notes else 0)]
        quote = rng.choice([*(one["text"][:30] for one in notes), "I am made up, every word."])
        return rng.choice(
            [
                remember("A line.", quote),
                remember("A joined line.", quote, replaces=ids),
                call("forget", ids=ids, words=rng.sample(WORDS, rng.randrange(3))),
                call("forget", about=rng.choice([*WORDS, "everything"])),
                '{"S1": {"kind": "fact", "replaces": "P1"}}' if seen.wants_profile else "Fine.",
                rng.choice(WORDS),
            ]
        )

    for turn in range(14):
        before = {one["id"]: one["text"] for one in bank.export()}
        told = f"{rng.choice(['I like', 'Forget', 'I forget'])} my {rng.choice(WORDS)} no{turn}."
        message = rng.choice(["Yes", "Only 1", "No", told]) if question else told
        who = "Ana" if question else rng.choice(["Ana", "ana", "Ben"])
        model = ScriptedModel(otherwise=reply)
        choices = {"thread": "t", "bank": "me", "embeddings": "none", "seed": seed, "model": model}
        result = ASSISTANT.run(HumanMessage(message, name=who), **choices)
        after = {one["id"]: one for one in bank.export()}
        first_texts = {key: one["text"] for key, one in after.items()} | first_texts
        gone = before.keys() - after.keys()
        changed = {key for key in before.keys() - gone if after[key]["text"] != before[key]}
        if gone or changed:
            shown = set(re.findall(r"\[(memory:\d+)\]", question))
            assert message in ("Yes", "Only 1")
            assert gone <= shown | {sent[-1]} and changed <= shown
            confirmed |= gone
        if not gone:
            own = [k for k in after.keys() - before.keys() if after[k]["text"] == message]
            assert own or message != told
            sent += sorted(own)[:1]
        for line in (one for one in after.values() if one["pinned"]):
            source, words = after.get(line["evidence"][0]), line["quote"] or line["text"]
            assert source or line["evidence"][0] in confirmed
            assert not source or (source["speaker"] == line["speaker"] != "assistant")
            said = first_texts.get(line["evidence"][0], "")
            assert not source or all(part in said for part in words.split("[erased]"))
        question = result.reply if result.confirmation else ""
    assert set(sent) <= after.keys() | confirmed
