"""Keeps a `Policy` in LangChain's `create_agent`."""

import json
import logging
import operator
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NotRequired
from uuid import uuid4

from cachetools import LRUCache
from langchain.agents.middleware import AgentMiddleware, AgentState, ToolCallRequest, hook_config
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from memory_bandit.agents.bound_rules import BoundRules, CallSpec
from memory_bandit.common.background import described
from memory_bandit.common.redaction import redact
from memory_bandit.common.tool_names import REPLY
from memory_bandit.common.upstream import INJECTED_CHECKPOINTER
from memory_bandit.common.waiting import Waiting, run_async, run_sync, wait
from memory_bandit.errors import DefinitionError, Refusal
from memory_bandit.events import Outcome
from memory_bandit.rules.arguments import Json
from memory_bandit.rules.guard import Stage, judged
from memory_bandit.rules.record import MAX_RECORDED_RESULT, Message, Record
from memory_bandit.tools.adapters.limits import answer_was_lost, may_have_acted

_KEY = "policy_started"
_by_run: LRUCache[str, str] = LRUCache(10_000)


class StartedCalls:
    """Uses a namespace of the agent's checkpointer. With none, it lasts as long as the run."""

    def __init__(self, config: RunnableConfig, run: str) -> None:
        configurable = config.get("configurable", {})
        thread, graph = configurable.get("thread_id"), configurable.get("checkpoint_ns", "")
        place = {"thread_id": thread, "checkpoint_ns": f"{graph.rpartition('|')[0]}|{_KEY}"}
        self._saver = thread is not None and configurable.get(INJECTED_CHECKPOINTER)
        self._config, self._run = {"configurable": place}, run

    def read(self) -> Waiting[list[Json]]:
        text = _by_run.get(self._run)
        if self._saver:
            saved = yield from self._ask("get_tuple", self._config)
            text = saved and saved.metadata[_KEY]
        return list(json.loads(text or "[]"))

    def write(self, calls: list[Json]) -> Waiting[None]:
        text = json.dumps(calls, default=str)
        if self._saver:
            metadata = {"source": "update", "step": 0, "parents": {}, _KEY: text}
            yield from self._ask("put", self._config, empty_checkpoint(), metadata, {})
        else:
            _by_run[self._run] = text

    def _ask(self, method: str, *arguments: Any) -> Waiting[Any]:
        blocking, awaited = getattr(self._saver, method), getattr(self._saver, f"a{method}")
        return wait(partial(blocking, *arguments), partial(awaited, *arguments))


# On a result: the outcome, where its status does not tell it.
_OUTCOME = "policy_outcome"

log = logging.getLogger(__name__)


class PolicyState(AgentState[Any]):
    # Messages and calls, by the id of their message. It outlasts summaries of `messages`.
    policy_record: NotRequired[Annotated[list[Json], PrivateStateAttr, operator.add]]
    policy_run: NotRequired[Annotated[str, PrivateStateAttr]]


