"""The JSON Schema of agent files agrees with what reads them."""

import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator

from memory_bandit import Entry, InputError, Rule, load_agent
from tests.support.processes import ROOT, mbw

SCHEMA = json.loads((ROOT / "docs/reference/agent.schema.json").read_text("utf-8"))
VALIDATOR = Draft202012Validator(SCHEMA)


def test_the_command_prints_a_valid_schema_that_describes_each_key():
    assert json.loads(mbw("schema").stdout) == SCHEMA
    Draft202012Validator.check_schema(SCHEMA)
    entry, rule = SCHEMA["$defs"]["Entry"], SCHEMA["$defs"]["Rule"]
    assert all(
        key["description"] for one in (SCHEMA, entry, rule) for key in one["properties"].values()
    )
    assert entry["properties"].keys() == Entry.__annotations__.keys()
    assert rule["properties"].keys() == Rule.__annotations__.keys()


def test_every_agent_file_of_the_examples_and_the_docs_fits():
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
    texts = re.findall(r"(?ms)^```yaml\n(.*?)^```", pages)
    texts += [path.read_text("utf-8") for path in ROOT.glob("examples/*/*.yaml")]
    texts.append("workflows: {main: [{tool_name: memory_new, prob: 40%, learn: true}, reply]}")
    assert len(texts) > 8
    assert [e.message for text in texts for e in VALIDATOR.iter_errors(yaml.safe_load(text))] == []


@pytest.mark.parametrize(
    "text",
    [
        "tols: []",
        "lang: fr",
        "tool_timeout: 0",
        "workflows: {main: [{tool_name: reply, prob: 7}]}",
        "workflows: {main: [{prob: 1}]}",
        "workflows: {main: [{tool_name: reply, tims: 2}]}",
        "requires: {memory_new: {afer: memory_read}}",
        "requires: {memory_new: [{at_most: -1}]}",
        "requires: {memory_new: {at_most: 1, within: week}}",
        "associative: {attention: 0}",
        "mcp: {shop: {comand: python}}",
    ],
)
def test_both_refuse_a_mistake(text, tmp_path):
    (path := tmp_path / "agent.yaml").write_text(text)
    with pytest.raises(InputError):
        load_agent(path)
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
