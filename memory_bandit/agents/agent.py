"""The public face of an agent: define it, run it, or take its graph."""

from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any, Generic, Self, Unpack, cast

from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph

from memory_bandit.agents.assembly import Assembler, Delegate, at, starting_notes
from memory_bandit.agents.children import agent_tool
from memory_bandit.agents.running import (
    ChildChoices,
    GraphChoices,
    Invocation,
    Message,
    RunChoices,
    ThreadChoices,
    make_context,
    result_of,
    typed,
)
from memory_bandit.agents.stored_thread import StoredThread
from memory_bandit.agents.thread import Thread
from memory_bandit.common.validation import validated
from memory_bandit.common.waiting import off_loop
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.describing import Describer
from memory_bandit.definition.forms import Entry, Outcomes, Rule, Sources, TitledWorkflow
from memory_bandit.definition.nodes import Node
from memory_bandit.definition.output import OutputType
from memory_bandit.definition.task import Task
from memory_bandit.errors import DefinitionError, InputError, closest
from memory_bandit.events import Approver, LedgerEvent
from memory_bandit.hosting.hosted_graph import compile_graph
from memory_bandit.hosting.stored_threads import OutputT, Result, listing_of
from memory_bandit.memory.associative.attention import Associative
from memory_bandit.memory.log.position import check_bank_name
from memory_bandit.prompts import Wording, checked_text
from memory_bandit.settings import IN_AGENT_FILE, checked_settings
from memory_bandit.state import Json
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.listings import listings
from memory_bandit.storage.threads import find_thread
from memory_bandit.tools.adapters.limits import MAX_RESULT, TIMEOUT
from memory_bandit.tools.builtin.standard import BUILT_IN_NAMES
from memory_bandit.tools.tool import Tool
from memory_bandit.workflows.parsing import check_main_is_meant

MAX_SHARED_BANKS = 20


