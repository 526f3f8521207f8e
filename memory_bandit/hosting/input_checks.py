"""Checks input before it is written. LangGraph would store anything, and fail on it for ever."""

from dataclasses import replace
from functools import cache
from typing import Any, cast

from langchain_core.messages import AnyMessage, HumanMessage, convert_to_messages
from langgraph.graph import START
from langgraph.types import Command, StateSnapshot
from pydantic import BaseModel, ConfigDict, Field, create_model

from memory_bandit.common.storable import storable
from memory_bandit.common.validation import validated
from memory_bandit.errors import DefinitionError, InputError
from memory_bandit.history.media import has_media, split_content
from memory_bandit.hosting.edit_checks import check_can_run, check_settings, checked_edit, with_edit
from memory_bandit.memory.dates import zone_named
from memory_bandit.migrations.state import migration_of
from memory_bandit.models.embeddings import check_embeddings
from memory_bandit.models.reranking import load_reranker
from memory_bandit.runtime.attachments import stored, with_attachments
from memory_bandit.runtime.context import CUSTOM, Context, Member, wording
from memory_bandit.runtime.decisions import as_answer, open_question
from memory_bandit.runtime.new_thread import initial_state
from memory_bandit.state import Admitted, Json, State, ThreadSettings

MAX_MESSAGE_LENGTH = 1_000_000
_OPTIONS_HELP = "The task's own options. They are read when a thread starts."


class Input(BaseModel):
    """Leave everything empty to start with the defaults, or to go on with a stopped thread."""

    model_config = ConfigDict(extra="forbid")

    messages: list[AnyMessage] = Field([], max_length=10_000, description="What the user says.")
    options: Json = Field({}, description=_OPTIONS_HELP)


@cache
def input_form(options: type[BaseModel] | None) -> type[BaseModel]:
    """Make the input's schema, with the task's options spelled out for Studio."""
    if options is None:
        return Input
    described = Field(default_factory=options, description=_OPTIONS_HELP)
    return create_model(
        "Input", __base__=Input, __doc__=Input.__doc__, options=(options, described)
    )


def admit(given: Any, snapshot: StateSnapshot | None, context: Context) -> Any:
    """Return what LangGraph is to run. With no message, the thread goes on where it stands."""
    state = state_in(snapshot)
    if isinstance(given, Command):
        command, asked = _admit_command(given, snapshot, context), open_question(state)
        if asked and given.resume is not None and not (snapshot and snapshot.interrupts):
            return Admitted(messages=[as_answer(given.resume, asked, wording(state))])
        return command
    request = _read_input(given)
    unfinished = bool(snapshot and snapshot.tasks)
    if "format" not in state and (request.messages or not unfinished):
        return _admit_first(request, context)
    if request.options and "options" in state:
        options = _task_options(request.options, context)
        if options not in (state["options"], _task_options({}, context)):
            raise InputError("options: these are read when a thread starts; start a new thread.")
    if not request.messages and not unfinished and state["status"] in ("done", "waiting"):
        return None
    if "settings" in state:
        _check_providers(context.thread_settings(state["settings"]), context)
    if request.messages:
        ids, heard = [message.id for message in request.messages], state.get("heard")
        # A client may send the whole conversation again, and more of it than the thread keeps.
        new = (
            request.messages[ids.index(heard) + 1 :]
            if heard and heard in ids[:-1]
            else request.messages
        )
        return Admitted(messages=_with_files_stored(new, context))
    return None if unfinished else Admitted(messages=[])


def state_in(snapshot: StateSnapshot | None) -> State:
    """Return the state in the current format, or refuse one that a newer release wrote."""
    values = snapshot.values if snapshot else {}
    return cast(State, {**values, **migration_of(values)})


def _admit_first(request: Input, context: Context) -> Admitted:
    agent, settings = context.agent, context.thread_settings(None)
    options = _task_options(request.options, context)
    world = initial_state(agent, settings, options, context.caller)["world"]
    _check_providers(settings, context)
    if agent.task.progress(world).status == "waiting" and not request.messages:
        raise InputError(f"The agent {agent.name!r} needs a message to start with (`message`).")
    return Admitted(
        messages=_with_files_stored(request.messages, context), options=options, settings=settings
    )


