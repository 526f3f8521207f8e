"""An agent as a tool: run it in a thread of its own, and tell the caller what became of it."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Annotated, Any, cast

from langchain_core.tools import BaseTool, ToolException
from pydantic import BaseModel, Field, SkipValidation, StringConstraints

from memory_bandit.agents.running import Invocation, RunChoices, make_context
from memory_bandit.common.background import described
from memory_bandit.common.event_lines import call_text
from memory_bandit.common.text import one_line
from memory_bandit.common.waiting import Waiting, off_loop, wait
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError, ModelError, StorageError, ThreadBusyError
from memory_bandit.hosting.input_checks import MAX_MESSAGE_LENGTH, state_in
from memory_bandit.hosting.stored_threads import Result, snapshot_of, thread_result
from memory_bandit.models.failures import FatalModelError, ProviderError
from memory_bandit.prompts import Wording, localized
from memory_bandit.rules.reading import has_acted
from memory_bandit.runtime.calls.children import Unfinished, delegated_calls, events_of, unanswered
from memory_bandit.runtime.context import Context, Member
from memory_bandit.runtime.notice import account_for_a_model
from memory_bandit.runtime.tracing import Configured, for_a_child
from memory_bandit.state import Call, Json, Relayed, State
from memory_bandit.storage.database import Database
from memory_bandit.storage.threads import register_thread, thread_id
from memory_bandit.tools.adapters.limits import Limits, as_result
from memory_bandit.tools.tool import ExternalResult, Tool, ToolContext
from memory_bandit.tools.view import ToolResult

_LONGEST_CALL = 200
_OF_THE_MODEL = ("model", "protocol", "prices", "context_window")
_INHERITED = ("embeddings", "rerank", "lang", "timezone")
_ANSWERS = {"approval": "decision", "confirmation": "decision", "interrupt": "answer"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Standing:
    result: Result[Any]
    state: State
    checkpoint: str
    is_mid_turn: bool

    @classmethod
    def of(cls, db: Database, name: str, agent: Definition) -> "_Standing":
        record = register_thread(db, thread_id(name), name, agent.name, agent.source)
        snapshot = snapshot_of(db, record.id)
        checkpoint = snapshot.config["configurable"].get("checkpoint_id", "")
        return cls(thread_result(db, record), state_in(snapshot), checkpoint, bool(snapshot.tasks))


@dataclass(frozen=True)
class ChildAgent:
    agent: Definition
    choices: Mapping[str, Any]
    share_bank: bool
    limits: Limits

    @property
    def _has_own_model(self) -> bool:
        return "model" in self.agent.defaults or "model" in self.choices

    def on_its_own_model(self, parent: Member) -> Context | None:
        if not self._has_own_model:
            return None
        own = {k: v for k, v in {**self.agent.defaults, **self.choices}.items() if k != "options"}
        context = make_context(self.agent, {"embeddings": "none", **own})
        ancestors = [*parent.context.ancestors, parent]
        return replace(context, ancestors=ancestors, loop=parent.context.loop)

    def run(self, call: Call, ctx: ToolContext, context: Context) -> Waiting[ToolResult]:
        """Start the child, or have it go on. One that has ended is not run again."""
        read = partial(_Standing.of, context.db, call["child"]["thread"], self.agent)
        standing = read()
        if (given := self._input(call, ctx, standing, context)) is not None:
            message, has_begun = given.pop("message", None), "settings" in standing.state
            choices = cast(RunChoices, self._choices(call, ctx, context, has_begun) | given)
            ancestors = [*context.ancestors, Member(ctx.state, context)]
            run = Invocation(self.agent, message, choices, ancestors=ancestors)
            within = for_a_child(ctx.config)
            try:
                yield from wait(partial(_run, run, within), partial(_arun, run, within))
            except (InputError, StorageError, ThreadBusyError):
                raise
            except Exception as error:
                if _is_an_outage(error) and not self._has_own_model:
                    raise  # the parent would fail next, and so both can be resumed
                log.debug("A child failed:", exc_info=error)
                return self._failure(described(error), call, ctx, context)
        return self._result(read(), call, ctx, context)

    def _input(
        self, call: Call, ctx: ToolContext, standing: _Standing, context: Context
    ) -> Json | None:
        asked, asks = call["child"].get("asks"), self._request(standing, call, context)
        if asks:
            is_answered = asked and "answer" in asked and asked["moment"] == asks["moment"]
            return {_ANSWERS[asked["kind"]]: asked["answer"]} if asked and is_answered else None
        if standing.is_mid_turn:
            return {}
        return None if "format" in standing.state else {"message": (ctx.validated or {})["task"]}

    def _choices(self, call: Call, ctx: ToolContext, context: Context, has_begun: bool) -> Json:
        """Return the child's settings. Those that it does not set come from its parent's thread."""
        own = {**self.agent.defaults, **self.choices}
        objects = {"model": context.chat_model, "embeddings": context.embeddings}
        parents = ctx.state["settings"] | {k: v for k, v in objects.items() if v is not None}
        inherited = [*_INHERITED, *(() if self._has_own_model else _OF_THE_MODEL)]
        return {
            **{name: parents.get(name) for name in inherited},
            "seed": None if has_begun else int(ctx.random().integers(2**31)),
            **own,
            **({"bank": parents["bank"]} if self.share_bank else {}),
            "db": context.location,
            "thread": call["child"]["thread"],
            "context": context.caller,
        }

    def _result(
        self, standing: _Standing, call: Call, ctx: ToolContext, context: Context
    ) -> ToolResult:
        result = standing.result
        if asks := self._request(standing, call, context):
            return Unfinished(ctx.say("mounts.child_waits"), asks=asks)
        if standing.is_mid_turn and (reason := context.budget.meter.refusal()):
            return Unfinished(reason)
        if result.status in ("stopped", "failed") or standing.state["turn"]["missed"]:
            return self._failure(result.reason or "", call, ctx, context)
        # The parent's own notice tells the user. Its model also needs the reasons.
        reply = (result.reply or "").removesuffix(result.notice or "").rstrip()
        answer = self.limits.cut(as_result(reply, ctx.say), ctx.say)
        return _with_record(answer, delegated_calls(call, context), ctx.say)

    def _failure(self, cause: str, call: Call, ctx: ToolContext, context: Context) -> ToolResult:
        calls = delegated_calls(call, context)
        made = [one for one in calls if has_acted(one) and one.get("kind") != "read_only"]
        acted = [one_line(call_text(one["name"], one["args"]), _LONGEST_CALL) for one in made]
        text = ctx.say("mounts.child_failed", cause=cause, acted=acted)
        failure = ExternalResult(text, False, returned=text, outcome="unknown" if acted else None)
        return _with_record(self.limits.cut(failure, ctx.say), calls, ctx.say)

    def _request(self, standing: _Standing, call: Call, context: Context) -> Relayed | None:
        """Return what the child waits for. If that is its own child's request, it is passed on."""
        result, state = standing.result, standing.state
        question = None if standing.is_mid_turn else state.get("turn", {}).get("question")
        if not (result.approval or question or result.interrupt is not None):
            return None
        pending = state.get("calls", [])[:1]  # none if a node of the user's asks
        kind: Any = "approval" if result.approval else "confirmation" if question else "interrupt"
        shown = result.approval or question or result.interrupt
        asked = [{"name": first["name"], "args": first["args"]} for first in pending]
        if question:
            events = events_of(context.db, thread_id(result.thread))
            asked = next(one["confirms"] for one in reversed(events) if "confirms" in one)
        below = next(map(unanswered, pending), None)
        return Relayed(
            kind=kind,
            shown=shown,
            asker=below["asker"] if below else result.thread,
            path=[call["name"], *(below["path"] if below else ())],
            calls=below["calls"] if below else asked,
            moment=f"{standing.checkpoint} {_digest(result.interrupt)}",
        )


