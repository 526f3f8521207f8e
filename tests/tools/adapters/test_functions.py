import asyncio
import contextvars
import datetime
import functools
import socket
import subprocess
import sys
import threading
from typing import Annotated, Literal

import numpy as np
import pydantic
import pytest

from memory_bandit.errors import InputError
from memory_bandit.tools.adapters.functions import user_tool
from memory_bandit.tools.view import ToolResult, View
from tests.tools.bench import call


def lookup(order: int, detail: Literal["short", "full"] = "short") -> str:
    """Look an order up.

    Args:
        order: The number on
            the receipt.
    """
    return f"{order + 1} {detail}"


def returning(value, **limits):
    def give():
        return value

    return user_tool(give, **limits)


def test_a_function_is_described_by_its_signature_and_docstring():
    tool = user_tool(lookup, directory="/shop/")
    assert (tool.name, tool.description) == ("/shop/lookup", "Look an order up.")
    assert tool.parameters["required"] == ["order"]
    assert tool.parameters["properties"]["order"]["description"] == "The number on the receipt."
    assert call(tool, {"order": "41"}) == ToolResult("42 short")


@pytest.mark.parametrize("section", [":param n: A count.", "Parameters\n---\nn : int\n  A count."])
def test_sphinx_and_numpy_docstrings_describe_arguments(section):
    def count(n: int, m: Annotated[int, pydantic.Field(description="Another.")]): ...

    count.__doc__ = f"Count.\n\n{section}".replace("---", "-" * 10)
    properties = user_tool(count).parameters["properties"]
    assert [each["description"] for each in properties.values()] == ["A count.", "Another."]


@pytest.mark.parametrize("args", [{}, {"order": "x"}, {"order": 1, "detial": "full"}])
def test_bad_arguments_raise_for_the_engine_to_answer(args):
    with pytest.raises(pydantic.ValidationError):
        call(user_tool(lookup), args)


def test_what_a_partial_binds_is_neither_shown_nor_settable():
    def fetch(client: "Missing", page: int, key: str) -> "Missing":  # noqa: F821
        return [client, page, key]

    tool = user_tool(functools.partial(fetch, "c", key="hunter2"))
    assert list(tool.parameters["properties"]) == ["page"]
    assert call(tool, {"page": 2}).text == '["c",2,"hunter2"]'
    with pytest.raises(pydantic.ValidationError):
        call(tool, {"page": 2, "key": "mine"})


@pytest.mark.filterwarnings("error")
def test_methods_positional_parameters_and_awkward_names_work():
    class Shop:
        async def query(self, schema: str, /, json: bool = False):
            return {"schema": schema, "json": json}

    assert call(user_tool(Shop().query), {"schema": "店"}).text == '{"schema":"店","json":false}'


@pytest.mark.parametrize("hint", [View, View | None])
def test_a_view_parameter_gets_a_plain_view_and_may_change_the_world(hint):
    def add(view: hint, n: int):
        return ToolResult(type(view).__name__, world={"n": view.world["n"] + n + view.turn})

    tool = user_tool(add)
    assert list(tool.parameters["properties"]) == ["n"]
    assert call(tool, {"n": 2}, world={"n": 1}, turn=4) == ToolResult("View", world={"n": 7})


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "Done, with nothing to show."),
        (0, "0"),
        ({"on": datetime.date(2024, 1, 2), "n": np.arange(2)}, '{"on":"2024-01-02","n":[0,1]}'),
        (b"\xff", "b'\\xff'"),
        ("a\udc80", "a?"),
    ],
)
def test_any_value_becomes_text(value, text):
    assert call(returning(value)) == ToolResult(text)


def test_a_long_result_is_cut_and_says_so():
    result = call(returning("x" * 500, max_result=10), lang="ja")
    assert result.ok
    assert result.text.startswith("x" * 10 + "\n[省略: 全 500 文字")


def own_validation_error():
    try:
        pydantic.TypeAdapter(int).validate_python("x")
    except pydantic.ValidationError as error:
        return error


@pytest.mark.parametrize(
    "error",
    [
        KeyError("k"),
        SystemExit(2),
        TimeoutError(),
        asyncio.CancelledError(),
        own_validation_error(),
    ],
)
def test_whatever_is_raised_inside_is_an_error_result(error):
    def plain():
        raise error

    async def awaited():
        raise error

    for function in (plain, awaited):
        result = call(user_tool(function))
        assert not result.ok
        assert result.text.startswith(f"The tool failed: {type(error).__name__}")


def test_an_overdue_coroutine_is_cancelled():
    cancelled = threading.Event()

    async def slow():
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    result = call(user_tool(slow, timeout=0.3))
    assert not result.ok and "0.3 s" in result.text
    assert cancelled.wait(10)


def test_a_coroutine_that_blocks_does_not_hold_up_the_next():
    release = threading.Event()

    async def blocking():
        release.wait()

    async def quick():
        return "fine"

    assert not call(user_tool(blocking, timeout=0.2)).ok
    assert call(user_tool(quick, timeout=10)).text == "fine"
    release.set()


def test_async_tools_keep_one_loop_and_the_callers_context_beside_a_running_loop():
    who = contextvars.ContextVar("who")
    loops = set()

    async def awaited():
        loops.add(asyncio.get_running_loop())
        return who.get()

    def plain():
        return who.get()

    async def main():
        who.set("me")
        return [call(user_tool(function)).text for function in (awaited, awaited, plain)]

    assert asyncio.run(main()) == ["me"] * 3
    assert len(loops) == 1


def test_hung_tools_do_not_keep_the_process_alive():
    script = """
import asyncio, time
from memory_bandit.prompts import Wording
from memory_bandit.common.background import Job
from memory_bandit.tools.adapters.limits import Limits
from memory_bandit.common.waiting import run_sync
for hang in (lambda: time.sleep(600), lambda: asyncio.to_thread(time.sleep, 600)):
    print(run_sync(Limits(timeout=0.2).run(Job(hang), Wording("en"))).ok)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=90)
    assert (done.stdout.split(), done.stderr) == ([b"False", b"False"], b"")


def 注文(): ...
def unresolved(order: "Order"): ...  # noqa: F821
def not_json(connection: socket.socket): ...
def generator():
    yield 1


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (lambda: 1, {}, "lambda"),
        (注文, {}, "'注文' cannot be a tool's name"),
        (unresolved, {}, "unresolved.*'Order' is not defined"),
        (not_json, {}, "not_json.*socket"),
        (generator, {}, "generator"),
        (dict, {}, "not a class"),
        ("lookup", {}, "not a str"),
        (lookup, {"directory": "/a b"}, "'/a b' cannot be a directory"),
        (lookup, {"timeout": float("nan")}, "timeout"),
        (lookup, {"max_result": 0}, "max_result"),
    ],
)
def test_unusable_sources_are_refused_with_the_cause(source, options, cause):
    with pytest.raises(InputError, match=cause):
        user_tool(source, **options)
