"""What LangChain users already have: context, callbacks, wrapped models, their tools and graphs."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import InjectedToolArg, InjectedToolCallId, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.runtime import get_runtime
from langgraph.types import Command, interrupt

from memory_bandit import Agent, InputError, MemoryBanditError, Task, View
from memory_bandit.errors import ThreadBusyError
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ObedientModel, ScriptedModel, call
from tests.rules.shop import LOOKED_UP, REFUND, shop
from tests.support.processes import mbw, mbw_json
from tests.support.states import of_type

TALKER = Agent(workflows={"main": ["reply"]})


@dataclass
class Customer:
    name: str


@pytest.fixture(params=["run", "arun"])
def run(request):
    if request.param == "run":
        return lambda agent, *given, **choices: agent.run(*given, **choices)
    return lambda agent, *given, **choices: asyncio.run(agent.arun(*given, **choices))


def by_view(view: View) -> str:
    return view.context.name


def by_runtime(runtime: ToolRuntime) -> str:
    return runtime.context.name


async def by_get_runtime() -> str:
    return get_runtime().context.name


@tool
def by_tool_runtime(word: str, runtime: ToolRuntime[Customer]) -> str:
    """Who."""
    return runtime.context.name if runtime.state["messages"] and runtime.tool_call_id else ""


@tool
async def by_config(config: RunnableConfig, state: Annotated[dict, InjectedState]) -> str:
    """Who."""
    return config["configurable"]["who"] if state["messages"] else ""


@tool
def by_command(tool_call_id: Annotated[str, InjectedToolCallId]) -> object:
    """Who."""
    return Command(update={"messages": [ToolMessage("kim", tool_call_id=tool_call_id)]})


@pytest.mark.parametrize(
    "source", [by_view, by_runtime, by_get_runtime, by_tool_runtime, by_config, by_command]
)
def test_a_tool_learns_who_the_customer_is(run, source):
    name = getattr(source, "name", None) or source.__name__
    agent = Agent(tools=[source], workflows={"main": [name, "reply"]})
    given = {"context": Customer("kim"), "config": {"configurable": {"who": "kim"}}}
    result = run(agent, "Hi.", model=ObedientModel(), **given)
    assert of_type(agent.ledger(result.thread), "tool")[0]["result"] == "kim"


def test_checks_conditions_and_the_task_get_the_context_and_it_is_never_stored():
    got, secret = [], "not-for-the-database"
    agent = Agent(
        requires={"reply": {"check": lambda args, view: got.append(view.context)}},
        workflows={"main": [{"tool_name": "reply", "when": lambda v: not got.append(v.context)}]},
        task=Task(start=lambda view, options: got.append(view.context) or {}),
    )
    agent.run("Hi.", model=ObedientModel(), context=secret)
    assert set(got) == {secret} and len(got) >= 3
    assert secret not in str(list(shared_database().checkpointer().list(None)))


class Spans(BaseCallbackHandler):
    def __init__(self):
        self.started, self.ended = [], 0

    def on_chat_model_start(self, serialized, messages, *, tags, metadata, **_):
        self.started.append(("model", "mine" in tags, metadata.get("user")))

    def on_tool_start(self, serialized, text, *, tags, metadata, **_):
        self.started.append((serialized["name"], "mine" in tags, metadata.get("user")))

    def on_tool_end(self, output, **_):
        self.ended += 1


def test_every_model_and_tool_call_is_one_span(run):
    names, spans = ["by_view", "by_tool_runtime", "memory_new"], Spans()
    agent = Agent(tools=[by_view, by_tool_runtime], workflows={"main": [*names, "reply"]})
    config = {"callbacks": [spans], "tags": ["mine"], "metadata": {"user": 7}}
    run(agent, "Hi.", model=ObedientModel(), context=Customer("kim"), config=config)
    expected = [one for name in names for one in ("model", name)] + ["model"]
    assert spans.started == [(name, True, 7) for name in expected] and spans.ended == 3


def test_a_stopped_call_has_a_span_too(run):
    agent, spans = shop(LOOKED_UP), Spans()
    run(agent, "Hi.", model=ScriptedModel(REFUND, "Sorry."), config={"callbacks": [spans]})
    assert ([name for name, *_ in spans.started], spans.ended) == (["model", "refund", "model"], 1)


@pytest.mark.parametrize("message", [None, "Hello?"])
def test_a_providers_failure_is_in_the_ledger_once(run, message):
    agent = shop()
    with pytest.raises(MemoryBanditError, match="Down"):
        run(agent, "Hi.", thread="t", model=ScriptedModel(otherwise=ValueError("Down.")))
    [failure] = of_type(agent.ledger("t"), "failure")
    assert "Down." in failure["reason"]
    run(agent, message, thread="t", model=ScriptedModel("Hello."))
    assert of_type(agent.ledger("t"), "failure") == [failure]
    reasons = [one["reason"] for one in of_type(agent.ledger("t"), "verdict") if one["reason"]]
    assert reasons == ["the model's provider failed"] * bool(message)


def test_wrapped_models_keep_their_wrappers(run, waits):
    class Recording(ScriptedModel):
        def _generate(self, messages, stop=None, run_manager=None, **bound):
            got.append((bound.get("temperature"), "cheap" in run_manager.tags))
            return super()._generate(messages, **bound)

    got, down = [], ScriptedModel(otherwise=ValueError("Down."))
    flaky = Recording(ValueError("Once."), call("express_thought", thought="Hm."), "Hello.")
    second = flaky.bind(temperature=0.1).with_config(tags=["cheap"])
    model = down.with_fallbacks([second.with_retry(wait_exponential_jitter=False)])
    agent = Agent(workflows={"main": ["express_thought", "reply"]})
    assert run(agent, "Hi.", model=model).reply == "Hello."
    assert (len(down.seen), got, waits) == (2, [(0.1, True)] * 3, [])
    with pytest.raises(InputError, match="cannot be a RunnableLambda"):
        run(agent, "Hi.", model=RunnableLambda(str))


def test_a_tool_may_interrupt_and_be_answered(run):
    def ask() -> str:
        return f"Colour: {interrupt({'which': 'colour'})['colour']}"

    agent, model = Agent(tools=[ask], workflows={"main": ["ask", "reply"]}), ObedientModel()
    result = run(agent, "Hi.", thread="t", model=model)
    assert (result.status, result.interrupt, result.approval) == (
        "waiting",
        {"which": "colour"},
        None,
    )
    assert run(agent, thread="t", model=model, decision={"colour": "red"}).interrupt is None
    assert of_type(agent.ledger("t"), "tool")[0]["result"] == "Colour: red"


def test_the_command_line_answers_an_interrupt(tmp_path, gemini):
    (path := tmp_path / "asking.py").write_text(
        "from langgraph.types import interrupt\nfrom memory_bandit import Agent\n"
        "def ask(): return interrupt('Which?')\n"
        "agent = Agent(tools=[ask], workflows={'main': ['ask', 'reply']})\n"
    )
    assert "--answer" in mbw("run", f"{path}:agent", "--input", "Hi.", "--thread", "t").stderr
    assert "Use --answer" in mbw("resume", "t", "--refuse", status=2).stderr
    assert mbw_json("resume", "t", "--answer", "red")["reply"]


def commands() -> Command:
    return Command(goto="elsewhere")


@tool
def injected(user: Annotated[str, InjectedToolArg]) -> str:
    """Nobody fills this."""


@tool
def load(config: str) -> str:
    """LangChain would take this for its own."""


@pytest.mark.parametrize(
    ("source", "said"), [(commands, "Command"), (injected, "`user`"), (load, "`config`")]
)
def test_what_cannot_work_is_refused_when_the_agent_is_made(source, said):
    with pytest.raises(InputError, match=said):
        Agent(tools=[source])


def test_a_function_may_name_its_arguments_freely():
    def find(_id: str, config: str, model_config: int = 1) -> str:
        return f"{_id} {config} {model_config}"

    agent = Agent(tools=[find], workflows={"main": ["reply"]})
    model = ScriptedModel(call("find", _id="a", config="b", model_config=2), "Done.")
    assert (
        of_type(agent.ledger(agent.run("Go.", model=model).thread), "tool")[0]["result"] == "a b 2"
    )
    assert list(model.seen[0].schemas["find"]["properties"]) == ["_id", "config", "model_config"]


def parent_of(node, state=MessagesState):
    return StateGraph(state).add_node("n", node).add_edge(START, "n").compile(InMemorySaver())


THREAD = {"configurable": {"thread_id": "parent"}}


@pytest.mark.parametrize("passes_config", [False, True])
def test_a_run_inside_a_node_is_as_anywhere_else(passes_config):
    def node(state, config):
        given = {"config": config} if passes_config else {}
        results.append(TALKER.run("Again.", thread="t", model=ObedientModel(), **given))

    results = []
    TALKER.run("Hi.", thread="t", model=ObedientModel(), seed=7, bank="me", lang="ja")
    parent_of(node).invoke({"messages": []}, THREAD)
    assert [(result.turns, result.seed) for result in results] == [(2, 7)]
    with shared_database().lock_thread(thread_id("t")), pytest.raises(ThreadBusyError):
        parent_of(node).invoke({"messages": []}, THREAD)


def test_an_agent_as_a_tool_keeps_its_answer_out_of_the_stream():
    def expert() -> str:
        return TALKER.run("Well?", thread="inner", model=ScriptedModel("Inner words.")).reply

    agent = Agent(tools=[expert], workflows={"main": ["expert", "reply"]})
    chunks = agent.graph(model=ObedientModel()).stream(
        {"messages": ["Hi."]}, stream_mode="messages"
    )
    assert [m.text for m, _ in chunks if isinstance(m, AIMessage) and m.text] == ["The answer."]
    assert TALKER.result("inner").reply == "Inner words."


def test_a_parent_graph_lends_its_context_and_gets_only_the_answer():
    class Parent(MessagesState):
        step: int

    agent = Agent(tools=[by_view], workflows={"main": ["by_view", "reply"]})
    model = ObedientModel()
    parent = parent_of(agent.graph(model=model), Parent)
    given = {"messages": ["Hi."], "step": 5}
    chunks = parent.stream(given, THREAD, context=Customer("kim"), stream_mode="messages")
    assert [message.text for message, _ in chunks] == ["The answer."]
    assert "kim" in model.seen[-1].text and parent.get_state(THREAD).values["step"] == 5


def test_system_messages_and_a_long_conversation_reach_the_model():
    talk = [kind(f"Said {n}.") for n in range(15) for kind in (HumanMessage, AIMessage)]
    model, given = ObedientModel(), [SystemMessage("Speak like a pirate."), *talk, "Hi."]
    graph = TALKER.graph(InMemorySaver(), model=model)
    assert len(graph.invoke({"messages": given}, THREAD)["messages"]) == 20
    graph.invoke({"messages": ["More."]}, THREAD)
    assert "Said 0." in model.seen[0].text
    assert ["pirate" in seen.messages[0].text for seen in model.seen] == [True, True]


@pytest.mark.parametrize("name", ["STRIPE_SECRET_KEY", "AWS_SECRET_ACCESS_KEY"])
def test_a_key_is_hidden_at_the_cut_and_in_a_tasks_exception(monkeypatch, name):
    key = "k3y-0123456789-abcdefghij"
    monkeypatch.setenv(name, key)

    def leak() -> str:
        return "x" * 85 + key

    agent = Agent(
        tools=[leak],
        max_result=100,
        workflows={"main": ["leak", "reply"]},
        task=Task(take_reply=lambda view, text: {}[key]),
    )
    with pytest.raises(MemoryBanditError, match=name):
        agent.run("Go.", thread="t", model=ObedientModel())
    assert key[:8] not in f"{agent.ledger('t')} {agent.result('t')}"


def test_a_langchain_tool_takes_a_view_if_it_is_marked_as_injected():
    @tool
    def marked(view: Annotated[View, InjectedToolArg]) -> str:
        """Who asks."""
        return f"{view.context} said {view.message}"

    @tool
    def unmarked(view: View) -> str:
        """Who asks."""

    model = ScriptedModel(call("marked"), "Done.")
    Agent(tools=[marked], workflows={"main": ["reply"]}).run("hi", model=model, context="a guest")
    assert "a guest said hi" in model.seen[-1].text
    with pytest.raises(InputError, match="InjectedToolArg"):
        Agent(tools=[unmarked])
