"""Drives a thread from the terminal: shows it, asks for approvals and reports how it ended."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from typer import Exit

from memory_bandit.agents.running import GraphChoices, Message, RunChoices, make_context
from memory_bandit.cli.choices import held_thread
from memory_bandit.cli.ui.display import watching
from memory_bandit.cli.ui.terminal import explain, print_json, tell, with_flags
from memory_bandit.common.event_lines import call_text, totals
from memory_bandit.common.text import printable
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.forms import Approval, Decision
from memory_bandit.errors import InputError, MemoryBanditError, ThreadBusyError
from memory_bandit.hosting.input_checks import state_in
from memory_bandit.hosting.stored_threads import Result, has_begun, snapshot_of, thread_result
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.decisions import MAY_HAVE_RUN, check_edited_arguments, who_asks
from memory_bandit.state import ThreadSettings
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import find_thread, thread_id
from memory_bandit.tools.tool import Tool

EXIT_STATUS = {"done": 0, "waiting": 0, "failed": 1, "stopped": 3}
INTERRUPTED = 130
# Seconds a turn, for a player that would otherwise finish before the eye can follow.
_PLAYER_PACE = 0.7
_RULE_BASED = (
    "`{}` is playing: a rule-based player, not a language model. To use one, set "
    "GOOGLE_API_KEY, or name another with --model."
)


def drive(agent: Definition, message: Message, choices: RunChoices, as_json: bool) -> None:
    """Run until the thread ends or waits, and exit with its status."""
    model = planned_settings(agent, choices)[1]["model"]
    rule_based = model in agent.task.players
    notices = [_RULE_BASED.format(model)] if rule_based else []
    stream = sys.stderr if as_json else sys.stdout
    title = f"{choices['thread']} · {model}" + " (rule-based)" * rule_based
    thread = held_thread(agent, choices)
    replies: Any = {"decision": choices.get("decision"), "answer": choices.get("answer")}
    while True:
        with (
            reporting_failures(choices, as_json),
            redirect_stdout(stream),  # a user's tool may print
            watching(stream, title, _PLAYER_PACE * rule_based) as show,
        ):

            def on_event(event: dict[str, Any]) -> None:
                if notices:  # once the run is under way, so that an error stands alone
                    tell(notices.pop())
                show(event)

            result = thread.run(message, on_event=on_event, **replies)
        if not result.approval or as_json or not sys.stdin.isatty():
            break
        with reporting_failures(choices, as_json):
            message, replies = None, {"decision": ask_decision(agent, result.approval)}
    report(result, choices, as_json)
    if result.status == "done" and not as_json and sys.stdout.isatty():
        tell(_how_to_look(choices))
    raise Exit(EXIT_STATUS[result.status])


def planned_settings(agent: Definition, choices: RunChoices) -> tuple[Context, ThreadSettings]:
    context = make_context(agent, {key: choices.get(key) for key in GraphChoices.__annotations__})
    state = state_in(snapshot_of(context.db, thread_id(choices["thread"] or "")))
    return context, context.thread_settings(state.get("settings"))


@contextmanager
def reporting_failures(choices: RunChoices, as_json: bool) -> Iterator[None]:
    """Say what went wrong and how to resume. Refused input is left to the caller's caller."""
    try:
        yield
    except (InputError, ThreadBusyError):
        raise
    except (Exception, KeyboardInterrupt) as error:
        interrupted = isinstance(error, KeyboardInterrupt)
        reason = "Interrupted." if interrupted else explain(error)
        if result := _stored_result(choices):
            result = replace(result, status="stopped" if interrupted else "failed", reason=reason)
            report(result, choices, as_json)
        else:
            tell(f"{reason}\n{how_to_resume(choices)}")
        raise Exit(INTERRUPTED if interrupted else EXIT_STATUS["failed"]) from error


def _stored_result(choices: RunChoices) -> Result | None:
    try:
        db = shared_database(choices.get("db"))
        record = find_thread(db, choices["thread"] or "")
        return thread_result(db, record) if has_begun(db, record.id) else None
    except MemoryBanditError:
        return None


