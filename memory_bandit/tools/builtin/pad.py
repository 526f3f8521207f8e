"""Tools for thinking, and for the three texts that survive summaries."""

from typing import Annotated, Literal

from pydantic import Field

from memory_bandit.state import Pad
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import Outcome, Tool, Workbench

PadText = Annotated[str, Field(max_length=20_000)]
Part = Literal["core", "plan", "scratchpad"]


def _update(bench: Workbench, part: Part, text: str) -> Outcome:
    pad: Pad = bench.state["pad"].copy()
    pad[part] = text
    return Outcome(bench.say("tools.saved"), changes={"pad": pad})


def _shower(name: str, part: Part) -> Tool:
    def show(bench: Workbench) -> Outcome:
        text = bench.state["pad"][part] or bench.say("tools.empty")
        return Outcome(text, short=bench.say("tools.shown_earlier", path=part))

    return builtin(name, f"tools.show_{part}")(show)


@builtin("express_thought", "tools.express_thought", inert=True)
def express_thought(bench: Workbench, thought: str) -> str:
    return bench.say("tools.noted")


@builtin("subwork_done", "tools.subwork_done", inert=True)
def subwork_done(bench: Workbench) -> str:
    return bench.say("tools.noted")


@builtin("update_scratchpad", "tools.update_scratchpad")
def update_scratchpad(bench: Workbench, new_scratchpad: PadText) -> Outcome:
    return _update(bench, "scratchpad", new_scratchpad)


@builtin("/sys/update_core", "tools.update_core")
def update_core(bench: Workbench, new_core: PadText) -> Outcome:
    return _update(bench, "core", new_core)


@builtin("/sys/update_plan", "tools.update_plan")
def update_plan(bench: Workbench, new_plan: PadText) -> Outcome:
    return _update(bench, "plan", new_plan)


PAD_TOOLS = (
    express_thought,
    subwork_done,
    update_scratchpad,
    _shower("show_scratchpad", "scratchpad"),
    update_core,
    _shower("/sys/show_core", "core"),
    update_plan,
    _shower("/sys/show_plan", "plan"),
)
