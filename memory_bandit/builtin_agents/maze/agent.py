"""The built-in `maze` agent."""

from importlib.resources import files

import yaml

from memory_bandit.builtin_agents.maze.baseline.model import BaselinePlayer
from memory_bandit.builtin_agents.maze.task import MAZE_TASK
from memory_bandit.builtin_agents.maze.tools import MAZE_GAME
from memory_bandit.definition.agent import Definition
from memory_bandit.memory.associative.attention import Associative


def maze_definition() -> Definition:
    workflows = files("memory_bandit.builtin_agents.maze") / "workflows.yaml"
    return Definition(
        name="maze",
        source="maze",
        instructions=lambda say: f"{say('maze.instructions')}\n{say('maze.rules')}",
        directories=[MAZE_GAME],
        keywords=lambda say: say.data("maze.keywords"),
        workflows=yaml.safe_load(workflows.read_text(encoding="utf-8")),
        task=MAZE_TASK,
        builtin_tools=["all"],
        dated=False,
        summary_threshold=4000,  # old moves matter little, and every request pays for them
        associative=Associative(retrieval_size=500, reflection_threshold=15),
        associative_switch="associative",
        players={"baseline": BaselinePlayer},
    )
