import logging
import os
import socket
import subprocess
import sys
import time

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_bandit import Agent
from memory_bandit.errors import InputError
from memory_bandit.prompts import Wording
from memory_bandit.testing import ObedientModel
from memory_bandit.tools.adapters.functions import LEGAL_NAME
from memory_bandit.tools.mcp.mounting import close_servers, legal_segments, mount_mcp
from memory_bandit.tools.view import ToolResult
from tests.tools.bench import by_name, call, shop

pytestmark = pytest.mark.xdist_group("mcp")  # one worker starts the server
KEY = "s3cret/key+1"
CONNECTION = {**shop(), "env": {"SHOP_KEY": "${TEST_KEY}"}}


@pytest.fixture(scope="module", autouse=True)
def key_in_the_environment():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_KEY", KEY)
        yield
    close_servers()


@pytest.fixture
def tools():
    return by_name(mount_mcp("shop", CONNECTION))


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_server_becomes_a_directory_with_its_instructions_and_schemas(tools):
    directory = mount_mcp("shop", CONNECTION)
    assert directory.path == "/shop"
    assert directory.guidance == "Check the stock before you promise anything."
    assert "stock, process_id" in directory.description(Wording("en"))
    assert tools["stock"].name == "/shop/stock"
    assert call(tools["stock"], {"item": "candle"}) == ToolResult("12 left")
    with pytest.raises(jsonschema.ValidationError):
        call(tools["stock"], {"item": 3})


def test_a_servers_instructions_stay_out_of_the_system_prompt():
    model = ObedientModel({"/shop/stock": {"item": "candle"}})
    Agent(mcp={"shop": CONNECTION}, workflows={"main": ["/shop/stock", "reply"]}).run(
        "Any candles?", model=model
    )
    assert "shop__stock" in model.seen[0].tools and "Check the stock" not in model.seen[0].text


def test_the_session_outlasts_a_tools_failure_a_timeout_and_a_second_mount(tools):
    before = call(tools["process_id"])
    refused = call(tools["stock"], {"item": "cake"})
    assert not refused.ok and "we do not sell cake" in refused.text
    impatient = by_name(mount_mcp("other", CONNECTION, timeout=0.3))
    assert "No answer within 0.3 s" in call(impatient["hang"]).text
    assert call(tools["process_id"]) == before


def test_a_variable_reaches_the_server_and_no_result_even_when_cut(tools):
    assert call(tools["key"]).text == "12 characters: ${TEST_KEY}"
    brief = by_name(mount_mcp("shop", CONNECTION, max_result=20))
    assert call(brief["key"]).text.startswith("12 characters: ${TES\n[Cut")


def test_a_server_that_dies_gives_an_error_and_the_next_call_reconnects(tools):
    before = call(tools["process_id"])
    lost = call(tools["die"])
    assert not lost.ok and "The call to the server shop failed" in lost.text
    after = call(tools["process_id"])
    assert after.ok and after != before


@pytest.fixture
def port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


@pytest.fixture
def serve_http(port):
    started = []

    def serve():
        command = shop("--port", str(port))
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started.append(subprocess.Popen([command["command"], *command["args"]], **quiet))
        while started[-1].poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.05)

    yield serve
    for process in started:
        process.kill()
        process.wait()


def test_over_http_headers_are_sent_and_a_restarted_server_is_found(port, serve_http, caplog):
    caplog.set_level(logging.INFO)
    serve_http()
    url = f"http://127.0.0.1:{port}/mcp?key=${{TEST_KEY}}"
    tools = by_name(mount_mcp("web", {"url": url, "headers": {"Authorization": "B ${TEST_KEY}"}}))
    assert call(tools["key"]).text == "14 characters: B ${TEST_KEY}"
    while_down = [call(tools["die"]), call(tools["stock"], {"item": "candle"})]
    assert [result.ok for result in while_down] == [False, False]
    with pytest.raises(InputError, match=r"down \(http://127.0.0.1:\d+/mcp\) cannot be reached"):
        mount_mcp("down", {"url": url})
    serve_http()
    assert call(tools["stock"], {"item": "candle"}).text == "12 left"
    assert "key=${TEST_KEY}" in caplog.text
    assert "s3cret" not in caplog.text + str(while_down)


def test_the_server_is_gone_when_the_process_ends_even_if_it_lingers(tmp_path):
    connection = shop()
    lingering = {
        "command": "sh",
        "args": ["-c", 'echo $$ >pid; "$@"; exec sleep 600', "sh", sys.executable],
        "cwd": str(tmp_path),
    }
    lingering["args"] += connection["args"]
    script = (
        f"from memory_bandit.tools.mcp.mounting import mount_mcp; mount_mcp('shop', {lingering!r})"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
    assert not is_alive(int((tmp_path / "pid").read_text()))


def test_a_server_that_cannot_start_is_quoted_without_the_secret():
    script = "import os, sys; sys.exit('bad key ' + os.environ['SHOP_KEY'])"
    with pytest.raises(InputError, match=r"(?s)shop .*cannot be reached.*bad key \$\{TEST_KEY\}"):
        mount_mcp("shop", {**CONNECTION, "args": ["-c", script]})


def test_a_program_that_never_answers_is_given_up_and_ended(monkeypatch, tmp_path):
    monkeypatch.setattr("memory_bandit.tools.mcp.session.START_SECONDS", 0.5)
    mute = {
        "command": "sh",
        "args": ["-c", "echo $$ >pid; exec cat 3>&1 >/dev/null"],
        "cwd": tmp_path,
    }
    with pytest.raises(InputError, match=r"no answer within 0\.5 s"):
        mount_mcp("mute", mute)
    assert not is_alive(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize(
    ("name", "connection", "cause"),
    [
        ("shop", {"command": "no-such-program"}, "no-such-program.*No such file"),
        ("shop", {"comand": "x"}, "unknown key `comand`; the closest is `command`"),
        ("shop", {}, "either `command` or `url`"),
        ("shop", {"command": "x", "type": "http"}, "stdio"),
        ("shop", {"command": "x", "args": "a b"}, "`args`.*list"),
        ("shop", {"command": "x", "env": {"A": "${NOT_SET_HERE}"}}, "set NOT_SET_HERE"),
        ("shop", {"url": "${TEST_KEY}"}, "must start with http"),
        ("shop", {"url": "http://", "headers": {"A": "${TEST_KEY}\n"}}, "header A must be"),
        ("my shop", shop(), "cannot be an MCP server's name"),
    ],
)
def test_a_bad_connection_is_refused_with_the_cause(name, connection, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        mount_mcp(name, connection)
    assert KEY not in str(refusal.value)


def test_a_legal_name_is_kept_before_one_that_is_made_legal():
    assert legal_segments(["a.b", "a_b", "3d", "検索"], 30) == {
        "a.b": "a_b_2",
        "a_b": "a_b",
        "3d": "tool_3d",
        "検索": "tool",
    }


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sets(st.text("ab_.-/2 é", max_size=12), max_size=20))
def test_any_names_become_distinct_legal_segments(names):
    segments = list(legal_segments(names, 8).values())
    assert len(set(segments)) == len(names)
    assert all(LEGAL_NAME.fullmatch(s) and len(s) <= 8 and "__" not in s for s in segments)
