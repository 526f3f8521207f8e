"""Reads calls that a server handed back as text, because it does not know the model's format."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Collection
from typing import Any

from langchain_core.messages import AIMessage, ToolCall
from langchain_core.messages.tool import invalid_tool_call

from memory_bandit.state import Json

NO_INPUT = {"", "none", "null", "n/a", "無し", "なし"}
# No tool has this argument, so the model is answered with the right call.
_UNREADABLE = "(not valid JSON)"


def read_arguments(given: str, schema: Json) -> Json:
    """Parse an object, `name=value` pairs, nothing, or the value of a tool's only argument."""
    text = re.sub(r"^`+(?:json)?|`+$", "", given).strip()
    properties = schema.get("properties", {})
    if text.casefold() in NO_INPUT:
        return {}
    if text.startswith("{") or (text.partition("=")[0].strip() in properties and "=" in text):
        found = first_json_object(text) if text.startswith("{") else None
        found = _python_arguments(text) if found is None else found
        return {_UNREADABLE: text} if found is None else found
    name = (schema.get("required") or list(properties) or ["input"])[0]
    if properties.get(name, {}).get("type") in ("integer", "number"):
        text = unicodedata.normalize("NFKC", text)
    quoted = re.fullmatch(r'"([^"]*)"', text)
    return {name: quoted[1] if quoted else text}


def _python_arguments(text: str) -> Json | None:
    """Parse `{'a': 1,}` or `a=1, b="x"`. Only literals are read; nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            call: Any = ast.parse(f"f({text[:100_000]})", mode="eval").body
        if call.args:
            return dict(ast.literal_eval(call.args[0]))
        return {str(pair.arg): ast.literal_eval(pair.value) for pair in call.keywords}
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        return None


def is_python_call(text: str, names: Collection[str]) -> bool:
    """Return whether the text is just `tool(a=1)`, or a list of such calls."""
    if not text.lstrip("[").startswith(tuple(f"{name}(" for name in names)):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            found = ast.parse(text[:100_000], mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    calls = found.elts if isinstance(found, ast.List) else [found]
    return all(isinstance(call, ast.Call) and isinstance(call.func, ast.Name) for call in calls)


def first_json_object(text: str) -> Json | None:
    try:
        found: Any = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None
    return dict(found)


_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_FENCED = re.compile(r"```(?:json|tool_call)?(.*?)(?:```)?", re.DOTALL)
# Gemini's and Gemma's own form, when its special tokens have been stripped.
_BARE_CALLS = re.compile(r"call:(?:default_api[:.])?([\w-]+)\s*\{.*\}", re.DOTALL)
_CODE = re.compile(r"```(?!tool_code).*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
# How the model families begin a call. Those with a bar are any of their special tokens.
_OPENERS = (
    "<tool_call>",
    "<function=",
    "<function_calls>",
    "<invoke name=",
    "<start_function_call>",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
    "```tool_code",
    "<|",
    "<｜",
)
_OPENER = re.compile("|".join(map(re.escape, _OPENERS)))
_ENDS_OF_MARKUP = (">", "}", "]", ")", "```")
_LONGEST_OPENER = max(map(len, _OPENERS))


def written_calls(text: str, on_offer: Collection[str]) -> AIMessage | None:
    """Return the calls that the whole text consists of, or None if it is an answer.

    A call in other markup, or after prose, comes back as unreadable, so that it is asked for again.
    """
    if calls := _tagged_calls(text) or _json_calls(text, on_offer):
        return AIMessage("", tool_calls=calls)
    is_bare = (bare := _BARE_CALLS.fullmatch(text)) and bare[1] in on_offer
    if is_bare or is_python_call(text, on_offer) or _ends_in_a_call(text, on_offer):
        unread = invalid_tool_call(name="tool_call", args=text[-200:])
        return AIMessage("", invalid_tool_calls=[unread])
    return None


def before_any_call(so_far: str, on_offer: Collection[str]) -> str:
    """Cut from an unfinished reply whatever may yet turn out to be a call."""
    starts = ("{", "[", "```", "call:", *(f"{name}(" for name in on_offer))
    start = so_far.lstrip()
    if any(start.startswith(one) or one.startswith(start) for one in starts):
        return ""
    if found := _OPENER.search(so_far):
        return so_far[: found.start()].rstrip()
    for place in range(max(len(so_far) - _LONGEST_OPENER, 0), len(so_far)):
        if any(opener.startswith(so_far[place:]) for opener in _OPENERS):
            return so_far[:place].rstrip()
    return so_far


def _tagged_calls(text: str) -> list[ToolCall]:
    if not text.startswith("<tool_call>") or _TAGGED.sub("", text).strip():
        return []
    calls = [_call(_parsed(body)) for body in _TAGGED.findall(text)]
    return [call for call in calls if call] if all(calls) else []


def _json_calls(text: str, on_offer: Collection[str]) -> list[ToolCall]:
    bare = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    bare = bare.removeprefix("[TOOL_CALLS]")  # as Mistral's models write it
    found = _parsed(bare) or [_parsed(line) for line in bare.splitlines() if line.strip()]
    calls = [_call(one) for one in (found if isinstance(found, list) else [found])]
    # Any JSON could be the answer, so it must name a tool.
    named = [call for call in calls if call and call["name"] in on_offer]
    return named if len(named) == len(calls) else []


def _ends_in_a_call(text: str, on_offer: Collection[str]) -> bool:
    """Return whether the text ends in a call.

    Markup in code, or before prose, is only an example.
    """
    if re.match(r"<tool_call>\s*\{", text) and "</tool_call>" not in text:
        return True
    if not text.endswith(_ENDS_OF_MARKUP):
        return False
    outside_code = _CODE.sub(" code ", text) if "```tool_code" not in text else text
    if not (opener := _OPENER.search(outside_code)) or not outside_code.endswith(_ENDS_OF_MARKUP):
        return False
    markup = outside_code[opener.start() :]
    if opener.start() == 0 and re.match(r'<tool_call>\s*\{\s*"name"', markup):
        return True
    # In every family's markup, punctuation comes straight before the name.
    named = (rf"(?:[\"=.>\]:(\n]){re.escape(name)}\b" for name in on_offer)
    return any(re.search(name, markup) for name in named)


def _call(found: Any) -> ToolCall | None:
    if not isinstance(found, dict) or not isinstance(found.get("name"), str):
        return None
    if found.keys() - {"name", "arguments", "parameters", "args", "id", "type"}:
        return None
    args: Any = next(
        (found[key] for key in ("arguments", "parameters", "args") if key in found), {}
    )
    args = _parsed(args) if isinstance(args, str) else args
    return ToolCall(name=found["name"], args=args, id=None) if isinstance(args, dict) else None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
