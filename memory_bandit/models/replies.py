"""Judges a model's raw reply, and takes out of its text what is no answer."""

import re
from typing import Literal

from langchain_core.messages import AIMessage

Problem = Literal["cut_off", "refusal", "blocked", "malformed_function_call", "empty", "rejected"]

EXPLANATIONS: dict[Problem, str] = {
    "cut_off": "the last reply was cut off at the output limit",
    "refusal": "the model declined",
    "blocked": "the provider blocked the last reply",
    "malformed_function_call": "the last call could not be read",
    "empty": "the last reply was empty",
    "rejected": "the server refused the request",
}
# How the providers' reasons for stopping begin.
_FINISHES: dict[Problem, tuple[str, ...]] = {
    "cut_off": (
        "length",
        "max_token",
        "model_length",
        "context_exceeded",
        "model_context",
        "incomplete",
    ),
    "refusal": ("refusal",),
    "blocked": (
        "safety",
        "blocklist",
        "prohibited",
        "recitation",
        "content_filter",
        "spii",
        "guardrail",
    ),
    "malformed_function_call": ("malformed",),
}
_FINISH_KEYS = (
    "normalized_finish_reason",
    "finish_reason",
    "stop_reason",
    "stopReason",
    "done_reason",
)

# The opening tag may be missing, if the chat template wrote it.
_REASONING = re.compile(
    r"\A(?:\s*<think>.*?(?:</think>|\Z)|(?:(?!<think>).)*?^</think>)+", re.S | re.M
)
_SCAFFOLDING = re.compile(
    r"\A\s*[*\"]*reply[*\"]*(?::[*]*|[ \t]*$)|^[ \t]*\[owed\].*\n?|\[owed\] reply[ \t]*$"
    r"|^<tools>\s*\{(?s:.*?)</tools>\s*"  # the chat template's list of tools
    r'|\A\s*\{"name": "[\w/]+", "arguments": \{.*\}\}\n\n(?=\S)',  # a call copied before the answer
    re.M,
)
# How a reply may begin that turns out to be something other than an answer.
_UNSURE_STARTS = ("<think>", "<tool_call>", "{", "[", "```", "reply")


def finishes(reply: AIMessage) -> list[str]:
    return [
        str(found).lower() for key in _FINISH_KEYS if (found := reply.response_metadata.get(key))
    ]


def problem_of(reply: AIMessage) -> tuple[Problem, str] | None:
    """Providers raise nothing for these. With the provider's own words, if it gave any."""
    refusal = str(reply.additional_kwargs.get("refusal") or "")
    for finish in finishes(reply):
        for problem, starts in _FINISHES.items():
            if finish.startswith(starts):
                return problem, finish if problem == "blocked" else refusal
    if refusal:
        return "refusal", refusal
    for call in reply.invalid_tool_calls:
        return "malformed_function_call", f"{call['name']}({str(call['args'])[:200]})"
    return None


def without_reasoning(text: str) -> str:
    return _REASONING.sub("", text) if "think>" in text else text


def as_answer(text: str) -> str:
    """Without reasoning, and without the harness's own lines, which small models copy."""
    return _SCAFFOLDING.sub("", without_reasoning(text)).strip()


def fit_to_stream(so_far: str) -> str:
    """As much of an unfinished reply as is sure to be part of the answer."""
    start = without_reasoning(so_far).lstrip()
    if any(start.startswith(one) or one.startswith(start) for one in _UNSURE_STARTS):
        return ""
    text = re.split(r"<tool_call>|^<tools>", as_answer(so_far), maxsplit=1, flags=re.M)[0].rstrip()
    earlier, _, line = text.rpartition("\n")
    unsure = any(one.startswith(line.strip()) for one in ("[owed]", "<tool_call>", "<tools>"))
    return earlier.rstrip() if unsure else text
