"""What differs between providers, once LangChain's clients have done their part.

A dialect is chosen by the model's class, so it also covers a model that the user made.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from math import isfinite
from mimetypes import guess_type
from typing import Any, ClassVar
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, UsageMetadata
from langchain_core.runnables import Runnable, RunnableBinding, RunnableWithFallbacks
from langchain_core.runnables.retry import RunnableRetry

from memory_bandit.common.upstream import as_google_asks, returning_reasoning
from memory_bandit.errors import InputError
from memory_bandit.models.request import SCHEMA_NAME, Request, from_user, media_in
from memory_bandit.models.schema_limits import (
    for_gemini,
    with_flat_types,
    with_plain_names,
    without_free_values,
)
from memory_bandit.models.specs import (
    at_given_prices,
    at_list_prices,
    ollama_window,
    served_window,
)
from memory_bandit.settings import Prices
from memory_bandit.state import Json

AnyRunnable = Runnable[Any, Any]


def models_in(given: object) -> list[BaseChatModel]:
    """List the chat models inside a runnable, in the order in which they are asked."""
    if isinstance(given, BaseChatModel):
        return [given]
    if isinstance(given, RunnableWithFallbacks) and given.exception_key is None:
        return [model for one in given.runnables for model in models_in(one)]
    if isinstance(given, RunnableBinding | RunnableRetry):
        return models_in(given.bound)
    raise InputError(
        "model is a spec or a chat model, which with_fallbacks, with_retry, bind or with_config "
        f"may wrap. It cannot be a {type(given).__name__}."
    )


def around(given: AnyRunnable, senders: Iterator[AnyRunnable]) -> AnyRunnable:
    """Return the same wrappers around `senders`, which are in the order of `models_in`."""
    if isinstance(given, RunnableWithFallbacks):
        first, *others = [around(one, senders) for one in given.runnables]
        return given.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(given, RunnableRetry):
        return given.model_copy(update={"bound": around(given.bound, senders)})
    if isinstance(given, RunnableBinding):
        return RunnableBinding(
            bound=around(given.bound, senders),
            kwargs=given.kwargs,
            config=given.config,
            config_factories=given.config_factories,
        )
    return next(senders)


_HEIF = ("image/heic", "image/heif")
_MISTRAL_NAME = re.compile(r"(?:mi[sx]|minis|magis|devs|codes|pix)tral", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """What any chat model is assumed to do."""

    model: BaseChatModel
    given_window: int | None = None
    wrapped: AnyRunnable | None = None  # what the user gave, if this model is the first inside it
    given_prices: Prices | None = None

    narrows: ClassVar[bool] = False  # takes a list of allowed tools, so that the declared ones stay
    signals_finish: ClassVar[bool] = False  # a stream that ends without a reason was cut

    @property
    def name(self) -> str:
        return _name_of(self.model)

    @property
    def origin(self) -> str:
        return f"{type(self.model).__name__}:{self.name}"

    @property
    def window(self) -> int | None:
        return self.given_window or (self.model.profile or {}).get("max_input_tokens")

    @property
    def forces(self) -> bool:
        return True

    @property
    def binds_reasoning(self) -> bool:
        """Whether its reasoning is valid only under the request that it was written for."""
        manual = (getattr(self.model, "thinking", None) or {}).get("type") == "enabled"
        return "claude" in self.name and not manual

    @property
    def takes_stop(self) -> bool:
        return not re.search(r"(?:^|/)(?:gpt-[5-9]|o\d)", self.name)

    def cost_of(self, model: BaseChatModel, spent: UsageMetadata) -> float | None:
        """Price a reply of this model or a fallback. Among several, a listed one keeps its own."""
        given = at_given_prices(self.given_prices, spent) if self.given_prices else None
        if given is not None and len(self._models) == 1:
            return given
        listed = at_list_prices(model, _name_of(model), spent)
        return given if listed is None else listed

    def unpriced(self) -> str | None:
        """Name a model that may answer, and whose price is unknown."""
        token = UsageMetadata(input_tokens=1, output_tokens=1, total_tokens=2)
        lacking = (model for model in self._models if self.cost_of(model, token) is None)
        return next((_name_of(model) or type(model).__name__ for model in lacking), None)

    @property
    def _models(self) -> list[BaseChatModel]:
        return models_in(self.wrapped or self.model)

    def client(self) -> BaseChatModel:
        return self.model

    def options(self, request: Request) -> dict[str, Any]:
        """Return the keywords for the call, other than the tools."""
        return {}

    def declared(self, tool: Json) -> Json:
        """Return a tool's declaration as this provider takes it. Claude's rule holds anywhere."""
        return with_plain_names(tool) if "claude" in self.name else tool

    def held_to(self, schema: Json, owner: str) -> Json:
        """Return the parameters of `owner` as a reply can be held to them, also by a fallback."""
        is_claude = any("claude" in _name_of(model) for model in self._models)
        return without_free_values(schema, owner) if is_claude else schema

    def tool_choice(self, request: Request) -> Any:
        return "any" if request.forced else None

    def messages(self, request: Request) -> list[BaseMessage]:
        """Return the messages as this provider takes them. Mistral's rules hold on any server."""
        messages = [self._with_readable_files(one, request) for one in request.messages]
        is_mistral = isinstance(self, Mistral) or _MISTRAL_NAME.search(self.name)
        return _for_mistral(messages, request) if is_mistral else messages

    def file_block(self, block: Json) -> Json | None:
        """Return an attachment as this provider takes it, or None if it takes no such file."""
        return None if block.get("mime_type") in _HEIF else block

    def _with_readable_files(self, message: BaseMessage, request: Request) -> BaseMessage:
        if isinstance(message.content, str) or not (files := media_in(message)):
            return message
        taken = [block for one in files if (block := self.file_block(one))]
        names = (one.get("url") or one["mime_type"] for one in files if not self.file_block(one))
        notes = [request.say("harness.not_shown", names=f"[{name}]") for name in names]
        return from_user("\n".join([*notes, message.text]), taken)


