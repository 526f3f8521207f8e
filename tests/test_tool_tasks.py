"""The benchmark's tool tasks, and how a written report is scored."""

import pytest

from benchmarks.companion_sets import SETS as COMPANION_SETS
from benchmarks.tool_tasks import HALVES, TASKS, reports, reports_held_out
from benchmarks.tool_tasks.task import ToolTask
from memory_bandit.memory.search.tokens import telling_terms

REPORTS = [make() for make in (*reports.TASKS, *reports_held_out.TASKS)]


def test_each_half_has_fifteen_tasks_with_unique_names():
    assert [len(half) for half in HALVES.values()] == [15, 15]
    names = {task.name for half in HALVES.values() for task in half}
    assert len(names) == 30
    assert sorted(task.name for task in TASKS) == sorted(names)


@pytest.mark.parametrize("task", REPORTS)
def test_a_report_needs_three_facts_that_only_the_tools_give(task):
    [(argument, facts)] = [item for item in task.expected.items() if isinstance(item[1], tuple)]
    assert len(facts) == 3
    shown = " ".join([task.message, *(tool.__doc__ for tool in task.tools)]).lower()
    assert [fact for fact in facts if fact.lower() in shown] == []

    def solved_by(told):
        return task.is_solved([{**task.expected, argument: f"We found {', '.join(told)}."}])

    assert solved_by(facts)
    for missing in facts:
        assert not solved_by(fact for fact in facts if fact != missing)


def test_a_number_does_not_match_inside_a_longer_one():
    task = ToolTask("count", "", [], {"text": ("47",)})
    right = ["47", "It is 47.", "47kg", "€47.00", "47, or so"]
    wrong = ["147", "470", "47.5", "47.05", "3.47", "47,000"]
    assert [text for text in right + wrong if task.is_solved([{"text": text}])] == right


@pytest.mark.parametrize("story", COMPANION_SETS.values())
def test_a_wish_shares_no_word_with_the_message_that_it_bears_on(story):
    for wish in story.wishes:
        assert wish.key in wish.told
        assert not set(telling_terms(wish.told)) & set(telling_terms(wish.later))
    order = story.telling()
    assert all(order.index(one.told) < order.index(one.changed) for one in story.changes)
