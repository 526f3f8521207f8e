"""The built-in `assistant`: it recalls, keeps the message, answers, and keeps the answer."""

from typing import Any

from memory_bandit import Agent, Entry, Task, View, toolkit
from memory_bandit.toolkit import asks_to_forget, is_ordinary


def _asks_nothing_of_the_kind(view: View) -> bool:
    return not asks_to_forget(view)


ENTRIES: list[Entry] = [
    # The search comes first, or it would find the message itself.
    {"tool_name": "memory_semantic_search", "args": {"search_str": "{message}"}},
    {"tool_name": "/sys/keep_message", "args": {}},
    {"tool_name": "sort_message", "args": {}, "when": toolkit.mentions_forgetting},
    {"tool_name": "forget", "args": {}, "when": toolkit.knows_what_to_forget},
    {"tool_name": "reply", "aux_prompt": toolkit.REPLY_GUIDANCE, "when": _asks_nothing_of_the_kind},
    {"tool_name": "reply", "aux_prompt": toolkit.FORGET_GUIDANCE, "when": asks_to_forget},
    {"tool_name": "/sys/keep_answer", "args": {}, "when": is_ordinary},
    {"tool_name": "/sys/consolidate", "args": {}, "prob": 0.3, "pin": "stack"},
]


def _start(view: View, options: dict[str, Any]) -> dict[str, Any]:
    return {"docs": options.get("docs"), "web": options.get("web", False)}


assistant: Agent = Agent(
    "assistant",
    instructions=toolkit.INSTRUCTIONS,
    task=Task(
        options=toolkit.SearchOptions,
        start=_start,
        tools=[
            toolkit.search,
            toolkit.today,
            toolkit.calculator,
            toolkit.remember,
            toolkit.forget,
            toolkit.sort_message,
        ],
    ),
    workflows={"main": {"title": toolkit.WORKFLOW_TITLE, "pin": "de", "bandits": [*ENTRIES]}},
    # Every message is kept already, and what a small model writes into notes is often made up.
    builtin_tools=["-memory_new", "-memory_update_string"],
    update_threads=True,
    # The call's argument may be the very thing that is to be forgotten.
    describe={"forget": {"en": "Erase those notes", "ja": "そのメモの消去"}},
)