def _with_record(result: ExternalResult, calls: list[Json], say: Wording) -> ExternalResult:
    """Add what the child left undone, and what a person changed, whatever it has answered."""
    lines = account_for_a_model(calls, say)
    told = f"\n\n{say('notice.of_a_child', lines=lines)}" if lines else ""
    return replace(result, text=result.text + told)


def _is_an_outage(error: Exception) -> bool:
    """Tell a fault of the provider or the account from one of the child's own request."""
    if isinstance(error, ProviderError):
        return isinstance(error, FatalModelError)
    return isinstance(error, ModelError)


def _digest(value: Any) -> str:
    """Hash a tool's question. A tool may ask several questions at one checkpoint."""
    return sha256(json.dumps(value, default=str).encode()).hexdigest()[:12]


def _run(invocation: Invocation, within: Configured) -> None:
    with within():
        invocation.run()


async def _arun(invocation: Invocation, within: Configured) -> None:
    with within():
        await invocation.arun()


MAX_DEPTH = 4
_LONGEST_DESCRIPTION = 300


class _Arguments(BaseModel):
    task: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_LENGTH)
    ] = Field(description="All that it needs to know, since it sees nothing else.")


class AgentTool(BaseTool):
    """Among an `Agent`'s tools it is a child. Elsewhere, each call runs a new thread to its end."""

    args_schema: type[BaseModel] = _Arguments
    handle_tool_error: bool = True
    agent: SkipValidation[Any] = Field(repr=False, exclude=True)
    choices: SkipValidation[Any] = Field(repr=False, exclude=True)
    share_bank: bool = False

    def _run(self, task: str) -> str:
        return self._answer(Invocation(self.agent, task, self.choices).run())

    async def _arun(self, task: str) -> str:
        invocation = await off_loop(Invocation, self.agent, task, self.choices)
        return self._answer(await invocation.arun())

    def _answer(self, result: Result[Any]) -> str:
        """Return the child's answer, or raise if it waits for a person."""
        if result.approval or result.interrupt is not None or result.confirmation:
            raise ToolException(f"Not done: the thread {result.thread!r} waits for a person.")
        if result.status in ("stopped", "failed") or result.reason:
            raise ToolException(f"Not done. {result.reason or ''}".strip())
        reply = result.reply or Wording("en")("mounts.empty")
        return reply if (result.notice or "") in reply else f"{reply}\n\n{result.notice}"

    def as_child(self, tool: Tool, max_result: int) -> Tool:
        if self.agent.depth >= MAX_DEPTH:
            raise InputError(f"Tool {self.name}: agents delegate at most {MAX_DEPTH} levels deep")
        child = ChildAgent(self.agent, self.choices, self.share_bank, Limits(max_result=max_result))
        return replace(tool, child=child, traces_itself=False)


def agent_tool(
    agent: Definition,
    name: str | None,
    description: str | None,
    share_bank: bool,
    choices: Mapping[str, Any],
) -> AgentTool:
    given = {key: value for key, value in choices.items() if value is not None}
    make_context(agent, {key: value for key, value in given.items() if key != "options"})
    if share_bank and "bank" in given:
        raise InputError("Give `bank` or `share_bank`, not both.")
    role = localized(agent.instructions, Wording("en")).strip().partition("\n")[0]
    told = Wording("en")("mounts.child", name=agent.name, role=role[:_LONGEST_DESCRIPTION])
    return AgentTool(
        name=re.sub(r"\s+", "_", agent.name) if name is None else name,
        description=description or told,
        agent=agent,
        choices=given,
        share_bank=share_bank,
    )
