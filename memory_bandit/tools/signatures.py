"""Makes a tool from a Python function's signature."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Annotated, Any, get_type_hints

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, create_model

from memory_bandit.common.waiting import Waiting
from memory_bandit.events import ToolKind
from memory_bandit.prompts import Text
from memory_bandit.state import Json
from memory_bandit.tools.tool import Description, Tool, ToolContext
from memory_bandit.tools.view import ToolResult

_ARGUMENTS = ConfigDict(
    extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, protected_namespaces=()
)
_RENAMED = re.compile(r"argument\d+(?:_|model_)")


def arguments_model(
    parameters: Iterable[inspect.Parameter], hints: Mapping[str, Any]
) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for parameter in parameters:
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            name, hint = parameter.name, hints.get(parameter.name, Any)
            if name.startswith(("_", "model_")):  # pydantic keeps such names for itself
                name, hint = f"argument{len(fields)}{name}", Annotated[hint, Field(alias=name)]
            required = parameter.default is parameter.empty
            fields[name] = (hint, ... if required else parameter.default)
    return create_model("Arguments", __config__=_ARGUMENTS, **fields)


def by_given_names(arguments: BaseModel) -> Json:
    fields = type(arguments).model_fields
    return {
        fields[name].alias or name if _RENAMED.match(name) else name: value
        for name, value in arguments
    }


def aliases_in(model: type[BaseModel]) -> dict[str, str]:
    """Map the name that the schema gives each field to the field's own."""
    aliases = {}
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        choices = alias.choices if isinstance(alias, AliasChoices) else [alias]
        shown = next((choice for choice in choices if isinstance(choice, str)), name)
        if not _RENAMED.match(name):
            aliases[shown] = name
    return aliases


def builtin(
    name: str, wording: str, kind: ToolKind = "idempotent", **traits: Any
) -> Callable[[Callable[..., ToolResult | str | Waiting[Any]]], Tool]:
    """Turn `def tool(ctx: ToolContext, ...)` into a `Tool` described by the key `wording`.

    What such a tool changes is saved with its step, so a step that runs again does not repeat it.
    """

    return partial(_tool_of, name, worded(wording), kind, traits)


def inline_tool(
    *, description: Text | None = None, read_only: bool = False, privileged: bool = False
) -> Callable[[Callable[..., ToolResult | str]], Tool]:
    """Make a tool of a function that only computes, such as a move in a game.

    The function takes a `View` first, and returns a text or a `ToolResult`. It runs within the
    step, with no time limit, and again if that step is lost. So it must not act on the outside.

    Args:
        description: What the model is told, or such a text by language. Default: the docstring.
        read_only: Whether it never returns a `world`.
        privileged: Whether it can be used only while it is owed, once a turn.

    Returns:
        A decorator, whose result goes in `tools` or `subtools`.
    """

    def decorate(function: Callable[..., Any]) -> Tool:
        text = description or inspect.getdoc(function) or ""
        traits = {"privileged": privileged, "source": function}
        kind: ToolKind = "read_only" if read_only else "idempotent"
        return _tool_of(function.__name__, text, kind, traits, function)

    return decorate


def _tool_of(
    name: str, description: Description, kind: ToolKind, traits: Json, function: Callable[..., Any]
) -> Tool:
    _, *parameters = inspect.signature(function).parameters.values()
    arguments = arguments_model(parameters, get_type_hints(function, include_extras=True))

    def validate(args: Json) -> Json:
        return dict(arguments.model_validate(args))

    def run(args: Json, ctx: ToolContext) -> ToolResult:
        answer = function(ctx, **validate(args))
        return ToolResult(answer) if isinstance(answer, str) else answer

    def run_waiting(args: Json, ctx: ToolContext) -> Waiting[ToolResult]:
        result: ToolResult = yield from function(ctx, **validate(args))
        return result

    return Tool(
        name=name,
        description=description,
        parameters=arguments.model_json_schema(),
        run=run_waiting if inspect.isgeneratorfunction(function) else run,
        validate=validate,
        kind=kind,
        **traits,
    )


def worded(key: str) -> Description:
    """Look up the wording under `key`, in whichever language the thread speaks."""
    return lambda say: say(key)
