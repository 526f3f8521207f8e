"""The models are scripts, and say nothing of real ones."""

import random

import pytest

from memory_bandit import Agent, load_agent
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.runtime.asking.cues import before_any_cue, cues_for, without_cues
from memory_bandit.testing import ScriptedModel, call

CUES = cues_for("Hi. Help me?", Wording("en")("assistant.reply"), Wording("en"))
SEARCHED = "Your memory has been searched already, so there is no need to search or read it again."


def look() -> str:
    """Look."""
    return "Rain."


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        (f"{SEARCHED} It is Biscuit.", "It is Biscuit."),
        (f"I do not know. {SEARCHED} Sorry.", "I do not know. Sorry."),
        ('Yes.\n\nNow answer the user, who said: "Hi. Help me?"', "Yes."),
        ("An answer is still owed.\nNow answer the user.\nYes.", "Yes."),
        ('The note says "Now answer the user."', 'The note says "Now answer the user."'),
        ("Now answer the door. Help me?", "Now answer the door. Help me?"),
    ],
)
def test_only_whole_sentences_of_the_harness_are_removed(said, answer):
    assert without_cues(said, CUES) == answer


@pytest.mark.parametrize("lang", LANGUAGES)
def test_what_is_streamed_is_always_the_start_of_the_answer(lang):
    say, chance = Wording(lang), random.Random(0)
    cues = cues_for("Hi. Help me?", say("assistant.reply"), say)
    parts = [*cues, "Yes.", "Now what?", "Your dog is Biscuit.", "はい。"]
    for _ in range(40):
        said = chance.choice([" ", "\n", "\n\n"]).join(chance.choices(parts, k=3))
        answer = without_cues(said, cues)
        starts = (said[:end].rstrip() for end in range(len(said) + 1))
        assert all(answer.startswith(before_any_cue(start, cues)) for start in starts), said


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_copy_of_the_whole_cue_is_neither_streamed_nor_delivered(lang):
    def copy(seen):
        return seen.messages[-1].text.split("\n\n")[-1]

    model, streamed = ScriptedModel(copy, lambda seen: f"{copy(seen)}\nBiscuit."), []
    result = load_agent("assistant").run("My dog?", model=model, lang=lang, on_text=streamed.append)
    assert (result.reply, result.usage["model_calls"]) == ("Biscuit.", 2)
    assert streamed == ["Biscuit."]


def test_an_authors_guidance_may_dictate_the_answer():
    reply = {"tool_name": "reply", "aux_prompt": "End with this. Have a nice day."}
    agent = Agent(tools=[look], workflows={"main": ["look", reply]})
    model = ScriptedModel(call("look"), "It rains. Have a nice day.")
    assert agent.run("Weather?", model=model).reply == "It rains. Have a nice day."
