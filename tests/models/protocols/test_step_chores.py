"""Searching and writing notes under `steps`. Scripts play."""

import re
from dataclasses import replace

import pytest

from memory_bandit import Agent, Bank, Briefing, Progress, Task
from memory_bandit.prompts import LANGUAGES
from memory_bandit.testing import ObedientModel, ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.models.protocols.test_steps import step
from tests.support.traces import traces

WALK = Task(
    start=lambda view, options: {},
    brief=lambda view: Briefing(f"Milestone {view.turn}."),
    progress=lambda world: Progress("running"),
)


def go(way: str) -> str:
    """Walk on."""
    return "You walk."


def walked(main, model, turns=1, **choices):
    agent = Agent(task=WALK, tools=[go], workflows={"main": main})
    choices = {"bank": "me", "embeddings": "none", "seed": 0, "max_turns": turns} | choices
    agent.run(model=model, protocol="steps", **choices)
    return model.seen


def texts():
    return [one["text"] for one in Bank("me", embeddings="none").list()]


def test_a_small_model_cannot_narrow_a_search_or_outdate_a_note():
    main = ["memory_semantic_search", "memory_words_search"]
    seen = walked([*main, {"tool_name": "memory_new", "aux_prompt": "A poem."}], ObedientModel())
    taken = {name: [*takes["properties"]] for one in seen for name, takes in one.steps.items()}
    assert taken == {name: ["search_str"] for name in main} | {"memory_new": ["title", "text"]}
    assert not re.search("since|until|supersedes", seen[0].messages[0].text)


@pytest.mark.parametrize("tool", ["memory_semantic_search", "memory_words_search"])
@pytest.mark.parametrize("lang", LANGUAGES)
def test_after_three_hits_it_is_shown_the_briefing_again(tool, lang):
    for number in range(5):
        Bank("me", embeddings="none").add("", f"A note of {number} stones.")
    model = ObedientModel({tool: {"search_str": "stones"}})
    last = walked([tool, "go"], model, lang=lang)[-1].messages[-1].text
    assert last.count("stones") == 3 and last.rindex("stones") < last.index("Milestone")


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_fact_becomes_a_note(lang):
    facts = step("memory_new", facts=["It is steep.", " ", "It rains.", "It is steep."])
    walked(["go", "memory_new"], ScriptedModel(step("go", way="up"), facts), lang=lang)
    assert sorted(texts()) == ["It is steep.", "It rains."]


@pytest.mark.parametrize("first", [step("memory_new", facts=[]), "No.", step("memory_new")])
def test_a_reply_with_no_fact_is_asked_for_again(first):
    walked(["memory_new"], ScriptedModel(first, call("memory_new", title="", text="It rains.")))
    assert texts() == ["It rains."]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("place", [0, 1, 2])
def test_each_turn_is_shown_for_noting_once_and_without_the_notes(seed, place):
    def reply(seen):
        is_unasked = "go" in seen.steps and seen.messages[-1].text.count("Milestone 3") == 1
        return step("memory_new", title="", text="Unasked.") if is_unasked else obediently(seen)

    main = ["memory_semantic_search", "go"]
    main.insert(place, {"tool_name": "memory_new", "prob": 0.4})
    model = ScriptedModel(otherwise=obediently if seed % 2 else reply)
    seen = walked(main, model, turns=12, seed=seed, summary_threshold=600)
    asked = [one.messages[1].text for one in seen if "facts" in str(one.steps)]
    shown = [int(number) for one in asked for number in re.findall(r"Milestone (\d+)", one)]
    assert len(shown) > 6 and len(shown) == len({*shown})
    assert {*range(shown[0], shown[-1])} - {*shown} <= (set() if seed % 2 else {3})
    assert not any("memory:" in one or "Summary" in one for one in asked)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_erasing_finds_a_note_in_the_briefing_that_an_instruction_quotes(tmp_path, lang):
    location = str(tmp_path / "mbw.db")
    bank = Bank("me", db=location, embeddings="none")
    key = bank.add("", 'The "gate" opens to  quixotry.')
    line = f'[{key}] The "gate" opens to  quixotry.'
    task = replace(WALK, brief=lambda view: Briefing(f"A gate.\n{line}\nIt is shut."))
    agent = Agent(task=task, tools=[go], workflows={"main": ["memory_words_search", "go"]})
    model = ObedientModel({"memory_words_search": {"search_str": "gate"}})
    choices = {"bank": "me", "embeddings": "none", "protocol": "steps", "max_turns": 1}
    agent.run(model=model, thread="t", lang=lang, db=location, **choices)
    assert "quixotry. It is shut." in model.seen[-1].messages[-1].text
    assert bank.erase(key, threads=True) == ["t"]
    assert not traces(location, ["quixotry"])
    assert re.search(r"A gate\. \[.{,20}erased\]", agent.thread("t", db=location).report())


def chatted(main, model, **choices):
    choices = {"bank": "me", "embeddings": "none", "protocol": "steps"} | choices
    search = {"tool_name": "memory_semantic_search", "args": {"search_str": "{message}"}}
    Agent(workflows={"main": [search, *main]}).run("I keep bees.", model=model, **choices)
    return model.seen


@pytest.mark.parametrize("chores", [[], ["memory_new"], ["memory_new", "memory_new"]])
def test_a_chat_that_has_made_a_note_can_only_answer(chores):
    def writing(seen):
        if "memory_new" in seen.steps:
            return step("memory_new", title="", text=f"Note {len(seen.messages)}.")
        return obediently(seen)

    seen = chatted([*chores, "reply"], ScriptedModel(otherwise=writing))
    assert len(seen) == max(len(chores), 1) + 1 and [*seen[-1].steps] == ["reply"]


def test_a_writing_tool_that_the_entry_names_stays_on_offer():
    reply = {"tool_name": "reply", "aux_prompt": "Mend old notes with memory_update_string."}
    offered = chatted(["memory_new", reply], ObedientModel())[1].steps
    assert "memory_update_string" in offered and "memory_new" not in offered


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_date_is_not_shown_for_noting(lang):
    noting, answering = chatted(["memory_new", "reply"], ObedientModel(), lang=lang)
    assert noting.messages[1].text.startswith("<user>I keep bees.</user>\n\n")
    assert re.search(r"\d{4}-\d\d-\d\d", answering.messages[1].text)


def test_a_tasks_own_words_about_today_are_shown_for_noting():
    task = replace(WALK, brief=lambda view: Briefing("Today is Friday, so the gate is shut."))
    model = ObedientModel()
    Agent(task=task, workflows={"main": ["memory_new"]}).run(
        model=model, protocol="steps", embeddings="none", max_turns=1
    )
    assert "the gate is shut" in model.seen[0].messages[-1].text
