"""What the nodes depend on during one invocation: the agent, models, the database, budgets."""

import secrets
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_
from pathlib import Path
from typing import Any, NamedTuple

from langchain_core.embeddings import Embeddings

from memory_bandit.common.storable import storable
from memory_bandit.common.waiting import Waiting
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.task import Briefing
from memory_bandit.erasing.erase import erased_since_shown
from memory_bandit.erasing.threads import words_due
from memory_bandit.erasing.words import Words
from memory_bandit.errors import InputError, closest
from memory_bandit.events import ToolKind
from memory_bandit.memory.dates import zone_named
from memory_bandit.memory.met import NotesMet
from memory_bandit.memory.store import Memory
from memory_bandit.models.dialects import AnyRunnable, Dialect, dialect_of
from memory_bandit.models.embeddings import Embedder, default_embeddings, load_embedder
from memory_bandit.models.providers import GEMINI, has_gemini_key, load_chat_model
from memory_bandit.models.reranking import load_reranker
from memory_bandit.prompts import Wording, localized
from memory_bandit.rules.arguments import Arguments
from memory_bandit.rules.record import Record
from memory_bandit.runtime.budget import Budget
from memory_bandit.runtime.journal import Journal
from memory_bandit.runtime.listeners import Listeners
from memory_bandit.runtime.record_cache import record_at, view_on
from memory_bandit.settings import KEPT, chosen
from memory_bandit.state import Json, State, ThreadSettings
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.database import Database
from memory_bandit.storage.locations import resolve_location
from memory_bandit.storage.thread_erasures import Stage, rewrites_of
from memory_bandit.tools.view import View

# Stored in place of a spec when a Python object was given.
CUSTOM = "custom"


class Member(NamedTuple):
    """A thread of a family, as it stands while it delegates."""

    state: State
    context: "Context"