class Gemini(Dialect):
    narrows = signals_finish = True

    def client(self) -> BaseChatModel:
        mended: BaseChatModel = as_google_asks(self.model, for_gemini)
        return mended

    def tool_choice(self, request: Request) -> Any:
        if request.allowed is None:
            return super().tool_choice(request)
        mode = "ANY" if request.forced else "VALIDATED"
        return (
            {"mode": mode, "allowed_function_names": request.allowed} if request.allowed else "none"
        )

    def file_block(self, block: Json) -> Json | None:
        """Pass a link as a `file_uri`. As a URL, the client would fetch it from this process."""
        if url := block.get("url"):
            guessed = guess_type(urlsplit(url).path)[0] or "image/jpeg"
            return {"type": "media", "file_uri": url, "mime_type": block.get("mime_type", guessed)}
        return None if block["mime_type"] == "image/gif" else block

    def messages(self, request: Request) -> list[BaseMessage]:
        """Quote a result that holds NaN, since the client would parse it and send it bare."""
        return [
            one.model_copy(update={"content": json.dumps(one.text, ensure_ascii=False)})
            if isinstance(one, ToolMessage) and _parses_to_nan(one.text)
            else one
            for one in super().messages(request)
        ]


class Anthropic(Dialect):
    signals_finish = True

    @property
    def forces(self) -> bool:
        """Not while it thinks, which the newer models always do."""
        thinking = (getattr(self.model, "thinking", None) or {}).get("type", "disabled")
        return thinking == "disabled" and bool((self.model.profile or {}).get("tool_choice", True))

    def options(self, request: Request) -> dict[str, Any]:
        return {"cache_control": {"type": "ephemeral"}}


class OpenAICompatible(Dialect):
    signals_finish = True

    @property
    def window(self) -> int | None:
        """A server may have loaded the model with less than it was trained for."""
        known = filter(None, [self.given_window, served_window(self.model, self.name)])
        return min(known, default=None) or super().window

    def options(self, request: Request) -> dict[str, Any]:
        """Turn reasoning off for gpt-5.6 and its family, which otherwise take no tools here."""
        unset = getattr(self.model, "reasoning_effort", "") is None
        needed = request.tools and self.name.startswith("gpt-5.6")
        return {"reasoning_effort": "none"} if needed and unset else {}