def report(result: Result, choices: RunChoices, as_json: bool) -> None:
    if as_json:
        print_json(result.summary())
    else:
        if result.reply:
            print(f"\n{printable(result.reply)}\n")
        print(
            printable(f"{result.thread}: {result.status}; {totals(result.summary())}"), flush=True
        )
    if result.notice and result.notice not in (result.reply or ""):
        tell(result.notice)
    if result.reason:
        tell(with_flags(result.reason))
    if result.forced:
        tell(
            f"The model had to be forced to {', '.join(result.forced)}; its work may be unfinished."
        )
    if result.approval:
        call = call_text(result.approval["tool"], result.approval["args"])
        flags = f" --id {result.approval['id']} --allow (or --refuse, or --edit JSON)"
        warning = f" {MAY_HAVE_RUN}" if result.approval.get("interrupted") else ""
        tell(f"{call} waits for approval.{warning} {how_to_resume(choices, flags)}")
    elif result.interrupt is not None:
        tell(f"A tool asks: {result.interrupt} {how_to_resume(choices, ' --answer TEXT')}")
    elif EXIT_STATUS[result.status]:
        tell(how_to_resume(choices))


def how_to_resume(choices: RunChoices, flags: str = "") -> str:
    return f"To go on: mbw resume {shlex.quote(choices['thread'] or '')}{_db_flag(choices)}{flags}"


def _how_to_look(choices: RunChoices) -> str:
    # `make demo` runs a command that is not on the PATH.
    path = Path(sys.executable).with_name("mbw")
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    mbw = "mbw" if shutil.which("mbw") else shlex.quote(str(path))
    thread, db = shlex.quote(choices["thread"] or ""), _db_flag(choices)
    return (
        f"To replay it in a browser: {mbw} report {thread}{db} -o report.html\n"
        f"To step through it in LangGraph Studio: {mbw} studio{db}"
        + " (needs the `studio` extra)"
        * (find_spec("langgraph_api") is None)
    )


def _db_flag(choices: RunChoices) -> str:
    location = str(choices.get("db") or "")
    # A URL may hold a password.
    return (
        " --db URL" if "://" in location else f" --db {shlex.quote(location)}" if location else ""
    )


def ask_decision(agent: Definition, approval: Approval) -> Decision:
    """Ask for a decision. At the end of input, the call goes on waiting."""
    call = call_text(approval["tool"], approval["args"])
    print(printable(f"{who_asks(approval)} wants to call {call}"))
    if "description" in approval:
        print(printable(approval["description"]))
    for text in approval.get("messages", ()):
        print(printable(f"Meanwhile the user wrote: {text}"))
    if approval.get("interrupted"):
        print(MAY_HAVE_RUN)
    try:
        while True:
            answer = input("[a]llow, [e]dit or [r]efuse? ").strip().lower()
            if answer in ("a", "allow", "y", "yes"):
                return {"decision": "allow", "id": approval["id"]}
            if answer in ("r", "refuse", "n", "no"):
                reason = input("Reason (optional): ").strip()
                return {"decision": "refuse", "reason": reason, "id": approval["id"]}
            if answer in ("e", "edit"):
                try:
                    edit = edit_decision(input("Arguments, as a JSON object: "))
                    tool = _tool_that_waits(agent, approval)
                    check_edited_arguments(dict(edit["args"] or {}), tool)
                    return {**edit, "id": approval["id"]}
                except InputError as error:
                    tell(str(error))
    except EOFError:
        raise KeyboardInterrupt from None


def _tool_that_waits(agent: Definition, approval: Approval) -> Tool | None:
    """Find the waiting tool. Return None if several children have one of that name."""
    askers = agent.with_children[1:] if "thread" in approval else [agent]
    tools = [tool for one in askers if (tool := one.toolbox.tools.get(approval["tool"]))]
    return tools[0] if len(tools) == 1 else None


def edit_decision(text: str) -> Decision:
    try:
        args = json.loads(text)
    except (ValueError, RecursionError):
        args = None
    if not isinstance(args, dict):
        raise InputError('The edited arguments must be a JSON object, such as {"amount": 20}.')
    return {"decision": "edit", "args": args}
