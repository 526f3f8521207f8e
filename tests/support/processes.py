"""Runs `mbw` and LangGraph's server as a user would."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
from langgraph_sdk import get_sync_client

from memory_bandit.cli.commands.studio import OFFLINE
from tests.support.in_process import run_main

ROOT = Path(__file__).parents[2]
MBW = [sys.executable, "-P", "-m", "memory_bandit"]


def mbw(*arguments, status=0, env=None, **options):
    """The command, run in this process. The options are `cwd` and `input`."""
    return _checked(run_main(list(map(str, arguments)), env=env, **options), status)


def mbw_json(*arguments, **options):
    return json.loads(mbw(*arguments, "--json", **options).stdout)


def mbw_process(*arguments, status=0, env=None, **options):
    """The command in a process of its own, which takes seconds to start."""
    done = subprocess.run(
        [*MBW, *map(str, arguments)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=240,
        **({"stdin": subprocess.DEVNULL} if "input" not in options else {}),
        **options,
    )
    return _checked(done, status)


def _checked(done, status):
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr or "--debug" in done.args
    return done


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


class Server:
    """A server on a free loopback port. `command` is given `--port` and `flags`."""

    def __init__(self, command, folder, env, flags=("--no-browser",), ready="ok"):
        self._ready = ready
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url, self.log = f"http://127.0.0.1:{port}", folder.parent / f"server-{port}.log"
        self.client = get_sync_client(url=self.url, api_key=None)
        self._command = [*command, "--port", str(port), *flags]
        self._options = {"cwd": folder, "env": {**os.environ, **OFFLINE, **env}}

    def start(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(
                self._command, stdout=log, stderr=log, start_new_session=True, **self._options
            )
        eventually(self._answers)
        return self

    def _answers(self):
        assert self._process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/{self._ready}", trust_env=False).is_success
        return False

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
