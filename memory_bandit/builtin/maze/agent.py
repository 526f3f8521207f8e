"""The built-in `maze` agent: its schedule, and the task that it plays."""

from memory_bandit import Agent, Entry
from memory_bandit.builtin.maze.task import MAZE_TASK
from memory_bandit.builtin.maze.texts import by_language

_WRITE = "memory_new OR memory_update_string OR memory_append_string"
ENTRIES: list[Entry] = [
    {"tool_name": "subtool_show", "arg": "/maze_game", "prob": 0.1},
    {"tool_name": "memory_read", "arg": "memory:1002", "prob": 0.1},
    {"tool_name": "memory_read", "arg": "memory:9999", "prob": 0.1},
    {"tool_name": "memory_read", "arg": "memory:9997", "prob": 0.1},
    {"tool_name": "memory_read", "arg": "memory:9998", "prob": 0.1},
    {"tool_name": "memory_read", "prob": 0.5, "times": 3, "pin": "stack"},
    {"tool_name": "workflow_do", "arg": "workflow:1000", "prob": 0.05, "pin": "stack"},
    {"tool_name": _WRITE, "prob": 0.4, "pin": "stack"},
    {
        "tool_name": "memory_new",
        "aux_prompt": by_language("maze.summarize"),
        "prob": 0.1,
        "pin": "stack",
    },
    {"tool_name": "/maze_game/command", "tools_name": "all_tools", "pin": "write"},
]

maze: Agent = Agent(
    "maze",
    instructions=by_language("maze.instructions"),
    task=MAZE_TASK,
    workflows={
        "main": {"title": by_language("maze.workflows.main"), "pin": "de", "bandits": [*ENTRIES]}
    },
    builtin_tools="all",
    associative={"option": "associative", "retrieval_size": 500, "reflection_threshold": 15},
    defaults={
        "summary_threshold": 4000
    },  # old moves matter little, and every request pays for them
)