class Agent(Delegate, Generic[OutputT]):
    """Instructions, tools, starting notes, workflows and a task.

    The arguments are also the keys of an agent file, where a function or a class is written
    `file.py:name` or `package.module:name`. A mistake raises `InputError` here, at once.

    Args:
        name: Its name, which is also the graph's id in Studio. An agent file defaults to its own
            name.
        instructions: The start of the system prompt, or such a text by language: `{"en": ...,
            "ja": ...}`.
        tools: Functions, LangChain tools and other agents. Each is declared in every request. An
            agent file may name another agent file.
        subtools: Tools that the model finds on demand. It maps a directory's path to its tools, or
            to `description`, `guidance` and `tools`.
        skills: Folders with a `SKILL.md`, or folders of those.
        mcp: MCP servers, by name.
        notes: Read-only starting notes: a folder, a JSON Lines file, or a list of `title` and
            `text`.
        workflows: Lists of entries, by name. Each turn runs `main`, unless the task chooses
            another. Without a `main`, it recalls notes, writes some by chance, and replies.
        approve: Tools whose calls wait for a person's decision.
        approver: Who decides: `user`, the default, or `staff`. While a call waits for staff, a new
            message gets the notice, and reaches the model after the decision.
        describe: For each tool, its call in words for people: a text such as `"Refund
            ${amount:.2f} for order {order_id}"`, such a text by language, or a plain function
            `(args, view)`. Questions, approvals, notices and the report use it.
        outcomes: `undone`, the default: a text answer ends with the notice of what was not done.
            `all`: the notice also lists what was done. `none`: the answer is left alone, and you
            show `Result.notice`.
        privileged: Tools that can be used only while they are owed, once a turn. The model cannot
            schedule them.
        task: The agent's world. Default: a conversation.
        associative: `True`, or a dict of options, to have it notice events and places, and reflect.
        tool_timeout: The seconds that a call or a check may take.
        max_result: The characters of a result that the model is shown.
        builtin_tools: The built-in tools to declare: names, `all` or `none`. Default: those that
            the agent needs, but for any that is listed as `-name`.
        grounded: Tools whose arguments must not be made up, and where each may come from.
        requires: The rules, by tool, by `A OR B` or by `reply`: one, or a list of up to 50.
        output: A pydantic model that answers must fit.
        update_threads: Whether existing threads take up changed workflows at their next turn.
        shared_banks: Up to 20 banks that are searched beside the thread's own notes, and are not
            changed.
        parallel: Those of your tools, or their names, whose neighbouring calls in one reply run at
            the same time.
        read_only: Those of your tools, or their names, that change nothing. A tool's `readOnlyHint`
            says the same. Any other is an action.
        idempotent: Actions that are safe to make twice, such as those that only return a `world`. A
            tool's `idempotentHint` says the same.
        nodes: Your own `Node`s, which join the graph.
        defaults: The settings that its new threads start with, such as `model`. In an agent file
            each is a key of its own.

    Raises:
        InputError: If an argument is wrong. The message names its place.
    """

    def __init__(
        self,
        name: str = "agent",
        *,
        instructions: str | Mapping[str, str] = "",
        tools: "Sequence[AnyTool]" = (),
        subtools: Mapping[str, Any] | None = None,
        skills: Sequence[str | Path] = (),
        mcp: Mapping[str, Mapping[str, Any]] | None = None,
        notes: str | Path | Sequence[Mapping[str, str]] = (),
        workflows: Mapping[str, Sequence[str | Entry] | TitledWorkflow] | None = None,
        approve: Sequence[str] = (),
        approver: Approver = "user",
        describe: Mapping[str, str | Mapping[str, str] | Describer] | None = None,
        outcomes: Outcomes = "undone",
        privileged: Sequence[str] = (),
        task: Task | None = None,
        associative: bool | Mapping[str, int | str | None] = False,
        tool_timeout: float = TIMEOUT,
        max_result: int = MAX_RESULT,
        builtin_tools: str | Sequence[str] | None = None,
        grounded: Sequence[str] | Mapping[str, Sequence[str] | Sources | None] = (),
        requires: Mapping[str, Rule | Sequence[Rule]] | None = None,
        output: type[OutputT] | None = None,
        update_threads: bool = False,
        shared_banks: Sequence[str] = (),
        parallel: "Sequence[str | AnyTool]" = (),
        read_only: "Sequence[str | AnyTool]" = (),
        idempotent: "Sequence[str | AnyTool]" = (),
        nodes: Sequence[Node] = (),
        defaults: Mapping[str, Any] | None = None,
    ) -> None:
        arguments = {
            key: value for key, value in locals().items() if key not in ("self", "__class__")
        }
        task = task or Task()
        declared, undeclared = _builtin_tools(builtin_tools)
        given = {"parallel": parallel, "read_only": read_only, "idempotent": idempotent}
        listed = {k: [*v] if isinstance(v, list | tuple | set) else [v] for k, v in given.items()}
        assembler = Assembler(tool_timeout, max_result, _names(privileged, "privileged"), listed)
        self._definition = definition = Definition(
            name=name,
            instructions=checked_text(instructions or "", ("instructions",)),
            tools=[
                *assembler.tools(task.tools, ("task", "tools")),
                *assembler.tools(tools or (), ("tools",)),
            ],
            directories=[
                *assembler.subtools(task.subtools),
                *assembler.subtools(subtools or {}),
                *assembler.skills([skills] if isinstance(skills, str | Path) else skills),
                *assembler.servers(mcp or {}),
            ],
            notes=starting_notes(notes),
            workflows={**task.workflows, **workflows}
            if task.workflows and workflows
            else workflows or task.workflows,
            nodes=[nodes] if isinstance(nodes, Node) else [*(nodes or ())],
            approve=_names(approve, "approve"),
            approver=validated(cast(Any, Approver), approver, ("approver",)),
            describe=describe or {},
            outcomes=validated(cast(Any, Outcomes), outcomes, ("outcomes",)),
            task=task,
            associative=_associative(associative),
            builtin_tools=declared,
            undeclared=undeclared,
            grounded=grounded,
            requires={} if requires is None else requires,
            output=None if output is None else OutputType.of(output),
            update_threads=validated(bool, update_threads, ("update_threads",)),
            shared_banks=_banks(shared_banks),
            check_timeout=tool_timeout,
            defaults=_defaults(defaults or {}),
            arguments=arguments,
        )
        assembler.check_listed(definition.toolbox.tools)
        schedule = definition.schedule(Wording("en"))
        if definition.task.brief is Task().brief:
            check_main_is_meant(definition.workflows, schedule)
        _ = definition.guards, definition.chains, definition.describers  # which name their mistakes

    @classmethod
    def _of(cls, definition: Definition) -> Self:
        agent = cls.__new__(cls)
        agent._definition = definition
        return agent

    def replace(self, **arguments: Any) -> "Agent[Any]":
        """Return a copy of the agent with these arguments of `Agent` changed.

        What its task brings stays, such as the maze's tools and the assistant's `forget`.

        Raises:
            InputError: If an argument is unknown or wrong.
        """
        own = self._definition.arguments
        for name in arguments.keys() - own.keys():
            nearest = f"the nearest is {closest(name, own)!r}"
            hint = "give it under `defaults`" if name in IN_AGENT_FILE else nearest
            raise InputError(f"Agent takes no {name!r}; {hint}.")
        return Agent(**{**own, **arguments})

    def run(self, message: Message = None, **choices: Unpack[RunChoices]) -> Result[OutputT]:
        """Start a thread, or continue the one named `thread`, until it ends or has to wait.

        Args:
            message: Text, a `HumanMessage`, or a list of content blocks, which may hold images and
                PDFs. With none, the thread goes on from where it stands.
            **choices: The run's settings, such as `thread`, `model`, `bank` and `decision`.

        Returns:
            Where the thread stands. A budget or a missed turn gives the status `stopped`.

        Raises:
            InputError: If the message or a choice is wrong.
            ThreadBusyError: If the thread is running elsewhere.
            MemoryBanditError: If the model, the database, or your task or node fails. The thread
                can be resumed.
        """
        return Invocation(self._definition, message, choices).run()

    async def arun(self, message: Message = None, **choices: Unpack[RunChoices]) -> Result[OutputT]:
        """Like `run`, but await models and async tools on the caller's event loop."""
        return await (await off_loop(Invocation, self._definition, message, choices)).arun()

    def stream(self, message: Message = None, **choices: Unpack[RunChoices]) -> Iterator[Json]:
        """Like `run`, but yield ledger events, pieces of the answer, and last the result."""
        return Invocation(self._definition, message, choices, streaming=True).stream()

    async def astream(
        self, message: Message = None, **choices: Unpack[RunChoices]
    ) -> AsyncGenerator[Json]:
        """Like `stream`, but on the caller's event loop."""
        invocation = await off_loop(Invocation, self._definition, message, choices, streaming=True)
        async with aclosing(invocation.astream()) as items:
            async for item in items:
                yield item

    def thread(self, name: str | None = None, **choices: Unpack[ThreadChoices]) -> Thread[OutputT]:
        """Return a new or stored `Thread`.

        Args:
            name: The thread's name. Default: a new one.
            **choices: Settings for each of its runs.

        Raises:
            InputError: If a choice is wrong, or the thread belongs to another agent.
        """
        return Thread(self._definition, name, cast(RunChoices, choices))

    def result(self, thread: str, *, db: str | Path | None = None) -> Result[OutputT]:
        """Return where a thread stands, without running it.

        Args:
            thread: Its name or id.
            db: The database, as for a run.

        Raises:
            InputError: If there is no such thread.
        """
        return result_of(self._definition, shared_database(db), thread)

    def threads(
        self, *, bank: str | None = None, attention: bool = False, db: str | Path | None = None
    ) -> list[Result[OutputT]]:
        """Return where each of the agent's threads stands, oldest first.

        Args:
            bank: Only the threads of this bank.
            attention: Only those that wait for a decision, or whose last turn was missed, was cut
                short or left an action undone.
            db: The database, as for a run.
        """
        database, name = shared_database(db), self._definition.name
        found = listings(database, listing_of, agent=name, bank=bank, attention=attention)
        return [typed(self._definition, Result(**one.result)) for one in found]

    def ledger(self, thread: str, *, db: str | Path | None = None) -> list[LedgerEvent]:
        """Return a thread's events, oldest first. Arguments and errors are as for `result`."""
        database = shared_database(db)
        return StoredThread(database, find_thread(database, thread)).ledger

    def delete(self, thread: str, *, db: str | Path | None = None) -> None:
        """Delete a thread with its checkpoints, ledger and notes. Its forks and its bank stay.

        Raises:
            InputError: If there is no such thread.
            ThreadBusyError: If it is running.
        """
        database = shared_database(db)
        record = find_thread(database, thread)
        with database.lock_thread(record.id):
            database.checkpointer().delete_thread(record.id)

    def as_tool(
        self,
        name: str | None = None,
        description: str | None = None,
        *,
        share_bank: bool = False,
        **choices: Unpack[ChildChoices],
    ) -> BaseTool:
        """Return the agent as a LangChain tool with one argument, `task`.

        Args:
            name: The tool's name. Default: the agent's.
            description: What the calling model is told. Default: from the instructions' first line.
            share_bank: Whether each call's thread uses its parent's bank.
            **choices: Settings for each call's thread, such as `model` and `max_calls`.
        """
        return agent_tool(self._definition, name, description, share_bank, choices)

    def graph(
        self, checkpointer: BaseCheckpointSaver[Any] | None = None, **choices: Unpack[GraphChoices]
    ) -> CompiledStateGraph[Any, Any, Any, Any]:
        """Return the compiled LangGraph graph, for a `langgraph.json` or a parent graph.

        Args:
            checkpointer: Any LangGraph checkpointer. A server or a parent graph supplies its own.
            **choices: Default settings for its runs. No model or database is opened yet.
        """
        return compile_graph(make_context(self._definition, choices), checkpointer)


