"""Makes a tool from a Python function's signature."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from memory_bandit.state import Json
from memory_bandit.tools.tool import Text, Tool, ToolResult, View, Workbench

_ARGUMENTS = ConfigDict(
    extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, protected_namespaces=()
)


def split_signature(function: Callable[..., Any]) -> tuple[type[BaseModel], str | None]:
    """A model of the arguments, and the name of the parameter that asks for a `View`."""
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    view_parameter = None
    for name, parameter in inspect.signature(function).parameters.items():
        hint = hints.get(name, Any)
        if isinstance(hint, type) and issubclass(hint, View):
            view_parameter = name
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            required = parameter.default is parameter.empty
            fields[name] = (hint, ... if required else parameter.default)
    return create_model("Arguments", __config__=_ARGUMENTS, **fields), view_parameter


def builtin(
    name: str, wording: str, **traits: bool
) -> Callable[[Callable[..., ToolResult | str]], Tool]:
    """Turn `def tool(bench: Workbench, ...)` into a `Tool` described by the key `wording`."""

    def decorate(function: Callable[..., ToolResult | str]) -> Tool:
        arguments, _ = split_signature(function)

        def validate(args: Json) -> Json:
            return dict(arguments.model_validate(args))

        def run(args: Json, bench: Workbench) -> ToolResult:
            answer = function(bench, **validate(args))
            return ToolResult(answer) if isinstance(answer, str) else answer

        return Tool(
            name=name,
            description=worded(wording),
            parameters=arguments.model_json_schema(),
            run=run,
            validate=validate,
            **traits,
        )

    return decorate


def worded(key: str) -> Text:
    """The wording under `key`, in whichever language the thread speaks."""
    return lambda say: say(key)
