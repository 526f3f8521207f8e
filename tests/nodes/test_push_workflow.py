import pytest

from memory_bandit.nodes.push_workflow import push_workflow
from tests.support.states import context, owing, state

CTX = context()


def test_a_run_works_on_its_own_copy():
    before = state(CTX, stack=[], entering="workflow:main")
    (frame,) = push_workflow(before, CTX)["stack"]
    bandits = before["schedule"]["workflows"]["workflow:main"]["bandits"]
    assert frame["remaining"] == bandits
    assert frame["remaining"] is not bandits


@pytest.mark.parametrize(
    ("obligation", "owed"),
    [
        (owing("workflow_do"), True),
        (owing("workflow_do", arg="workflow:1000"), True),
        (owing("workflow_do", arg="workflow:1001"), False),
        (owing("memory_new"), False),
    ],
)
def test_the_parents_obligation_is_set_aside(obligation, owed):
    update = push_workflow(state(CTX, entering="workflow:1000", obligation=obligation), CTX)
    assert (update["stack"][-1]["suspended"], update["stack"][-1]["owed"]) == (obligation, owed)
    assert (update["obligation"], update["entering"], update["turn"]["children"]) == (None, None, 1)