AnyTool = Callable[..., Any] | BaseTool | Tool | Agent[Any]


def _builtin_tools(given: object) -> tuple[list[str] | None, frozenset[str]]:
    """Return those to declare, or `None` for the needed ones; and those that are left out."""
    names = [] if given is None else _names(given, "builtin_tools")
    left_out = frozenset(name[1:] for name in names if name.startswith("-"))
    if left_out and (len(left_out) < len(set(names)) or not left_out <= BUILT_IN_NAMES):
        raise DefinitionError(
            ("builtin_tools",), "with one `-name`, each must be a built-in tool's"
        )
    return None if given is None or left_out else names, left_out


def _defaults(given: Mapping[str, Any]) -> Json:
    for name in given.keys() - set(IN_AGENT_FILE):
        raise DefinitionError(("defaults", name), f"must be one of {', '.join(IN_AGENT_FILE)}")
    return checked_settings(given)


def _names(given: object, *place: str) -> list[str]:
    return validated(list[str], [given] if isinstance(given, str) else given, place)


def _banks(given: object) -> list[str]:
    names = list(dict.fromkeys(_names(given, "shared_banks")))
    with at("shared_banks"):
        for name in names:
            check_bank_name(name)
        if "memory" in names or len(names) > MAX_SHARED_BANKS:
            raise InputError(
                f"at most {MAX_SHARED_BANKS} banks, and none named `memory`, as ids are"
            )
    return names


def _associative(given: object) -> Associative | None:
    if given is False or given is None:
        return None
    return validated(Associative, {} if given is True else given, ("associative",))


def definition_of(agent: Agent) -> Definition:
    return agent._definition
