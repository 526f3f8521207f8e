"""Makes a tool from a user's function or LangChain tool."""

import inspect
import re
import warnings
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, get_type_hints

import docstring_parser
from langchain_core.tools import BaseTool
from pydantic import BaseModel, PydanticUserError

from memory_bandit.common.background import Job
from memory_bandit.common.waiting import Waiting
from memory_bandit.errors import InputError
from memory_bandit.state import Json
from memory_bandit.tools.adapters.injected import Filler, fillers_for, refuse_commands
from memory_bandit.tools.adapters.langchain_tools import LangChainTool, hinted_kind
from memory_bandit.tools.adapters.limits import MAX_RESULT, TIMEOUT, Limits
from memory_bandit.tools.signatures import aliases_in, arguments_model, by_given_names
from memory_bandit.tools.tool import Tool, ToolContext
from memory_bandit.tools.view import ToolResult

# What every provider accepts as a function's name.
LEGAL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
NAME_RULE = "use up to {length} ASCII letters, digits, _ and -, starting with a letter or _"
_RULE = NAME_RULE.format(length=64)


def user_tool(
    source: Callable[..., Any] | BaseTool,
    *,
    directory: str | None = None,
    timeout: float = TIMEOUT,
    max_result: int = MAX_RESULT,
    to_run: bool = True,
) -> Tool:
    """Make a declared tool, or with `directory` a subtool. Only bad arguments make `run` raise.

    With `to_run=False` another agent runs the tool, so it may take what only that agent can give.
    """
    limits = Limits(timeout, max_result)
    name = source.name if isinstance(source, BaseTool) and not to_run else _name_of(source)
    adapted = (
        LangChainTool(source, to_run) if isinstance(source, BaseTool) else _Function(source, name)
    )

    def run(args: Json, ctx: ToolContext) -> Waiting[ToolResult]:
        job = adapted.checked_job(args, ctx).within(ctx.config)
        return (yield from limits.run(job, ctx.say, ctx.slot))

    return Tool(
        name=name if directory is None else _path(directory, name),
        description=adapted.description or name.replace("_", " "),
        parameters=adapted.parameters,
        run=run,
        validate=adapted.validate,
        kind=hinted_kind(source.metadata if isinstance(source, BaseTool) else None),
        source=source,
        traces_itself=isinstance(source, BaseTool),
        external=True,
        aliases=adapted.aliases,
    )


def _name_of(source: object) -> str:
    if isinstance(source, BaseTool):
        name = source.name
    elif callable(source) and not inspect.isclass(source):
        name = getattr(source, "__name__", None) or getattr(_unbound(source), "__name__", "")
    else:
        kind = "class" if inspect.isclass(source) else type(source).__name__
        raise InputError(f"A tool must be a function or a LangChain tool, not a {kind}")
    if name in ("", "<lambda>"):
        raise InputError("A tool needs a name, which a lambda or callable object lacks: use `def`")
    if not LEGAL_NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot be a tool's name: {_RULE}")
    return name


def _path(directory: str, name: str) -> str:
    segments = directory.strip("/").split("/")
    if not all(map(LEGAL_NAME.fullmatch, segments)):
        raise InputError(f"{directory!r} cannot be a directory such as /shop/orders: {_RULE}")
    return "/".join(["", *segments, name])


def _unbound(function: Callable[..., Any]) -> Callable[..., Any]:
    return _unbound(function.func) if isinstance(function, partial) else function


class _Function:
    """A plain function, with the parameters that are the model's to fill."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function = function
        original = _unbound(function)
        if inspect.isgeneratorfunction(original) or inspect.isasyncgenfunction(original):
            raise InputError(f"Tool {name}: a generator cannot be a tool; return a value")
        try:
            self._signature = _open_signature(function)
            with warnings.catch_warnings():
                # An argument may well be called `schema` or `json`, as methods of BaseModel are.
                warnings.simplefilter("ignore")
                self._arguments, self._fillers = _split(self._signature, original)
                self.parameters = self._arguments.model_json_schema()
        except PydanticUserError as error:
            cause = re.split(r"\. |\n", error.message)[0]
            raise InputError(f"Tool {name}: an argument cannot be given as JSON: {cause}") from None
        except InputError as error:
            raise InputError(f"Tool {name}: {error}") from None
        except (NameError, AttributeError, SyntaxError, TypeError, ValueError) as error:
            raise InputError(f"Tool {name}: its signature cannot be read: {error}") from None
        refuse_commands(self._signature.return_annotation, name)
        self.aliases = aliases_in(self._arguments)
        self.description = _document(self.parameters, inspect.getdoc(original) or "")

    def validate(self, args: Json) -> Json:
        return by_given_names(self._arguments.model_validate(args))

    def checked_job(self, args: Json, ctx: ToolContext) -> Job:
        checked = self.validate(args) if ctx.validated is None else ctx.validated

        def call() -> Any:
            values = checked | {name: fill(ctx) for name, fill in self._fillers.items()}
            by_position = [
                values.pop(name)
                for name, parameter in self._signature.parameters.items()
                if parameter.kind is parameter.POSITIONAL_ONLY
            ]
            return self._function(*by_position, **values)

        return Job(call, call if inspect.iscoroutinefunction(self._function) else None)


def _open_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Leave out what a partial has bound, which may be a key that the model must not see."""
    signature = inspect.signature(function)
    bound = function.keywords if isinstance(function, partial) else {}
    left = [parameter for name, parameter in signature.parameters.items() if name not in bound]
    return signature.replace(parameters=left)


def _split(
    signature: inspect.Signature, original: Callable[..., Any]
) -> tuple[type[BaseModel], dict[str, Filler]]:
    """Resolve only the open parameters' hints. The others may exist for type checkers only."""
    written = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if parameter.annotation is not parameter.empty
    }
    namespace = getattr(inspect.unwrap(original), "__globals__", {})
    hints = get_type_hints(SimpleNamespace(__annotations__=written), namespace, include_extras=True)
    fillers = fillers_for(hints)
    left = [one for name, one in signature.parameters.items() if name not in fillers]
    return arguments_model(left, hints), fillers


def _document(schema: Json, docstring: str) -> str:
    """Move what the docstring says of each argument into the schema, and return the rest."""
    parsed = docstring_parser.parse(docstring)
    for documented in parsed.params:
        if documented.arg_name in schema["properties"] and documented.description:
            text = " ".join(documented.description.split())
            schema["properties"][documented.arg_name].setdefault("description", text)
    return (parsed.description or "").strip() if parsed.params else docstring
