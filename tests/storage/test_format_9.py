"""A thread whose state has format 9 goes on with its plan."""

import shutil
from pathlib import Path

from memory_bandit.testing import ScriptedModel, call
from tests.fixtures.make_format_9 import CAR

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_9.db"


def test_the_rest_of_the_plan_is_carried_out(tmp_path):
    model = ScriptedModel(call("start", mode="eco"), "It runs.")
    result = CAR.run(thread="old", model=model, db=shutil.copy(FIXTURE, tmp_path), max_calls=5)
    assert [*model.seen[0].steps] == ["start"] and "Then start in eco." in model.seen[0].text
    assert result.reply == "It runs." and "Started in eco mode." in model.seen[1].text
