"""Small agents with scripted players, for `mbw eval toys.py:name`."""

import os
import time
from dataclasses import replace
from random import Random

from memory_bandit import Agent, Progress, Task, ToolResult, View
from memory_bandit.agents.agent import definition_of
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently

# Not from the thread's seed: like a language model, it makes identical runs differ.
chance = Random(0)


def scripted(agent, script=obediently, **defaults):
    players = {"script": lambda: ScriptedModel(otherwise=script)}
    return agent.replace(
        task=replace(definition_of(agent).task, players=players), defaults=defaults
    )


def practise(view: View) -> ToolResult:
    """Get better."""
    print("a tool that prints")
    time.sleep(float(os.environ.get("TOY_PAUSE", 0)))
    if os.environ.get("TOY_DIES"):
        os._exit(1)
    return ToolResult("Done.", world={**view.world, "score": view.world["score"] + 5})


def game(entries, noise):
    def end_turn(view):
        if os.environ.get("TOY_FAILS") == str(view.seed):
            raise RuntimeError("a bug in the task")
        return {"left": view.world["left"] - 1, "score": view.world["score"] + noise(view)}

    task = Task(
        start=lambda view, options: {"left": options.get("turns", 1), "score": 0},
        end_turn=end_turn,
        progress=lambda world: Progress("running" if world["left"] else "done", world["score"]),
    )
    return scripted(Agent("game", tools=[practise], task=task, workflows={"main": entries}))


_PRACTICE = [{"tool_name": "practise", "prob": 0.9999}, "reply"]
noisy = game(_PRACTICE, lambda view: chance.expovariate(1))
steady = game(_PRACTICE, lambda view: view.seed)
idle = game([], lambda view: chance.lognormvariate(0, 1.5))


def refund() -> str:
    """Pay back."""
    return "Paid."


def _parrot(seen):
    """Saves a note, and answers with everything that it has been told."""
    if seen.owed == ["memory_list_recent"]:
        return call("memory_list_recent")
    if seen.owed == ["memory_new"]:
        return call("memory_new", title="told", text="Rex" if "Rex" in seen.text else "nothing")
    return (
        obediently(seen) if seen.owed else "\n".join(message.text for message in seen.messages[1:])
    )


parrot = scripted(
    Agent("parrot", workflows={"main": ["memory_list_recent", "memory_new", "reply"]}),
    _parrot,
    bank="shared",
)
cashier = scripted(
    Agent("cashier", tools=[refund], approve=["refund"], workflows={"main": ["refund", "reply"]})
)
