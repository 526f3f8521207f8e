import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_bandit.models.protocols.text import read_labelled_text
from tests.support.strategies import any_text

TOOLS = [
    {"name": "search", "parameters": {"properties": {"query": {}}, "required": ["query"]}},
    {"name": "today", "parameters": {"properties": {}}},
]


def read(text):
    reply = read_labelled_text(text, TOOLS)
    return [(call["name"], call["args"]) for call in reply.tool_calls] or reply.text


@pytest.mark.parametrize(
    "text",
    [
        'Thought: look\nAction: search\nAction Input: {"query": "熊"}',
        "思考：調べる\n行動：search\n行動の入力：熊",
        '行動︓search\n行動の入力︓"熊"\n観察︓でっち上げ\n最終回答︓熊です',
        '**Action:** `search`\n**Action Input:**\n```json\n{"query": "熊"}\n```',
        "Action: search\nAction Input: {'query': '熊',}",
        'Action: search\nAction Input: query="熊"',
        'Action: search(query="熊")',
        "Ａｃｔｉｏｎ：search\nＡｃｔｉｏｎ　Ｉｎｐｕｔ：熊",
        "\ufa08動：search\n\ufa08動の入\uf98a：熊",
        "ACTION: search\r\naction input: 熊\r\nObservation: invented\r\nAction: today",
    ],
)
def test_an_action_in_any_spelling(text):
    assert read(text) == [("search", {"query": "熊"})]


@pytest.mark.parametrize("given", ["", "\nAction Input: None", "\n行動の入力: 無し"])
def test_no_input(given):
    assert read(f"Action: today{given}") == [("today", {})]


def test_broken_json_is_not_taken_for_a_value():
    ((_, args),) = read('Action: search\nAction Input: {"query": 熊')
    assert "query" not in args


def test_answers():
    assert read("Thought: easy\nFinal Answer: Two steps.\nAction: buy") == "Two steps.\nAction: buy"
    assert read("行動: 無し\n最終回答：9700円") == "9700円"
    assert read("Just text.") == "Just text."


def test_a_thought_or_an_invented_observation_is_no_answer():
    assert read("Thought: hmm") == read("Observation: 5\nFinal Answer: 5") == ""


PIECES = [
    "Action",
    " Input",
    "行動",
    "の入力",
    "最終回答",
    "Thought",
    ":",
    "：",
    "\n",
    "{",
    "}",
    '"',
]


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | any_text(max_size=4)).map("".join))
def test_no_text_raises_or_makes_two_calls(text):
    assert len(read_labelled_text(text, TOOLS).tool_calls) <= 1