class OpenAIResponses(Dialect):
    narrows = signals_finish = True

    def tool_choice(self, request: Request) -> Any:
        if request.allowed is None:
            return super().tool_choice(request)
        tools = [{"type": "function", "name": name} for name in request.allowed]
        mode = "required" if request.forced else "auto"
        return {"type": "allowed_tools", "mode": mode, "tools": tools} if tools else "none"


class DeepSeek(OpenAICompatible):
    def client(self) -> BaseChatModel:
        returning: BaseChatModel = returning_reasoning(self.model)
        return returning


class Mistral(OpenAICompatible):
    def options(self, request: Request) -> dict[str, Any]:
        """Send a schema as it is. The client would make it strict, with every argument required."""
        if request.schema is None:
            return {}
        named = {"name": SCHEMA_NAME, "schema": request.schema, "strict": False}
        return {"response_format": {"type": "json_schema", "json_schema": named}}


class Ollama(Dialect):
    """It drops what does not fit without a word, and by default only 4,096 tokens do."""

    signals_finish = True

    @property
    def window(self) -> int | None:
        own = self.given_window or getattr(self.model, "num_ctx", None)
        return ollama_window(self.name, _host_of(self.model), own)

    @property
    def forces(self) -> bool:
        return False

    def client(self) -> BaseChatModel:
        return self.model.model_copy(update={"num_ctx": self.window})

    def declared(self, tool: Json) -> Json:
        return with_flat_types(tool)

    def file_block(self, block: Json) -> Json | None:
        is_image = block["type"] == "image" and "base64" in block
        return super().file_block(block) if is_image else None


_BY_CLASS: dict[str, type[Dialect]] = {
    "ChatGoogleGenerativeAI": Gemini,
    "ChatAnthropic": Anthropic,
    "ChatDeepSeek": DeepSeek,
    "ChatMistralAI": Mistral,
    "ChatOllama": Ollama,
    "ChatOpenRouter": OpenAICompatible,
    "BaseChatOpenAI": OpenAICompatible,
}


def dialect_of(given: AnyRunnable, window: int | None = None) -> Dialect:
    model = models_in(given)[0]
    wrapped = None if model is given else given
    if getattr(model, "use_responses_api", None):
        return OpenAIResponses(model, window, wrapped)
    known = (_BY_CLASS[base.__name__] for base in type(model).__mro__ if base.__name__ in _BY_CLASS)
    return next(known, Dialect)(model, window, wrapped)


def _name_of(model: BaseChatModel) -> str:
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), "")


def _for_mistral(messages: Sequence[BaseMessage], request: Request) -> list[BaseMessage]:
    """Fit Mistral's rules: no user's message after a result, and ids of nine characters."""

    def nine(call_id: str | None) -> str:
        return sha256(str(call_id).encode()).hexdigest()[:9]

    fitting: list[BaseMessage] = []
    for one in messages:
        if isinstance(one, ToolMessage):
            one = one.model_copy(update={"tool_call_id": nine(one.tool_call_id)})
        elif isinstance(one, AIMessage):
            calls = [{**call, "id": nine(call["id"])} for call in one.tool_calls]
            one = one.model_copy(update={"tool_calls": calls})
        elif isinstance(one, HumanMessage) and fitting and isinstance(fitting[-1], ToolMessage):
            fitting.append(AIMessage(request.say("harness.acknowledged")))
        fitting.append(one)
    return fitting


def _parses_to_nan(text: str) -> bool:
    numbers: list[float] = []

    def note(number: str) -> None:
        numbers.append(float(number))

    try:
        json.loads(text, parse_float=note, parse_constant=note)
    except (ValueError, RecursionError):
        return False
    return not all(map(isfinite, numbers))


def _host_of(model: BaseChatModel) -> str | None:
    return getattr(model, "base_url", None) or os.environ.get("OLLAMA_HOST")
