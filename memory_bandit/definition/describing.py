"""`describe`: a call in words for people, from the author's text or function."""

import inspect
import logging
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from string import Formatter
from typing import Any

from memory_bandit.common.background import described
from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import storable
from memory_bandit.common.text import one_line
from memory_bandit.common.tool_names import known_argument, known_tool
from memory_bandit.common.validation import check_parameters, validated
from memory_bandit.errors import DefinitionError, KeyPath
from memory_bandit.prompts import Text, Wording, checked_text, localized
from memory_bandit.state import Json
from memory_bandit.tools.tool import Tool, Toolbox
from memory_bandit.tools.view import View

Describer = Callable[[dict[str, Any], View], str]

log = logging.getLogger(__name__)


def parsed_describers(given: Any, toolbox: Toolbox) -> dict[str, Describer]:
    """Return a function for each described tool, or raise `DefinitionError`."""
    found: dict[str, Describer] = {}
    for written, how in validated(dict[str, Any], given, ("describe",)).items():
        place = ("describe", written)
        if (tool := toolbox.tools.get(known_tool(written, toolbox, place))) is None:
            raise DefinitionError(place, "must name a tool, which reply is not")
        if inspect.iscoroutinefunction(how):
            raise DefinitionError(place, "must be a text or a plain function")
        if callable(how):
            check_parameters(how, ("args", "view"), place)
        else:
            how = partial(_filled, _checked_template(how, tool, place), tool)
        found[tool.name] = how
    return found


def description_by(describer: Describer, tool: str, args: Json, view: View) -> str | None:
    """Return the description on one line, or None if the author's code gives none."""
    try:
        text = describer(storable(args), view)
    except Exception as error:
        log.warning("The description of %s raised %s", tool, redact(described(error)))
        return None
    if not isinstance(text, str):
        log.warning("The description of %s must be a text, not %s.", tool, type(text).__name__)
        return None
    return one_line(redact(storable(text)), sys.maxsize).rstrip(".?。？") or None


def _checked_template(given: object, tool: Tool, place: KeyPath) -> Text:
    template = checked_text(given, place)
    for text in template.values() if isinstance(template, Mapping) else [template]:
        try:
            fields = [(name, spec) for _, name, spec, _ in Formatter().parse(text)]
        except ValueError as error:
            raise DefinitionError(place, f"{error}; write a brace itself twice") from None
        if not text.strip():
            raise DefinitionError(place, "is blank")
        for name, spec in fields:
            if name is not None:
                known_argument(name, tool.argument_names, tool.name, place)
            if spec and "{" not in spec and not any(_takes(one, spec) for one in (0, 0.0, "")):
                raise DefinitionError(place, f"{spec!r} is no format for a number or a text")
    return template


def _takes(value: object, spec: str) -> bool:
    try:
        format(value, spec)
    except ValueError:
        return False
    return True


class _ForPeople(Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if isinstance(value, list):
            return ", ".join(self.format_field(one, spec) for one in value)
        # A `Decimal` argument is stored as text.
        is_decimal = isinstance(value, str) and spec.endswith(("f", "%", ","))
        return format(Decimal(value) if is_decimal else value, spec)


def _filled(template: Text, tool: Tool, args: Json, view: View) -> str:
    values = {name: args.get(tool.validated_name(name)) for name in tool.argument_names}
    return _ForPeople().vformat(localized(template, Wording(view.lang)), (), values)
