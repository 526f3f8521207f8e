"""A scripted player for any stand-in. It does what is owed, and says nothing about real models."""

import json
import re
from contextlib import contextmanager

import pytest

from memory_bandit.models.protocols.step_format import choices_in
from memory_bandit.models.specs import _listed_window
from tests.support.gemini_standin import example_value
from tests.support.obedient import CLASSIC_ROUTE, next_move, obedient_step
from tests.support.standins.anthropic import AnthropicStandin
from tests.support.standins.base import Reply
from tests.support.standins.dialects import (
    DeepSeekStandin,
    LlamaCppStandin,
    MistralStandin,
    OpenRouterStandin,
)
from tests.support.standins.ollama import OllamaStandin
from tests.support.standins.openai_chat import OpenAIChatStandin
from tests.support.standins.openai_responses import OpenAIResponsesStandin

STANDINS = {
    "anthropic": AnthropicStandin,
    "responses": OpenAIResponsesStandin,
    "chat": lambda *given, **more: OpenAIChatStandin(*given, model="gpt-5.6", **more),
    "llama.cpp": LlamaCppStandin,
    "ollama": OllamaStandin,
    "mistral": MistralStandin,
    "deepseek": DeepSeekStandin,
    "openrouter": OpenRouterStandin,
}
# The providers' libraries take many seconds to import, which one worker can do for all.
WITH_THE_CLIENTS = pytest.mark.xdist_group("provider clients")


def point_at(standin, monkeypatch):
    _listed_window.cache_clear()  # an earlier stand-in may have had this port
    for name, value in standin.env.items():
        monkeypatch.setenv(name, value)
    is_openai = isinstance(standin, OpenAIResponsesStandin)
    monkeypatch.setenv("MBW_OPENAI_API", "responses" if is_openai else "")


@contextmanager
def serving(standin, monkeypatch):
    """No request may be rejected, nor cut short in silence."""
    with standin:
        point_at(standin, monkeypatch)
        yield standin
    assert standin.rejections == []
    assert not getattr(standin, "truncations", 0)


def owed(request):
    found = re.fullmatch(r"\[owed\] (.+)", request.user_texts[-1].splitlines()[-1])
    items = [item.split(" OR ")[0] for item in found[1].split("; ")] if found else []
    return [name for name in items if name != "reply"]


def obedient(request):
    if steps := choices_in(request.json_schema or request.tools.get("arguments")):
        step = obedient_step(steps, request.text, CLASSIC_ROUTE, "That is all for now.")
        return Reply(calls=[("arguments", step)]) if request.tools else Reply(step)
    calls = [_call(name, request) for name in owed(request)]
    if "arguments" in request.tools:  # structured output, by way of a forced call
        return Reply(calls=[("arguments", example_value(request.tools["arguments"]))])
    if calls and not request.tools:
        return Reply(json.dumps(calls[0][1]))
    return Reply(calls=calls) if calls else Reply("That is all for now.")


def _call(name, request):
    if name == "/maze_game/command":
        return "maze_game__command", next_move(request.text)
    if name == "memory_read":
        return name, {"memory_id": "memory:9998"}
    return name, example_value(request.tools.get(name) or request.json_schema or {})
