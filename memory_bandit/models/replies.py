"""Judges a model's raw reply by how it ended, and parts the answer from the reasoning."""

import re
from typing import Literal

from langchain_core.messages import AIMessage

Problem = Literal[
    "cut_off", "unfinished", "refusal", "blocked", "malformed_function_call", "empty", "rejected"
]

EXPLANATIONS: dict[Problem, str] = {
    "cut_off": "the last reply was cut off at the output limit",
    "unfinished": "the provider ended the last reply early",
    "refusal": "the model declined",
    "blocked": "the provider blocked the last reply",
    "malformed_function_call": "the last call could not be read",
    "empty": "the last reply was empty",
    "rejected": "the server refused the request",
}
# How the providers' reasons for stopping begin. One that is in neither list is `unfinished`.
_COMPLETE = ("stop", "end", "eos", "tool_call", "tool_use", "function_call", "complete", "finish")
_FINISHES: dict[Problem, tuple[str, ...]] = {
    "cut_off": (
        "length",
        "max_token",
        "model_length",
        "context_exceeded",
        "model_context",
        "incomplete",
        "continuation",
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
    "malformed_function_call": ("malformed", "unexpected_tool_call"),
}
_FINISH_KEYS = (
    "normalized_finish_reason",
    "finish_reason",
    "stop_reason",
    "stopReason",
    "done_reason",
)

_REASONING = re.compile(r"\A(?:\s*<think>.*?(?:</think>\s*|\Z))+", re.DOTALL)
_BLANK_START = re.compile(r"\A(?:\s*\n| (?=\S))")  # the indentation of code stays


def finishes(reply: AIMessage) -> list[str]:
    """List the reasons why the reply ended. The provider's own comes last."""
    return [
        str(found).lower() for key in _FINISH_KEYS if (found := reply.response_metadata.get(key))
    ]


def problem_of(reply: AIMessage) -> tuple[Problem, str] | None:
    """Return why a reply is unusable, with the provider's own words.

    Providers raise nothing for these.
    """
    refusal, reasons = str(reply.additional_kwargs.get("refusal") or ""), finishes(reply)
    for finish in reasons:
        for problem, starts in _FINISHES.items():
            if finish.startswith(starts):
                return problem, finish if problem == "blocked" else refusal
    if refusal:
        return "refusal", refusal
    if reasons and not any(finish.startswith(_COMPLETE) for finish in reasons):
        return "unfinished", reasons[-1]
    for call in reply.invalid_tool_calls:
        return "malformed_function_call", f"{call['name']}({str(call['args'])[:200]})"
    return None


def without_reasoning(text: str) -> str:
    """Remove the `<think>` block that opens a reply, and the blank lines around the rest."""
    return _BLANK_START.sub("", _REASONING.sub("", text)).rstrip()
