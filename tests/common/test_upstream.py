"""If one of these fails, a library has changed a private part that `upstream.py` leans on."""

import inspect
import re
import warnings

from langchain_core._api import LangChainBetaWarning
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_deepseek import ChatDeepSeek
from langchain_google_genai import ChatGoogleGenerativeAI
from langgraph._internal import _constants
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

from memory_bandit.common import upstream
from tests.support.processes import ROOT

THREAD = {"configurable": {"thread_id": "t"}}


class Counted(TypedDict):
    count: int


def counting(saver=None):
    graph = StateGraph(Counted).add_node("add", lambda state: {"count": state["count"] + 1})
    return graph.add_edge(START, "add").compile(saver)


def test_the_copied_constants_are_langgraphs():
    assert upstream.INJECTED_CHECKPOINTER == _constants.CONFIG_KEY_CHECKPOINTER
    assert upstream.INPUT_NODE == _constants.INPUT
    assert upstream.SCRATCHPAD == _constants.CONFIG_KEY_SCRATCHPAD
    assert upstream.RESUME == _constants.RESUME
    assert upstream.NULL_TASK_ID == _constants.NULL_TASK_ID


def test_the_copy_node_forks_a_checkpoint_with_its_edits():
    graph = counting(InMemorySaver())
    graph.invoke({"count": 0}, THREAD)
    graph.update_state(graph.get_state(THREAD).config, [({"count": 7}, "add")], upstream.COPY_NODE)
    assert "fork" in [saved.metadata["source"] for saved in graph.get_state_history(THREAD)]
    assert graph.get_state(THREAD).values == {"count": 7}


def test_a_compiled_graph_can_be_made_again_as_a_subclass():
    class Mine(CompiledStateGraph):
        pass

    again = Mine(**upstream.constructor_arguments(counting())).with_config(recursion_limit=9)
    assert (type(again), again.invoke({"count": 1})) == (Mine, {"count": 2})


def test_a_graph_can_run_with_the_nodes_of_another():
    other = StateGraph(Counted).add_node("double", lambda state: {"count": state["count"] * 2})
    own = counting(InMemorySaver())
    mixed = upstream.with_nodes_of(own, other.add_edge(START, "double").compile())
    assert mixed.invoke({"count": 4}, THREAD) == own.get_state(THREAD).values == {"count": 8}
    assert own.invoke({"count": 4}, THREAD) == {"count": 5}


def test_the_postgres_saver_takes_every_cursor_from_the_method_that_we_replace():
    theirs, ours = PostgresSaver._cursor, upstream.OwnPostgresCursor._cursor
    assert list(inspect.signature(theirs).parameters) == list(inspect.signature(ours).parameters)
    for name in ("setup", "list", "get_tuple", "put", "put_writes"):
        source = inspect.getsource(getattr(PostgresSaver, name))
        assert "self._cursor(" in source and "self.conn" not in source, name


def test_beta_warnings_can_be_silenced():
    from langchain_core._api import beta

    with warnings.catch_warnings(record=True) as caught, upstream.no_beta_warnings():
        beta()(lambda: None)()
    assert not [one for one in caught if one.category is LangChainBetaWarning]


def test_no_other_module_uses_a_private_part():
    private = re.compile(r"from lang\S*\._|from lang\S* import _|__pregel|__copy__|def _cursor")
    sources = (ROOT / "memory_bandit").rglob("*.py")
    assert [p.name for p in sources if private.search(p.read_text("utf-8"))] == ["upstream.py"]


def test_deepseeks_client_sends_reasoning_back_only_with_our_help():
    model = ChatDeepSeek(model="deepseek-chat", api_key="unused")
    said = [("user", "Hi."), AIMessage("Hello.", additional_kwargs={"reasoning_content": "Hm."})]
    assert "reasoning_content" not in model._get_request_payload(said)["messages"][1]
    sent = upstream.returning_reasoning(model)._get_request_payload(said)["messages"]
    assert sent[1]["reasoning_content"] == "Hm."


def test_geminis_client_sends_the_ids_of_calls_only_with_our_help():
    model = ChatGoogleGenerativeAI(model="gemini-3.8-flash", api_key="unused")
    calls = [{"name": "look", "args": {}, "id": one} for one in "ab"]
    results = [ToolMessage("Seen.", tool_call_id=one) for one in "ba"]
    said = [HumanMessage("Hi."), AIMessage("", tool_calls=calls), *results]

    def sent(client):
        built = client._prepare_request(said)
        parts = [part for turn in built["contents"][1:] for part in turn.parts]
        ids = [(part.function_call or part.function_response).id for part in parts]
        return ids, built["config"].candidate_count

    assert sent(model) == ([None] * 4, 1)
    assert sent(upstream.as_google_asks(model, dict)) == ([*"abba"], None)
