"""The dungeon example and its experiment. The players are scripts, and no language models."""

import json
from pathlib import Path
from statistics import fmean

import pytest
from langchain_core.messages import HumanMessage

from memory_bandit import InputError, load_agent
from memory_bandit.prompts import LANGUAGES
from memory_bandit.testing import ObedientModel
from tests.support.processes import mbw

SOURCE = f"{Path(__file__).parents[2] / 'examples/dungeon/dungeon.py'}:dungeon"
DUNGEON = load_agent(SOURCE)
CERTAIN = DUNGEON.replace(
    workflows={
        "main": [
            "memory_semantic_search",
            "memory_new",
            {"tool_name": "choose", "tools_name": "all_tools"},
        ]
    }
)
SMALL = {"clues": 6, "locks": 4}
ARMS = [f"--variant={arm}" for arm in ("off", "configured", "certain", "learn")]
ARMS.append(f"--variant=agent={SOURCE.rpartition(':')[0]}:searching")


@pytest.mark.parametrize("lang", LANGUAGES)
def test_notes_open_every_lock(lang):
    result = CERTAIN.run(model="scripted", embeddings="none", lang=lang, seed=1, options=SMALL)
    assert (result.status, result.score) == ("done", 100)


def test_a_later_expedition_has_only_the_bank():
    def play(expedition, bank):
        options = SMALL | {"expedition": expedition}
        return CERTAIN.run(embeddings="none", seed=2, bank=bank, options=options).score

    play(1, "explorer")
    assert play(2, "explorer") == 100 > play(2, "stranger")


def test_the_second_expedition_begins_with_no_history():
    model = ObedientModel({"choose": {"name": "left iron leave"}})
    DUNGEON.run(model=model, embeddings="none", seed=0, options=SMALL)
    first = next(one for one in model.seen if "second expedition begins" in one.text)
    assert "A wall says" not in first.text and isinstance(first.messages[-1], HumanMessage)
    assert not any("/pack/reach" in one.text or "pack__reach" in one.tools for one in model.seen)


def test_more_locks_than_clues_are_refused():
    with pytest.raises(InputError, match=r"more locks than clues, and locks is \d"):
        DUNGEON.run(options={"clues": 6, "locks": 7})


def test_the_picture_is_in_a_notebook_and_the_report():
    game = CERTAIN.thread(embeddings="none", seed=1, options=SMALL)
    for _ in range(8):
        game.step()
    assert "1 .......\n2 o@DC" in game._repr_html_() and "2 o@DC" in game.report()


def test_with_no_key_the_script_plays_the_experiment_for_nothing():
    small = ["--seeds=1", "--jobs=1", "--option=clues=6", "--option=locks=4", "--max-turns=2"]
    done = json.loads(mbw("eval", SOURCE, *ARMS, *small, "--max-cost=5", "--json").stdout)
    assert [one["metrics"]["cost"]["mean"] for one in done["variants"]] == [0] * len(ARMS)


def test_the_experiment_stops_at_its_cost_on_gemini_and_goes_on(gemini):
    command = ["eval", SOURCE, *ARMS, "--seeds=1", "--jobs=1", "--embeddings=none", "--json"]
    command += ["--option=clues=6", "--option=locks=4", "--max-turns=3", "--prices=1,1"]
    stopped = json.loads(mbw(*command, "--max-cost=0.001", status=3).stdout)
    assert "$0.001 (--max-cost)" in stopped["reason"] and not stopped["used"]
    done = json.loads(mbw(*command, "--max-cost=1").stdout)
    calls = {run["variant"]: run["calls"] for run in done["runs"]}
    assert sum(calls.values()) == stopped["spent"]["calls"] + done["spent"]["calls"]
    assert calls["certain"] >= calls["off"] + 2 * 3
    assert all(run["score_per_call"] == run["score"] / run["calls"] for run in done["runs"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("player", "low", "high"), [("scripted", 90, 100), ("scripted-no-notes", 0, 40)]
)
def test_the_whole_game_measures_memory(player, low, high):
    scores = [CERTAIN.run(model=player, embeddings="none", seed=seed).score for seed in range(3)]
    assert low <= fmean(scores) <= high


def test_a_wrong_name_is_answered_with_an_agent_of_the_file():
    with pytest.raises(InputError, match=r"the nearest is '(dungeon|searching)'"):
        load_agent(SOURCE.replace(":dungeon", ":agent"))
