"""What a tool accepts can be sent: generated schemas, through each real client to its stand-in."""

import json
import random

import pytest
from jsonschema import Draft202012Validator
from langchain_core.tools import StructuredTool

from memory_bandit import Agent
from memory_bandit.models import schema_limits
from memory_bandit.models.protocols.step_format import Step, choices_in
from memory_bandit.models.providers import GEMINI
from tests.support import gemini_standin
from tests.support.standins.base import Reply
from tests.support.standins.players import STANDINS, WITH_THE_CLIENTS, serving

pytestmark = WITH_THE_CLIENTS
SCALARS = {"string": ["", "7", "é"], "integer": [0, -3], "number": [2.5, 4], "boolean": [True]}
ANYTHING = [None, 1, "x", [1, "a"], {"k": {"j": [True]}}]
NAMES = ["id", "title", "type", "items", "properties", "a b", "名前", "$top"]


def an_object(rng, depth, defs):
    """Give a schema and a value that fits it. The value has no key that the schema leaves out."""
    members = {name: a_value(rng, depth, defs) for name in rng.sample(NAMES, rng.randint(1, 3))}
    required = [name for name in members if rng.random() < 0.5]
    schema = {"type": "object", "properties": {k: v[0] for k, v in members.items()}}
    value = {k: v[1] for k, v in members.items() if k in required or rng.random() < 0.8}
    if rng.random() < 0.25:
        schema["additionalProperties"], value["extra"] = a_value(rng, depth, defs)
    elif rng.random() < 0.1:
        schema["patternProperties"], value["x-1"] = {"^x-": {"type": "integer"}}, 1
    return schema | {"required": required}, value


def a_value(rng, depth, defs):
    def part():
        return a_value(rng, depth - 1, defs)

    kind, other = rng.sample(sorted(SCALARS), 2)
    scalar = rng.choice(SCALARS[kind])
    match rng.randrange(14 if depth else 6):
        case 0 | 1:
            return {"type": kind}, scalar
        case 2:
            return {"type": [kind, other, "null"]}, rng.choice([scalar, None])
        case 3:
            return {"enum": (values := rng.sample(["a", "b", 1, 2.5, None, False], 3))}, values[0]
        case 4:
            return {"description": "Anything."}, rng.choice(ANYTHING)
        case 5:
            return rng.choice([({"const": scalar}, scalar), ({"type": "object"}, {"k": scalar})])
        case 6:
            schema, value = part()
            return {"type": "array", "items": schema}, [value]
        case 7:
            schemas, values = zip(part(), part(), strict=True)
            return {"type": "array", "prefixItems": [*schemas], "maxItems": 2}, [*values]
        case 8 | 9:
            options = [part(), part(), ({"type": "null"}, None)]
            return {"anyOf": [one[0] for one in options]}, rng.choice(options)[1]
        case 10:
            schema, value = part()
            return {"type": "object", "additionalProperties": schema}, {"any": value}
        case 11:
            schema, value = part()
            defs[name := f"D{len(defs)}"] = schema
            return {"allOf": [{"$ref": f"#/$defs/{name}"}]}, value
    return an_object(rng, depth - 1, defs)


def generated(seed):
    rng, defs = random.Random(seed), {}
    branches = [an_object(rng, 2, defs) for _ in range(rng.choice([1, 1, 2, 3]))]
    schemas, (_, value) = [one[0] for one in branches], rng.choice(branches)
    schema = schemas[0] if len(schemas) == 1 else {"type": "object", "anyOf": schemas}
    schema |= {"$defs": defs} if defs else {}
    Draft202012Validator(schema).validate(value)
    return schema, value


def from_geminis_dialect(schema):
    """An OBJECT has only the keys that it lists."""
    if str(schema.get("type")).islower():
        return schema
    found = {"type": schema["type"].lower()} if "type" in schema else {}
    found |= {key: schema[key] for key in ("enum", "required") if key in schema}
    if found.get("type") == "object":
        members = {k: from_geminis_dialect(v) for k, v in schema.get("properties", {}).items()}
        found |= {"properties": members, "additionalProperties": False}
    if "items" in schema:
        found["items"] = from_geminis_dialect(schema["items"])
    if options := schema.get("anyOf") or schema.get("any_of"):
        found["anyOf"] = [*map(from_geminis_dialect, options)]
    return {"anyOf": [found, {"type": "null"}]} if schema.get("nullable") else found


def as_declared(value, declared):
    """Write an argument as JSON text where the declaration asks for that."""
    asked = declared.get("properties", {})
    return {
        name: json.dumps(one)
        if one is not None and "JSON text" in asked.get(name, {}).get("description", "")
        else one
        for name, one in value.items()
    }


@pytest.fixture(params=["gemini", *STANDINS])
def provider(request, monkeypatch):
    """Gives the spec, and a function that has the stand-in answer each declaration."""

    def for_gemini(answer):
        def policy(request):
            steps = choices_in(request.body.get("generationConfig", {}).get("responseJsonSchema"))
            args = answer(steps.get("tool") or from_geminis_dialect(request.parameters("tool")))
            reply = gemini_standin.Reply
            return reply(str(Step("tool", args))) if steps else reply(calls=[("tool", args)])

        server.policy = policy

    def for_others(answer):
        def policy(request):
            if not (steps := choices_in(request.json_schema or request.tools.get("arguments"))):
                return Reply(calls=[("tool", answer(request.tools["tool"]))])
            step = str(Step("tool", answer(steps["tool"])))
            return Reply(calls=[("arguments", step)]) if request.tools else Reply(step)

        server.policy = policy

    if request.param == "gemini":
        server = request.getfixturevalue("gemini")
        yield GEMINI, for_gemini
    else:
        with serving(STANDINS[request.param](None), monkeypatch) as server:
            yield server.spec, for_others


@pytest.mark.parametrize("protocol", ["native", "steps"])
@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 200), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_no_valid_argument_is_ruled_out_unless_the_author_is_told(
    provider, protocol, seeds, caplog
):
    spec, answer_with = provider
    for seed in seeds:
        schema, value = generated(seed)
        taken, ruled_out = [], []

        def answer(declared, value=value, ruled_out=ruled_out):
            args = as_declared(value, declared)
            ruled_out += Draft202012Validator(declared).iter_errors(args)
            return args

        def run(taken=taken, /, **args):
            taken.append(args)
            return "Done."

        answer_with(answer)
        schema_limits._warn.cache_clear()
        caplog.clear()
        tool = StructuredTool(name="tool", description="A tool.", args_schema=schema, func=run)
        agent = Agent(tools=[tool], workflows={"main": [{"tool_name": "tool", "max_calls": 1}]})
        agent.run("Go.", model=spec, protocol=protocol, embeddings="none")
        for error in ruled_out:
            told = f"argument {error.path[0]!r} of tool" if error.path else "any argument of tool"
            assert told in caplog.text, (seed, error.message)
        assert ruled_out or taken == [value], seed
        assert not ruled_out or ("claude" in spec and protocol == "steps"), seed
