"""The models are scripts, and say nothing of real ones."""

import random

import pytest

from memory_bandit import Agent, load_agent
from memory_bandit.models.protocols.protocol import before_any_echo, sentences_of, without_echoes
from memory_bandit.prompts import LANGUAGES, Wording
from memory_bandit.testing import ScriptedModel, call

ASKED = "Hi. Help me?"
GUIDANCE = Wording("en")("assistant.reply")


def ours(lang):
    say = Wording(lang)
    need = {"guidance": say("assistant.reply"), "may_reply": True, "owed": []}
    return sentences_of(
        say(
            "steps.act", need=need, message=ASKED, may_call=False, is_unplanned=False, last_words=""
        ),
        ASKED,
    )


def look() -> str:
    """Look."""
    return "Rain."


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        (f"{GUIDANCE} It is Biscuit.", "It is Biscuit."),
        (f"I do not know. {GUIDANCE} Sorry.", "I do not know. Sorry."),
        ('Yes.\n\nThe user said: "Hi. Help me?"', "Yes."),
        (f'The note says "{GUIDANCE}"', f'The note says "{GUIDANCE}"'),
        ("Now answer the door. Help me?", "Now answer the door. Help me?"),
    ],
)
def test_only_whole_sentences_of_the_harness_are_removed(said, answer):
    assert without_echoes(said, ours("en")) == answer


@pytest.mark.parametrize("lang", LANGUAGES)
def test_what_is_streamed_is_always_the_start_of_the_answer(lang):
    cues, chance = ours(lang), random.Random(0)
    parts = [*cues, "Yes.", "Now what?", "Your dog is Biscuit.", "はい。"]
    for _ in range(40):
        said = chance.choice([" ", "\n", "\n\n"]).join(chance.choices(parts, k=3))
        answer = without_echoes(said, cues)
        starts = (said[:end].rstrip() for end in range(len(said) + 1))
        assert all(answer.startswith(before_any_echo(start, cues)) for start in starts), said


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("protocol", ["text", "steps"])
def test_a_copy_of_the_whole_instruction_is_not_delivered(lang, protocol):
    def copy(seen):
        return seen.messages[-1].text.split("\n\n")[-1]

    model = ScriptedModel(copy, lambda seen: f"{copy(seen)}\nBiscuit.")
    choices = {"lang": lang, "protocol": protocol, "seed": 1}  # the seed draws no other work
    result = load_agent("assistant").run("My dog?", model=model, **choices)
    assert (result.reply, result.usage["model_calls"]) == ("Biscuit.", 2)


def test_an_authors_guidance_may_dictate_the_answer():
    reply = {"tool_name": "reply", "aux_prompt": "End with this. Have a nice day."}
    agent = Agent(tools=[look], workflows={"main": ["look", reply]})
    model = ScriptedModel(call("look"), "It rains. Have a nice day.")
    assert agent.run("Weather?", model=model, protocol="text").reply == "It rains. Have a nice day."