def _admit_command(
    command: Command[Any], snapshot: StateSnapshot | None, context: Context
) -> Command[Any]:
    state = state_in(snapshot)
    if command.goto:
        raise InputError("A run cannot jump to a node: that would skip what is owed.")
    if command.update is not None:
        edit = checked_edit(command.update, snapshot.values if snapshot else {}, context)
        for pending in snapshot.next if snapshot else ():
            check_can_run(pending, with_edit(state, edit))
        command = replace(command, update=edit)
    if "settings" in state:
        _check_providers(context.thread_settings(state["settings"]), context)
    return command


def checked_start(values: Json, state: State, as_node: str | None, context: Context) -> Json:
    """Check an edit of a thread that has taken no step yet, and so holds only its input."""
    changed = {key for key, value in values.items() if value != state.get(key)}
    if as_node not in (None, START) or not changed <= Admitted.__annotations__.keys():
        raise InputError(
            "This thread has not begun, so only its messages, options and settings can be edited."
        )
    edit: Json = {key: values[key] for key in ("settings", "options") if key in values}
    validated(State, edit, ("state",), strict=True)
    if "settings" in edit:
        check_settings(cast(State, edit), state, context)
    if "options" in edit or "options" not in state:
        edit["options"] = _task_options(edit.get("options", {}), context)
    if values.get("messages"):
        messages = read_messages(values["messages"])
        has_files = any(has_media(message.content) for message in messages)
        edit["messages"] = _with_files_stored(messages, context) if has_files else messages
    return edit


def _read_input(given: Any) -> Input:
    fields = dict(given) if isinstance(given, BaseModel) else {} if given is None else given
    if isinstance(fields, dict):
        fields = {key: value for key, value in fields.items() if value is not None}
        if isinstance(fields.get("options"), BaseModel):
            fields["options"] = dict(fields["options"])
        if "messages" in fields:
            fields["messages"] = read_messages(fields["messages"])
    return validated(Input, fields, ("input",))


def read_messages(given: Any) -> list[Any]:
    place = ("input", "messages")
    try:
        messages = convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, TypeError, KeyError, NotImplementedError):
        raise DefinitionError(place, "must be text, or messages with a role and content") from None
    if any(len(message.text) > MAX_MESSAGE_LENGTH for message in messages):
        raise DefinitionError(place, f"a message has at most {MAX_MESSAGE_LENGTH:,} characters")
    last = messages[-1] if messages else HumanMessage("none")
    if not (isinstance(last, HumanMessage) and (last.text.strip() or has_media(last.content))):
        raise DefinitionError(place, "the last message must be the user's, and hold text or a file")
    return [
        message.model_copy(update={"content": storable(message.content)}) for message in messages
    ]


def _with_files_stored(messages: list[Any], context: Context) -> list[Any]:
    """Store the attached files, once all are read. A checkpoint then holds only their names."""
    parts = [split_content(one.content) if has_media(one.content) else None for one in messages]
    kept = []
    for message, split in zip(messages, parts, strict=True):
        more = {k: v for k, v in message.additional_kwargs.items() if k != "attachments"}
        more |= with_attachments(stored(split[1], context) if split else [])
        content = split[0] if split else message.content
        kept.append(message.model_copy(update={"content": content, "additional_kwargs": more}))
    return kept


def _task_options(given: Json, context: Context) -> Json:
    form = context.agent.task.options
    try:
        options: Json = storable(validated(form, given).model_dump() if form else given, depth=8)
    except ValueError as error:
        raise InputError(str(error)) from None
    return options


def _check_bank(settings: ThreadSettings, context: Context) -> None:
    above = (member.state["settings"]["bank"] for member in context.ancestors)
    for tool, guards in context.agent.guards.items():
        if any(one.limit_span == "bank" for one in guards) and not any([settings["bank"], *above]):
            raise InputError(
                f"A rule of {tool} counts `within: bank`, so the thread must start with a `bank`, "
                "such as one for each customer."
            )


def _check_providers(settings: ThreadSettings, context: Context) -> None:
    context.dialect(settings)
    _check_bank(settings, context)
    parent = Member(State(settings=settings), context)
    for tool in context.agent.toolbox.tools.values():
        if tool.child and (own := tool.child.on_its_own_model(parent)):
            try:
                _check_providers(own.thread_settings(None), own)
            except InputError as error:
                where = f"{tool.name} has its own model, set in `as_tool` or in its file"
                raise InputError(f"{where}. {error}") from None
    if settings["embeddings"] != CUSTOM:
        check_embeddings(settings["embeddings"])
    context.embedder(settings)
    load_reranker(settings.get("rerank"))
    zone_named(settings.get("timezone"))
