"""`mbw chat` on a pseudo-terminal, with a scripted model."""

import os
import pty
import select
import signal
import sys
import time

import pytest

from memory_bandit.hosting.stored_threads import thread_events
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread
from tests.support.delegating import desk_player, write_desk

AGENT = """
import time

from memory_bandit import Agent, Task
from memory_bandit.testing import ScriptedModel


class Echo(ScriptedModel):
    def __init__(self):
        super().__init__([self.answer] * 20)

    @staticmethod
    def answer(seen):
        if "ponder" in seen.messages[-1].text[-20:]:
            print("pondering", flush=True)
            time.sleep(60)
        return "That is **bold** in List<int>&#27;[2J."


notes = [{"title": "Tea", "text": "Tea is at four."}]
agent = Agent("echo", notes=notes, workflows={"main": ["reply"]})
agent = agent.replace(task=Task(players={"echo": Echo}))
"""


class Terminal:
    def __init__(self, folder, *arguments):
        command = [sys.executable, "-m", "memory_bandit", "chat", *arguments, "--db", "chat.db"]
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            os.execve(sys.executable, command, environment)
        self.raw, self._from = "", 0

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, text):
        """Waits for `text`, after whatever was expected last."""
        deadline = time.monotonic() + 30
        while (found := self.raw.find(text, self._from)) < 0:
            assert time.monotonic() < deadline, self.raw
            if select.select([self.fd], [], [], 1)[0]:
                self.raw += os.read(self.fd, 65536).decode(errors="replace")
        self._from = found + len(text)

    def prompt(self):
        self.expect("\x1b[?2004h")  # bracketed paste is switched on for each prompt

    def leave(self):
        self.type("\x04")
        while select.select([self.fd], [], [], 60)[0]:
            try:
                os.read(self.fd, 65536)
            except OSError:
                break
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_chat_takes_pastes_commands_and_interruptions_and_can_be_reopened(tmp_path):
    (tmp_path / "echo.py").write_text(AGENT)
    chat = Terminal(
        tmp_path, "echo.py:agent", "--model", "echo", "--thread", "t", "--embeddings", "none"
    )
    for keys, shown in [
        ("\x1b[200~one\rtwo\rthree\x1b[201~\r", "\x1b[1mbold"),
        ("never sent\x03", ""),
        ("first\x1b\rsecond\r", "List<int>"),
        ("/help\r", "/schedule"),
        ("/notes tea\r", "Tea is at four."),
        ("/schedule\r", "reply: mandatory"),
        ("/usage\r", "2 model calls"),
        ("/hepl\r", "the nearest is /help"),
        ("/attach none.png\r", "No such file"),
    ]:
        chat.prompt()
        chat.type(keys)
        chat.expect(shown)
    chat.prompt()
    chat.type("ponder\r")
    chat.expect("pondering")
    chat.type("\x03")
    chat.expect("Stopped.")
    for keys, shown in [("/etc/hosts?\r", "bold"), ("/new\r", "Now in"), ("apart\r", "bold")]:
        chat.prompt()
        chat.type(keys)
        chat.expect(shown)
    chat.prompt()
    assert chat.leave() == 0
    assert "\x1b[2J" not in chat.raw and "**bold**" not in chat.raw

    again = Terminal(tmp_path, "--thread", "t")
    again.expect("> first")
    again.prompt()
    again.type("\x1b[A")
    again.expect("/etc/hosts?")
    again.type("\r")
    again.expect("bold")
    again.prompt()
    assert again.leave() == 0

    db = shared_database(tmp_path / "chat.db")
    events = thread_events(db, find_thread(db, "t"))
    said = [event["message"] for event in events if event["type"] == "turn_start"]
    assert said == ["one\ntwo\nthree", "first\nsecond", "ponder", "/etc/hosts?", "/etc/hosts?"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_childs_refund_waits_for_approval_and_runs_once_after_a_restart(gemini, tmp_path):
    gemini.policy, asks = desk_player, "The child t/clerk-1 wants to call refund(yen=500)"
    chat = Terminal(tmp_path, str(write_desk(tmp_path)), "--thread", "t")
    chat.prompt()
    chat.type("It came broken.\r")
    chat.expect(asks)
    os.kill(chat.pid, signal.SIGKILL)
    os.waitpid(chat.pid, 0)

    again = Terminal(tmp_path, "--thread", "t")
    again.expect(asks)
    again.type("a\r")
    again.expect("Refunded 500 yen.")
    again.prompt()
    assert again.leave() == 0 and (tmp_path / "refunds.txt").read_text() == "500\n"
