"""One run of an evaluation. It is an ordinary thread, and the database is its only record."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from math import ceil
from operator import add, sub
from typing import Any, NamedTuple

from memory_bandit.agents.running import Invocation
from memory_bandit.common.redaction import redact
from memory_bandit.errors import MemoryBanditError
from memory_bandit.evaluation.cases import Case
from memory_bandit.evaluation.variants import Variant, agent_of, digest
from memory_bandit.hosting.stored_threads import Result, snapshot_of, thread_events, thread_result
from memory_bandit.state import Json
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread, thread_id, thread_record

MICROS = 1_000_000  # in a dollar


class Cost(NamedTuple):
    calls: int = 0
    tokens: int = 0
    micros: int = 0

    def plus(self, other: "Cost") -> "Cost":
        return Cost(*map(add, self, other))

    def less(self, other: "Cost") -> "Cost":
        return Cost(*map(sub, self, other))

    @property
    def used_up(self) -> bool:
        return min(self) <= 0


@dataclass(frozen=True)
class Terms:
    """What all the runs of an evaluation share."""

    name: str = "eval"
    db: str | None = None
    max_turns: int = 200
    allow: bool = False  # the answer to every call that needs approval
    limits_cost: bool = False  # if not, the model needs no price


@dataclass(frozen=True)
class Standing:
    result: Result | None = None
    finished: bool = False
    message: str | None = None  # to send next

    @property
    def cost(self) -> Cost:
        if self.result is None:
            return Cost()
        usage = self.result.usage
        tokens = usage["input_tokens"] + usage["output_tokens"]
        return Cost(usage["model_calls"], tokens, ceil((usage["cost"] or 0) * MICROS))


@dataclass(frozen=True)
class Trial:
    terms: Terms
    variant: Variant
    seed: int
    case: Case

    @property
    def thread(self) -> str:
        """The same run has the same name in every evaluation, and so is never paid for twice."""
        terms, variant = self.terms, self.variant
        mark = digest([variant.id, self.case.messages, terms.max_turns, terms.allow])
        return f"{terms.name}-{variant.stem}-{mark[:10]}-{self.seed}"

    @property
    def thread_seed(self) -> int:
        """Under one seed, every case would get the same draws."""
        offset = int(digest(self.case.messages)[:8], 16) if self.case.line else 0
        return self.seed + offset

    def events(self) -> list[Json]:
        db = shared_database(self.terms.db)
        return thread_events(db, find_thread(db, self.thread))

    def standing(self) -> Standing:
        db, messages = shared_database(self.terms.db), self.case.messages
        record = thread_record(db, thread_id(self.thread))
        snapshot = record and snapshot_of(db, record.id)
        if not (record and snapshot and (snapshot.tasks or snapshot.values)):
            return Standing(message=next(iter(messages), None))
        standing = Standing(thread_result(db, record))
        status = snapshot.values.get("status", "running")
        if snapshot.tasks or status == "running":
            return standing
        if status != "stopped" and len(messages) > 1:
            starts = (one for one in thread_events(db, record) if one["type"] == "turn_start")
            if unsent := messages[sum(bool(start["message"]) for start in starts) :]:
                return replace(standing, message=unsent[0])
        return replace(standing, finished=True)


def advance(trial: Trial, allowance: Cost) -> str | None:
    """Run until the trial is finished or the allowance is spent; what went wrong, if anything.

    An exception of the user's own might not survive the way back from a worker, and text does.
    """
    try:
        with redirect_stdout(sys.stderr):  # a user's tool may print
            _advance(trial, allowance)
    except MemoryBanditError as error:
        return redact(str(error))
    except Exception as error:
        return redact(f"{type(error).__name__}: {error}")
    return None


def _advance(trial: Trial, allowance: Cost) -> None:
    terms, variant, standing = trial.terms, trial.variant, trial.standing()
    limit = standing.cost.plus(allowance)
    while not standing.finished and not (left := limit.less(standing.cost)).used_up:
        result = standing.result
        choices: Any = variant.settings | {
            "db": terms.db,
            "thread": trial.thread,
            "seed": trial.thread_seed,
            "options": variant.options,
            "max_turns": max(terms.max_turns - (result.turns if result else 0), 1),
            "max_calls": left.calls,
            "max_tokens": left.tokens,
            "max_cost": left.micros / MICROS if terms.limits_cost else None,
        }
        if result and result.approval:
            decision = "allow" if terms.allow else "refuse"
            choices["decision"] = {"decision": decision, "id": result.approval["id"]}
        Invocation(agent_of(variant), standing.message, choices).run()
        standing = trial.standing()
