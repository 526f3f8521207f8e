import math
import random

import pytest

from memory_bandit.errors import Refusal
from memory_bandit.workflows.editing import schedule_entry, use_up
from memory_bandit.workflows.enforcement import RUNGS, after_no_progress
from memory_bandit.workflows.entries import alternatives, same_entry, workflow_id
from memory_bandit.workflows.sampling import draw
from tests.support.states import bandit, owing, receipt

MAIN = "workflow:main"


def schedule_of(*bandits):
    return {"workflows": {MAIN: {"title": "", "pin": "", "bandits": list(bandits)}}, "next_id": 1}


def entries(schedule):
    return schedule["workflows"][MAIN]["bandits"]


@pytest.mark.parametrize(("prob", "times"), [(0, 1), (0.05, 1), (0.4, 1), (0.5, 3), (1, 2)])
def test_draw_frequencies_match_prob(prob, times):
    runs = 4000
    hits = [draw(prob, times, 7, counter) for counter in range(runs)]
    for count in range(times + 1):
        expected = math.comb(times, count) * prob**count * (1 - prob) ** (times - count)
        error = math.sqrt(expected * (1 - expected) / runs)
        assert abs(hits.count(count) / runs - expected) <= 4 * error


def test_draws_depend_on_the_seed_and_counter_alone():
    def series(seed):
        return [draw(0.5, 1, seed, counter) for counter in range(40)]

    assert series(1) == series(1) != series(2)


def test_alternatives_split_on_or_in_any_case():
    assert alternatives("a OR b or  c Or /d/or") == ["a", "b", "c", "/d/or"]
    assert same_entry(bandit("a OR b"), bandit("b OR a", prob=0.1))


@pytest.mark.parametrize("name", ["1000", 1000, "Workflow:1000", "[workflow:1000]", "１０００"])
def test_workflow_ids(name):
    assert workflow_id(name) == "workflow:1000"


def test_once_is_used_up_and_only_an_unpinned_entry_goes():
    loose, pinned = (
        bandit("a", exec_mode="once", times=2),
        bandit("b", exec_mode="once", pin="stack"),
    )
    schedule = use_up(use_up(schedule_of(loose, pinned), MAIN, loose, 1), MAIN, pinned, 1)
    assert [entry["times"] for entry in entries(schedule)] == [1, 0]
    assert entries(use_up(schedule, MAIN, loose, 1)) == [pinned | {"times": 0}]


@pytest.mark.parametrize("seed", range(20))
def test_no_series_of_edits_beats_a_pin_or_moves_the_closing_action(seed):
    rng = random.Random(seed)
    closing = bandit("move", pin="write")
    schedule = schedule_of(bandit("a"), bandit("b", pin="stack", tools_name="read_tools"), closing)
    for _ in range(50):
        wanted = bandit(rng.choice(["a", "b", "c", "move"]), aux_prompt=rng.choice(["", "x"]))
        times, prob = rng.choice([None, 0, 5]), rng.choice([None, 0, 0.3])
        try:
            schedule, *_ = schedule_entry(schedule, MAIN, wanted, times, prob)
        except Refusal:
            continue
        assert entries(schedule)[-1] == closing
        assert any(entry["tools_name"] == "read_tools" for entry in entries(schedule))
        identities = [(entry["tool_name"], entry["aux_prompt"]) for entry in entries(schedule)]
        assert len(set(identities)) == len(identities)


@pytest.mark.parametrize("seed", range(30))
def test_an_entrys_own_limit_holds_however_hard_the_model_works(seed):
    rng = random.Random(seed)
    limit = rng.randint(1, 25)
    obligation, levels = owing("memory_new", max_calls=limit), []
    while obligation:
        levels.append(RUNGS.index(obligation["rung"]))
        receipts = [receipt("memory_read", ok=rng.random() < 0.85, args=rng.randint(0, 9))]
        obligation = after_no_progress(obligation | {"calls": len(levels)}, receipts)
    assert len(levels) <= limit
    assert limit == 1 or levels[-1] == RUNGS.index("json")
