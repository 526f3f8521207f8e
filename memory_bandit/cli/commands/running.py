"""`mbw run`, `resume`, `chat`, `check` and `schema`."""

import json
from functools import cache
from typing import Annotated

from typer import Context, Option

from memory_bandit.cli import options as opt
from memory_bandit.cli.ui.terminal import print_json, tell
from memory_bandit.common.text import counted, printable
from memory_bandit.errors import InputError

OtherAgent = Annotated[
    str | None, Option("--agent", metavar="AGENT", help="Where the thread's agent is now.")
]


@opt.with_options(opt.setting_options(), opt.MAZE_OPTIONS, opt.TASK_OPTIONS)
def run(
    command: Context,
    agent: opt.AgentName,
    message: opt.Input = None,
    attach: opt.Attach = None,
    thread: opt.ThreadName = None,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Start a thread."""
    from memory_bandit.agents.running import new_thread_name
    from memory_bandit.cli.choices import quietly_loaded, run_choices, task_options, with_files
    from memory_bandit.cli.ui.run_loop import drive
    from memory_bandit.hosting.stored_threads import has_begun
    from memory_bandit.storage.connect import shared_database
    from memory_bandit.storage.threads import thread_id

    choices = run_choices(command.params)
    definition = quietly_loaded(agent)
    choices["options"] = task_options(command.params, definition)
    choices["thread"] = name = new_thread_name(definition) if thread is None else thread
    if has_begun(shared_database(db), thread_id(name)):
        raise InputError(f"The thread {name!r} exists. Use `mbw resume`, or another --thread.")
    drive(definition, with_files(message, attach), choices, as_json)


@opt.with_options(opt.setting_options())
def resume(
    command: Context,
    thread: opt.Thread,
    message: opt.Input = None,
    attach: opt.Attach = None,
    allow: Annotated[bool, Option("--allow", help="Allow the call that waits.")] = False,
    refuse: Annotated[bool, Option("--refuse", help="Refuse the call that waits.")] = False,
    reason: Annotated[str, Option(metavar="TEXT", help="Told to the model, with --refuse.")] = "",
    edit: Annotated[
        str | None, Option(metavar="JSON", help="Allow the call with these arguments.")
    ] = None,
    answer: Annotated[
        str | None,
        Option(metavar="TEXT", help="For a tool that waits in interrupt(); may be JSON."),
    ] = None,
    call_id: Annotated[
        str | None, Option("--id", metavar="ID", help="The call that the decision is for.")
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Take up the agent's changed workflows first.")
    ] = False,
    agent: OtherAgent = None,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Go on from a thread's last checkpoint, with its own agent and settings."""
    from memory_bandit.agents.running import make_context
    from memory_bandit.cli.choices import (
        agent_of,
        begun_thread,
        json_or_text,
        run_choices,
        with_files,
    )
    from memory_bandit.cli.ui.run_loop import drive, edit_decision, report
    from memory_bandit.hosting.stored_threads import thread_result, update_thread

    choices = run_choices(command.params)
    database, record = begun_thread(db, thread)
    choices["thread"] = record.name
    if allow + refuse + (edit is not None) > 1:
        raise InputError("Give only one of --allow, --refuse and --edit.")
    if edit is not None:
        choices["decision"] = {**edit_decision(edit), "id": call_id}
    elif allow or refuse:
        choices["decision"] = {
            "decision": "allow" if allow else "refuse",
            "reason": reason,
            "id": call_id,
        }
    elif answer is not None:
        choices["answer"] = json_or_text(answer)
    elif call_id is not None:
        raise InputError("--id goes with --allow, --refuse or --edit.")
    definition = cache(lambda: agent_of(record, agent))
    if update:
        changes = update_thread(make_context(definition(), {"db": db}), record)
        tell(f"Took up the agent's workflows: {counted(changes, 'change')}.")
    result = thread_result(database, record)
    if result.interrupt is not None and (allow or refuse or edit is not None):
        raise InputError(
            f"No call waits for approval. A tool asks: {result.interrupt} Use --answer."
        )
    at_rest = result.status in ("done", "waiting") and not result.approval
    if at_rest and message is None and not attach and not choices.keys() & {"decision", "answer"}:
        report(result, choices, as_json)
    else:
        drive(definition(), with_files(message, attach), choices, as_json)


@opt.with_options(opt.setting_options(), opt.MAZE_OPTIONS, opt.TASK_OPTIONS)
def chat(
    command: Context,
    agent: opt.ChatAgent = None,
    thread: opt.ThreadName = None,
    attach: opt.Attach = None,
    speaker: opt.SpeakerName = None,
    db: opt.Db = None,
) -> None:
    """Talk to an agent; with --thread, in an existing thread."""
    from memory_bandit.agents.running import new_thread_name
    from memory_bandit.cli.choices import agent_of, quietly_loaded, run_choices, task_options
    from memory_bandit.cli.ui.chat import converse
    from memory_bandit.storage.connect import shared_database
    from memory_bandit.storage.threads import thread_id, thread_record

    choices, database = run_choices(command.params), shared_database(db)
    record = None if thread is None else thread_record(database, thread_id(thread))
    definition = agent_of(record, agent) if record else quietly_loaded(agent or "assistant")
    choices["options"] = task_options(command.params, definition)
    choices["thread"] = thread or new_thread_name(definition)
    converse(definition, choices, attach or (), speaker)


def check(agent: opt.AgentName, as_json: opt.Json = False) -> None:
    """Validate an agent file without calling a model."""
    from memory_bandit.cli.choices import quietly_loaded
    from memory_bandit.cli.ui.outline import outline, outline_lines

    found = outline(quietly_loaded(agent))
    if as_json:
        print_json(found)
    else:
        print(printable("\n".join([f"{agent} is valid.", *outline_lines(found)])))


def schema() -> None:
    """Print the JSON Schema of agent files, with which an editor completes and checks them."""
    from memory_bandit.agents.file_schema import agent_file_schema

    print(json.dumps(agent_file_schema(), indent=1))
