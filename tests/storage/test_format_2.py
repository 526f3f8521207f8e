"""A thread whose state has format 2 stays usable."""

import shutil
from pathlib import Path

from memory_bandit.testing import ScriptedModel, call
from tests.fixtures.make_format_2 import AGENT, MESSAGE

FIXTURE = Path(__file__).parent.parent / "fixtures" / "format_2.db"


def test_it_goes_on_with_its_waiting_call_its_held_text_and_what_was_set_aside(tmp_path):
    model = ScriptedModel(
        call("sys__read_part", text_id=1, offset=len(MESSAGE) - 12), "It is paid."
    )
    result = AGENT.run(
        thread="old", decision="allow", model=model, db=shutil.copy(FIXTURE, tmp_path)
    )
    assert result.reply == "It is paid."  # text from before an approval is not delivered
    assert "I will pay it." in [one.text for one in model.seen[-1].messages]
    assert "Total: 1250." in model.seen[-1].text
