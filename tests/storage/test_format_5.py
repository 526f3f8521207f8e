"""A thread whose state has format 5 stays usable."""

import shutil
from pathlib import Path

from memory_bandit.testing import ScriptedModel, call
from tests.fixtures.make_format_5 import PAYER

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_5.db"


def test_the_call_that_was_held_back_is_asked_for_anew(tmp_path):
    model = ScriptedModel(call("pay", yen=800), "It is paid.")
    result = PAYER.run(thread="old", model=model, db=shutil.copy(FIXTURE, tmp_path), max_calls=5)
    assert result.reply == "It is paid." and "Paid 800." in model.seen[-1].text
