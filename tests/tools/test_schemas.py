"""A declaration keeps the meaning of the tool's own schema."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from memory_bandit import Agent
from memory_bandit.tools.schemas import portable
from tests.support.gemini_standin import Reply


class Mail(BaseModel):
    kind: Literal["mail"]
    address: str
    copy_to: str | None = None


class Sms(BaseModel):
    kind: Literal["sms"]
    phone: str


class Tree(BaseModel):
    label: str
    children: list["Tree"] = []


@pytest.fixture
def declared(gemini):
    """What the real client sends for `send`, which is then called with each kind of argument."""
    got = []

    def send(
        to: Mail | Sms,
        fallback: Mail,
        tree: Tree,
        note: int | None,
        tries: Annotated[int, Field(ge=1, le=5)] = 3,
    ) -> str:
        got.append((to, tree))
        return "NaN"

    tree = {"label": "a", "children": ['{"label": "b", "children": [{"label": "c"}]}']}
    args = {"to": {"kind": "sms", "phone": "1"}, "fallback": {"kind": "mail", "address": "x"}}
    replies = iter([Reply(calls=[("send", {**args, "tree": tree, "note": None})]), Reply("Sent.")])
    gemini.policy = lambda request: next(replies)
    Agent(tools=[send], workflows={"main": ["reply"]}).run("Go.", embeddings="none")
    [(to, grown)] = got
    assert (to.phone, grown.children[0].children[0].label) == ("1", "c")
    return gemini.requests[0].parameters("send")["properties"]


def test_unions_optional_fields_recursion_defaults_and_bounds_reach_gemini(declared):
    assert "address" in json.dumps(declared["to"]) and "phone" in json.dumps(declared["to"])
    assert declared["fallback"]["required"] == ["kind", "address"]
    assert "label, children" in declared["tree"]["properties"]["children"]["items"]["description"]
    assert declared["note"]["anyOf"] == [{"type": "integer"}, {"type": "null"}]
    assert declared["tries"]["description"] == "(default 3; at least 1; at most 5)"


def test_a_union_at_the_root_becomes_one_object():
    branches = [{"properties": {name: {"type": "string"}}, "required": [name]} for name in "ab"]
    found = portable({"type": "object", "oneOf": branches})
    assert (list(found["properties"]), found["description"]) == (["a", "b"], "Give a, or b")
    assert "required" not in found
