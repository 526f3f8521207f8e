"""An agent as the engine takes it: plain data, with every tool already a `Tool`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel

from memory_bandit.memory.note import StartingNote
from memory_bandit.prompts import Wording
from memory_bandit.state import Schedule
from memory_bandit.tasks.protocol import Task
from memory_bandit.tasks.schedule import known_tool, starting_schedule
from memory_bandit.tools.base import Directory, Text, Tool
from memory_bandit.tools.harness import HARNESS_TOOLS, SYS
from memory_bandit.tools.toolbox import Toolbox


@dataclass(frozen=True, kw_only=True)
class Definition:
    """`workflows` has the agent file's form: a name to a list of entries, or to `title`, `pin`
    and `bandits`. In built-in workflows, `say:<key>` as a title or guidance names a wording.
    """

    name: str
    instructions: Text = ""
    tools: Sequence[Tool] = ()
    directories: Sequence[Directory] = ()
    notes: Sequence[StartingNote] = ()
    keywords: Callable[[Wording], Sequence[str]] = lambda say: ()
    workflows: Mapping[str, Any] = field(default_factory=dict)
    approve: Sequence[str] = ()
    task: Task = field(default_factory=Task)
    summary_threshold: int = 5000
    # Chat models of the agent's own, by spec. The first is the default when there is no key.
    players: Mapping[str, Callable[[], BaseChatModel]] = field(default_factory=dict)
    # The agent's own defaults for `model`, `embeddings`, `protocol`, `lang` and `bank`.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    source: str | None = None  # how `mbw resume` finds the agent again: a name or a path

    @cached_property
    def toolbox(self) -> Toolbox:
        return Toolbox([*HARNESS_TOOLS, *self.tools], [SYS, *self.directories])

    @cached_property
    def needs_approval(self) -> frozenset[str]:
        places = enumerate(self.approve)
        return frozenset(known_tool(name, self.toolbox, ("approve", i)) for i, name in places)

    def schedule(self, say: Wording) -> Schedule:
        return starting_schedule(self.workflows, self.toolbox, say)