@dataclass
class Context:
    """Everything is opened on first use, so a node that needs no model or database gets none."""

    agent: Definition
    settings: Json = field(default_factory=dict)  # what this invocation chose, checked
    thread_id: str = ""
    thread_name: str | None = None
    location: str | Path | None = None
    chat_model: AnyRunnable | None = None
    embeddings: Embeddings | None = None
    on_event: Callable[[Json], None] | None = None
    listeners: Listeners = field(default_factory=Listeners)
    caller: Any = None  # the object that `View.context` gives
    loop: object = None  # the event loop that the run is on, if any
    watched: bool = False  # a client reads this graph's own `messages` stream
    warned_of_changes: bool = False  # the thread's schedule was compared with the agent's
    concurrency_is_ours: bool = False  # the run's `max_concurrency` was not the caller's choice
    after_step: Callable[[], Waiting[None]] | None = None
    earlier_visit: Json | None = None  # in a parent graph, a state that waits for a yes or staff
    ancestors: Sequence[Member] = ()  # the runs that delegate to this one, outermost first
    one_turn: bool = False
    # What `state["allowed"]` stands for: a call with its validated values, which the state cannot
    # hold, or an answer with its caveats. A new run lacks it, and so asks the guards again.
    last_allowed: tuple[object, Arguments | list[str]] | None = None

    @cached_property
    def db(self) -> Database:
        return shared_database(self.location)

    @cached_property
    def journal(self) -> Journal:
        """A run that can be resumed replaces this with its own."""
        return Journal(lambda: self.db, self.thread_id)

    @cached_property
    def budget(self) -> Budget:
        parents = self.ancestors[-1].context.budget if self.ancestors else None
        return Budget(self.settings, parents, self.one_turn)

    @cached_property
    def agents(self) -> list[Definition]:
        """Those of the ancestors, and last its own."""
        return [*(member.context.agent for member in self.ancestors), self.agent]

    def kind_of(self, tool: str) -> ToolKind | None:
        """Return the kind of an author's tool. A lost step undoes the call of any other."""
        found = self.agent.toolbox.tools.get(tool)
        return found.kind if found and found.external else None

    @cached_property
    def _overrides(self) -> Any:
        given = {name: self.settings.get(name) for name in KEPT}
        objects = {"model": self.chat_model, "embeddings": self.embeddings}
        given |= {name: CUSTOM for name, value in objects.items() if value is not None}
        return {name: value for name, value in given.items() if value not in (None, "")}

    def thread_settings(self, own: ThreadSettings | None) -> ThreadSettings:
        """Return the thread's settings, or a new thread's defaults, under this run's overrides."""
        settings: ThreadSettings = (
            own or self.new_thread_settings() | dict(self.agent.defaults)
        ) | self._overrides
        if own and settings["model"] != own["model"] and "prices" not in self._overrides:
            settings.pop("prices", None)  # they were another model's
        if own and settings["bank"] != own["bank"]:
            kept = f"the bank {own['bank']!r}" if own["bank"] else "no bank"
            raise InputError(f"This thread began with {kept}; start a new one to change that.")
        return settings

    def new_thread_settings(self) -> ThreadSettings:
        """Return the settings that a thread fixes at its start. `chosen` reads the rest."""
        return ThreadSettings(
            model=GEMINI if has_gemini_key() else next(iter(self.agent.task.players), ""),
            embeddings=default_embeddings(),
            protocol=chosen({}, "protocol"),
            lang=chosen({}, "lang"),
            seed=secrets.randbelow(2**31),
            bank=None,
            summary_threshold=None,
        )

    def model(self, settings: ThreadSettings) -> AnyRunnable:
        spec = settings["model"]
        if self.chat_model is not None:
            return self.chat_model
        if spec in self.agent.task.players:
            if settings["protocol"] != "native":
                raise InputError(f"`{spec}` is rule-based, and speaks only `protocol=native`.")
            return self.agent.task.players[spec]()
        if spec == CUSTOM:
            raise InputError("This thread ran on a model made in Python; give it a `model`.")
        if spec in ("", "baseline"):
            raise InputError(
                f"The agent {self.agent.name!r} needs a language model. Set GOOGLE_API_KEY to "
                "use Gemini, or name another `model`."
            )
        if player := closest(spec, self.agent.task.players, cutoff=0.8):
            raise InputError(f"There is no model {spec!r}; did you mean {player!r}?")
        return load_chat_model(spec, self.loop)

    def dialect(self, settings: ThreadSettings) -> Dialect:
        """Return the model as it is asked. Under a budget in dollars, its price must be known."""
        model, window = self.model(settings), settings.get("context_window")
        is_free = self.budget.meter.limits_cost and settings["model"] in self.agent.task.players
        prices = settings.get("prices", {"input": 0, "output": 0} if is_free else None)
        dialect = replace(dialect_of(model, window), given_prices=prices)
        if self.budget.meter.limits_cost and (unpriced := dialect.unpriced()):
            raise InputError(
                f"`max_cost` cannot be kept, since no price is known for the model {unpriced}. "
                "Give its `prices`, in dollars for a million tokens of input and of output."
            )
        return dialect

    def embedder(self, settings: ThreadSettings) -> Embedder | None:
        if self.embeddings is None and settings["embeddings"] == CUSTOM:
            raise InputError("This thread used embeddings made in Python; give it `embeddings`.")
        return load_embedder(self.embeddings or settings["embeddings"])

    @cached_property
    def thread_key(self) -> Hashable:
        return resolve_location(self.location), self.thread_id

    def record(self, head: str | None) -> Record:
        if head is None:
            return Record()
        return record_at(self.db, self.thread_id, head, self.agent.toolbox, self.rewrites)

    @cached_property
    def rewrites(self) -> int:
        """How often text has been erased from the thread."""
        return rewrites_of(self.db, self.thread_id)

    @cached_property
    def notes_met(self) -> NotesMet:
        return NotesMet()

    def erased_meanwhile(self) -> list[tuple[str, Words, Stage]]:
        """List what was erased after this run had read it, perhaps before its ledger said so."""
        met = self.notes_met
        return [*erased_since_shown(self.db, self.thread_id, met.bank, met.in_this_run)]

    def _without_erased(self, text: str) -> str:
        """Keep an answer that was under way from writing erased words back into the notes."""
        words = words_due(self.db, self.thread_id)
        return reduce(or_, (one for _, one, _ in self.erased_meanwhile()), words).take_out(text)

    def memory(self, state: State) -> Memory:
        self.notes_met.bank = state["settings"]["bank"]
        return Memory(
            self.db,
            thread=self.thread_id,
            head=state["notes"],
            bank=state["settings"]["bank"],
            embedder=self.embedder(state["settings"]),
            turn=state["turn"]["number"],
            shared=self.agent.shared_banks,
            reranker=load_reranker(state["settings"].get("rerank")),
            zone=zone_named(state["settings"].get("timezone")),
            met=self.notes_met,
            without_erased=self._without_erased,
        )


def wording(state: State) -> Wording:
    return Wording(state["settings"]["lang"])


def instructions_of(state: State, context: Context) -> str:
    own = localized(context.agent.instructions, wording(state))
    return "\n\n".join(filter(None, [own, state["system"]]))


def view_of(state: State, context: Context, supposed: Record | None = None) -> View:
    turn, head = state["turn"], state.get("ledger")

    def record() -> Record:
        return supposed or context.record(head)

    return view_on(
        record,
        world=storable(state["world"]),
        turn=turn["number"],
        lang=state["settings"]["lang"],
        seed=state["settings"]["seed"],
        declare_subtools=chosen(state["settings"], "declare_subtools"),
        message=turn["message"],
        met=tuple(turn["met"]),
        missed=turn["missed"] is not None,
        context=context.caller,
    )


def next_briefing(state: State, context: Context) -> Briefing:
    return context.agent.task.brief(
        replace(view_of(state, context), turn=state["turn"]["number"] + 1)
    )