class PolicyMiddleware(AgentMiddleware[Any, Any]):
    state_schema = PolicyState

    def __init__(self, rules: BoundRules) -> None:
        for tool, guards in rules.rules.items():
            if tool == REPLY:
                raise DefinitionError(("requires", tool), _cannot("hold an answer back"))
            if any(guard.stage == Stage.CONFIRMATION for guard in guards):
                raise DefinitionError(("requires", tool, "confirm"), _cannot("wait for a yes"))
            if any(guard.stage == Stage.PERSON for guard in guards):
                raise DefinitionError(("requires", tool, "approve"), _cannot("wait for a person"))
            if any(guard.limit_span == "bank" for guard in guards):
                raise DefinitionError(("requires", tool, "within"), _cannot("see other threads"))
        self._rules = rules
        self._by_tools: LRUCache[tuple[int, ...], tuple[object, BoundRules]] = LRUCache(8)
        watched = [guard.watched for own in rules.rules.values() for guard in own]
        named = {name.casefold() for names in [rules.rules, *watched] for name in names or ()}
        self._ordered = None if None in watched else named

    def before_agent(self, state: Any, runtime: Any) -> Json | None:
        known = {entry["id"] for entry in state.get("policy_record", ())}
        new = [entry for entry in _entries_of(state["messages"]) if entry["id"] not in known]
        return {"policy_record": new, "policy_run": str(uuid4())}

    @hook_config(can_jump_to=["tools"])
    def before_model(self, state: Any, runtime: Any) -> Json | None:
        """Go back for the calls that had to wait for their turn."""
        return {"jump_to": "tools"} if _open_calls(state["messages"]) else None

    @hook_config(can_jump_to=["tools"])
    def after_agent(self, state: Any, runtime: Any) -> Json | None:
        """Record the last calls.

        A tool with `return_direct` ends the run without another visit to the model.
        """
        return self.before_model(state, runtime) if state["messages"][-1].type == "tool" else None

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return run_sync(self._guarded(request, handler))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]
    ) -> Any:
        return await run_async(self._guarded(request, handler))

    def _guarded(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Waiting[Any]:
        call = request.tool_call
        queue = self._queue(request.state["messages"])
        if queue.count(call["id"]) > 1:  # they could not be told apart, and so not put in order
            return _recorded(call, _error(call, self._rules.say("rules.shared_id"), "stopped"))
        if call["id"] in queue[1:]:
            return Command(update={"policy_record": []})
        tries = _Tries(request, self._bound_to(request))
        if call["id"] in queue:  # or else no rule reads it
            yield from tries.take_up_earlier()
            if stop := (yield from tries.stop()):
                return _recorded(call, stop, tries.unrecorded)
            request = tries.request_that_counts()
        try:
            output = yield from wait(*[partial(handler, request)] * 2)
        except Exception as error:
            if isinstance(error, GraphBubbleUp) or not answer_was_lost(error):
                raise
            text = f"{redact(described(error))}\n{self._rules.say('harness.may_have_run')}"
            output = _error(call, text, "unknown")
        return _recorded(call, output, tries.unrecorded, tries.last)

    def _queue(self, messages: Sequence[AnyMessage]) -> list[str | None]:
        """List the open calls that must run one by one, so that a rule sees those before."""
        return [
            one["id"]
            for one in _open_calls(messages)
            if self._ordered is None or one["name"].casefold() in self._ordered
        ]

    def _bound_to(self, request: ToolCallRequest) -> BoundRules:
        """Check the rules against the agent's tools, which a middleware only now gets to see."""
        added = [request.tool] if request.tool else []
        tools = list({tool.name: tool for tool in [*request.runtime.tools, *added]}.values())
        tools = [tool for tool in tools if tool.name != REPLY]
        key = tuple(map(id, tools))
        if (found := self._by_tools.get(key)) is None:
            own = self._rules
            rules = BoundRules(own.requires, tools, own.say, every_tool_known=False)
            for name in rules.rules.keys() - rules.toolbox.tools.keys():
                log.warning("The policy has rules for %r, which is no tool of this agent.", name)
            # The tools are kept too, so that their ids stay theirs.
            self._by_tools[key] = found = (tools, rules)
        return found[1]


class _Tries:
    """Counts each time that one call's tool really starts, since other middleware may retry it."""

    def __init__(self, request: ToolCallRequest, rules: BoundRules) -> None:
        self._request, self._rules = request, rules
        self._recorded = request.state.get("policy_record", [])
        self._started = StartedCalls(request.runtime.config, request.state.get("policy_run", ""))
        self.unrecorded: list[Json] = []  # tries that may have acted, and that the state lacks
        self.last: Json | None = None  # the one among them that gave the call's result

    def take_up_earlier(self) -> Waiting[None]:
        known = {entry.get("try") for entry in self._recorded}
        self.unrecorded = [e for e in (yield from self._started.read()) if e["try"] not in known]

    def stop(self) -> Waiting[ToolMessage | None]:
        rules, call = self._rules, self._request.tool_call
        if call["name"] not in rules.rules:
            return None
        record, turn = _record_of([*self._recorded, *self.unrecorded], rules)
        context = self._request.runtime.context
        try:
            action = rules.action(call["name"], call["args"], record, context, turn)
        except Refusal as refusal:
            return _error(call, rules.say(refusal.key, **refusal.values), "stopped")
        if judgement := (yield from rules.judge(action, record)):
            doubt = [rules.say("harness.may_have_run")] * bool(self.unrecorded)
            return _error(call, "\n".join([*doubt, judgement.for_the_model(rules.say)]), "stopped")
        if judgement := (yield from judged(rules.shadow.get(action.name, ()), action, record)):
            names = ", ".join(judgement.rules)
            log.warning("Shadow rules would have stopped %s: %s", action.name, names)
        return None

    def request_that_counts(self) -> ToolCallRequest:
        if (tool := self._request.tool) is None:
            return self._request
        counting, is_first = tool.model_copy(), iter([True])

        def work(*given: Any, **more: Any) -> Waiting[Any]:
            run = wait(partial(tool.invoke, *given, **more), partial(tool.ainvoke, *given, **more))
            return self._try(run, is_judged=next(is_first, False))

        vars(counting)["invoke"] = lambda *given, **more: run_sync(work(*given, **more))
        vars(counting)["ainvoke"] = lambda *given, **more: run_async(work(*given, **more))
        return self._request.override(tool=counting)

    def _try(self, run: Waiting[Any], is_judged: bool) -> Waiting[Any]:
        self.last = None
        if not is_judged and (stop := (yield from self.stop())):
            return stop
        turn = sum(entry.get("role") == "user" for entry in self._recorded)
        self.last = _entry(self._request.tool_call, None) | {"try": str(uuid4()), "turn": turn}
        self.unrecorded.append(self.last)
        yield from self._started.write(self.unrecorded)
        try:
            output = yield from run
        except Exception as error:
            if isinstance(error, GraphBubbleUp) or not may_have_acted(error):
                yield from self._take_back()
            elif not answer_was_lost(error):
                self.last = None  # whatever result it is given, it counts
            raise
        if isinstance(output, ToolMessage) and output.status == "error":
            yield from self._take_back()
        return output

    def _take_back(self) -> Waiting[None]:
        self.unrecorded, self.last = self.unrecorded[:-1], None
        yield from self._started.write(self.unrecorded)


def _cannot(what: str) -> str:
    return f"a middleware cannot {what}; leave this rule out, or use Agent"


def _open_calls(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    """List the calls of the last reply that have no result, unless the user has spoken since."""
    answered = set()
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return [call for call in message.tool_calls if call["id"] not in answered]
        if isinstance(message, HumanMessage):
            break
        answered.add(getattr(message, "tool_call_id", None))
    return []


def _error(call: ToolCall, text: str, outcome: Outcome) -> ToolMessage:
    fields: Json = {"tool_call_id": call["id"], "name": call["name"], "status": "error"}
    return ToolMessage(text, additional_kwargs={_OUTCOME: outcome}, **fields)


def _recorded(
    call: ToolCall, output: Any, tries: Sequence[Json] = (), last: Json | None = None
) -> Any:
    """Put a call on record in the same update as its result, which is that of the `last` try."""

    def entries(result: ToolMessage | None) -> Json:
        own = _entry(call, result) | {"try": last and last["try"]}
        if own["outcome"] == "failed" and last:  # other middleware has put it in the try's place
            own["may_have_acted"] = True
        return {"policy_record": [*(one for one in tries if one is not last), own]}

    command = output if isinstance(output, Command) else Command(update={"messages": [output]})
    if isinstance(output, list) or command.graph or not isinstance(command.update, dict):
        parts = output if isinstance(output, list) else [output]
        return [*parts, Command(update=entries(None))]
    results = (one for one in command.update.get("messages", ()) if isinstance(one, ToolMessage))
    if result := next((one for one in results if one.tool_call_id == call["id"]), None):
        result.id = result.id or str(uuid4())
    return replace(command, update=command.update | entries(result))


def _entry(call: ToolCall, result: ToolMessage | None) -> Json:
    """Describe a call. Without its result at hand, it may have succeeded."""
    entry: Json = {"id": None, "name": call["name"], "args": call["args"], "outcome": "unknown"}
    if result is None:
        return entry
    outcome = result.additional_kwargs.get(_OUTCOME) or (
        "ok" if result.status == "success" else "failed"
    )
    text = result.text[:MAX_RECORDED_RESULT] if outcome in ("ok", "failed") else ""
    return entry | {"id": result.id, "outcome": outcome, "result": text}


def _entries_of(messages: Sequence[AnyMessage]) -> Iterator[Json]:
    calls: dict[str | None, ToolCall] = {}
    for message in messages:
        if isinstance(message, ToolMessage) and message.tool_call_id in calls:
            yield _entry(calls[message.tool_call_id], message)
        elif isinstance(message, HumanMessage):
            yield {"id": message.id, "role": "user", "text": message.text}
        elif isinstance(message, AIMessage):
            calls |= {call["id"]: call for call in message.tool_calls}
            if not message.tool_calls:
                yield {"id": message.id, "role": "assistant", "text": message.text}


def _record_of(entries: Sequence[Json], rules: BoundRules) -> tuple[Record, int]:
    calls, messages, turn = [], [], 0
    for entry in entries:
        if "role" in entry:
            turn += entry["role"] == "user"
            messages.append(Message(entry["role"], entry["text"], turn))
        else:
            own = {key: value for key, value in entry.items() if key not in ("id", "try")}
            calls.append(CallSpec.model_validate({"turn": turn} | own))
    record = rules.record_of(calls, turn)
    record.messages = messages
    return record, turn
