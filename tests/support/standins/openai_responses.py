"""A strict stand-in for OpenAI's Responses API. It keeps no conversations.

It serves Chat Completions too, so a client that picks the wrong API meets that API's rules.
"""

import re

from tests.support.standins.base import (
    ApiError,
    Json,
    Reply,
    Request,
    estimate,
    nonce,
    pieces,
    prefixes,
    require,
    sse,
    text_of,
)
from tests.support.standins.openai_chat import REFUSAL, OpenAIChatStandin, read_options

PATH = "/v1/responses"
CUTS = {"length": "max_output_tokens", "dropped": "max_output_tokens"}
CUTS |= {"content_filter": "content_filter"}
# An item's id names the reasoning item that it came with, so the rule needs no stored state.
REASONED = re.compile(r"(?:fc|msg)_(\w+)_r\d+")
KINDS = {"message", "reasoning", "function_call", "function_call_output"}
CHAT_ONLY = ("stop", "messages", "response_format", "reasoning_effort", "max_tokens")


def _items(body: Json) -> list[Json]:
    given = body["input"]
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    first = [{"role": "system", "content": text}] if (text := body.get("instructions")) else []
    return [{"type": "message"} | item for item in (*first, *items)]


def _units(body: Json) -> list[Json]:
    return [*(body.get("tools") or []), *_items(body)]


def _item_text(item: Json) -> str:
    if item["type"] == "function_call":
        return f"{item['name']} {item['arguments']}"
    return text_of(item.get("output") or item.get("content"))


def _check_items(items: list[Json], stored: bool) -> None:
    seen: set[str] = set()
    asked: list[str] = []
    for item, following in zip(items, [*items[1:], {}], strict=True):
        kind, own = item["type"], item.get("id") or ""
        require(kind in KINDS, f"Invalid value: '{kind}'.", param="input")
        require(own not in seen, f"Duplicate item found with id {own}.", param="input")
        seen |= {own} if own else set()
        if kind == "reasoning":
            lost = f"Item with id '{own}' not found. Items are not persisted when `store` is false."
            require(stored or item.get("encrypted_content"), lost, 404, param="input")
            followed = following.get("type") == "function_call"
            followed |= following.get("role") == "assistant"
            alone = "was provided without its required following item."
            require(followed, f"Item '{own}' of type 'reasoning' {alone}", param="input")
        elif origin := REASONED.fullmatch(own):
            needed = f"rs_{origin[1]}"
            alone = f"was provided without its required 'reasoning' item: '{needed}'."
            require(needed in seen, f"Item '{own}' of type '{kind}' {alone}", param="input")
        if kind == "function_call":
            asked.append(item["call_id"])
        elif kind == "function_call_output":
            stray = f"No tool call found for function call output with call_id {item['call_id']}."
            require(item["call_id"] in asked, stray, param="input")
            asked.remove(item["call_id"])
    require(not asked, f"No tool output found for function call {', '.join(asked)}.", param="input")


def _output(body: Json, reply: Reply) -> list[Json]:
    turn, items = nonce(), []
    if reply.stop == "refusal":
        part = {"type": "refusal", "refusal": reply.text or REFUSAL}
    else:
        part = {"type": "output_text", "text": reply.text, "annotations": []}
    if reply.text or reply.stop == "refusal" or (reply.stop == "end" and not reply.calls):
        items.append({"type": "message", "role": "assistant", "content": [part]})
    for name, raw in reply.raw_calls if reply.stop != "refusal" else []:
        call = {"call_id": f"call_{nonce()}", "name": name, "arguments": raw}
        items.append({"type": "function_call", **call})
    reasons = (body.get("reasoning") or {}).get("effort") != "none"
    for i, item in enumerate(items):
        prefix = "msg" if item["type"] == "message" else "fc"
        cut = reply.stop in CUTS and item is items[-1]
        item["id"] = f"{prefix}_{turn}_{'r' * reasons}{i}"
        item["status"] = "incomplete" if cut else "completed"
    reasoning = {"type": "reasoning", "id": f"rs_{turn}", "summary": []}
    if "reasoning.encrypted_content" in (body.get("include") or []):
        reasoning["encrypted_content"] = nonce()
    return [reasoning, *items] if reasons else items


def _item_events(index: int, item: Json) -> list[tuple[str, Json]]:
    """Each event's name and fields, from the item's opening to its close."""
    at, opening, events = {"output_index": index, "item_id": item["id"]}, item, []
    if item["type"] == "function_call":
        opening = item | {"arguments": "", "status": "in_progress"}
        name, raw = "function_call_arguments", item["arguments"]
        events += [(f"{name}.delta", at | {"delta": piece}) for piece in pieces(raw)]
        events.append((f"{name}.done", at | {"arguments": raw, "name": item["name"]}))
    elif item["type"] == "message":
        opening = item | {"content": [], "status": "in_progress"}
        at, part = at | {"content_index": 0}, item["content"][0]
        name, key = part["type"], "refusal" if part["type"] == "refusal" else "text"
        events.append(("content_part.added", at | {"part": part | {key: ""}}))
        events += [(f"{name}.delta", at | {"delta": piece}) for piece in pieces(part[key])]
        events.append((f"{name}.done", at | {key: part[key]}))
        events.append(("content_part.done", at | {"part": part}))
    added = ("output_item.added", {"output_index": index, "item": opening})
    return [added, *events, ("output_item.done", {"output_index": index, "item": item})]


def _event(name: str, fields: Json, number: int) -> str:
    return sse(
        {"type": f"response.{name}", "sequence_number": number, **fields}, f"response.{name}"
    )


class OpenAIResponsesStandin(OpenAIChatStandin):
    default_model = "gpt-5.6"

    def _read(self, request: Request) -> None:
        if request.path != PATH:
            super()._read(request)
            return
        body, items = request.body, _items(request.body)
        texts = [(item.get("role"), _item_text(item)) for item in items]
        request.system = "\n".join(t for role, t in texts if role in ("system", "developer"))
        request.user_texts = [text for role, text in texts if role == "user"]
        request.text = "\n".join(text for _, text in texts if text)
        request.tokens = estimate(_units(body))
        request.cached_tokens = self._cached(_units(body))
        choice, output = body.get("tool_choice"), (body.get("text") or {}).get("format") or {}
        if isinstance(choice, dict):
            for part in (choice, *choice.get("tools", [])):
                nested = part.keys() & {"function", "allowed_tools"}
                require(not nested, f"Unknown parameter in 'tool_choice': {sorted(nested)}.")
        else:
            known = choice in (None, "none", "auto", "required")
            require(known, f"Invalid value for 'tool_choice': {choice!r}.", param="tool_choice")
        read_options(request, body.get("tools") or [], choice, output)
        for name in CHAT_ONLY:
            unknown = f"Unknown parameter: '{name}'."
            require(name not in body, unknown, param=name, code="unknown_parameter")
        gone = "Previous response not found."
        require(not body.get("previous_response_id"), gone, code="previous_response_not_found")
        _check_items(items, stored=body.get("store") is not False)

    def _overflow(self, request: Request) -> ApiError:
        if request.path != PATH:
            return super()._overflow(request)
        return ApiError(
            "Your input exceeds the context window of this model. Please adjust your input and "
            "try again.",
            param="input",
            code="context_length_exceeded",
        )

    def _response(self, request: Request, status: str) -> Json:
        return {
            "id": f"resp_{nonce()}",
            "object": "response",
            "created_at": 1,
            "model": request.body["model"],
            "status": status,
            "error": None,
            "incomplete_details": None,
            "output": [],
            "parallel_tool_calls": True,
            "tool_choice": request.body.get("tool_choice", "auto"),
            "tools": request.body.get("tools", []),
            "text": request.body.get("text") or {"format": {"type": "text"}},
        }

    def _whole(self, request: Request, reply: Reply) -> Json:
        if request.path != PATH:
            return super()._whole(request, reply)
        self._cache.update(key for key, _ in prefixes(_units(request.body)))
        cut = CUTS.get(reply.stop)
        return self._response(request, "incomplete" if cut else "completed") | {
            "incomplete_details": {"reason": cut} if cut else None,
            "output": _output(request.body, reply),
            "usage": {
                "input_tokens": request.tokens,
                "input_tokens_details": {"cached_tokens": request.cached_tokens},
                "output_tokens": reply.tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": request.tokens + reply.tokens,
            },
        }

    def _events(self, request: Request, reply: Reply) -> list[str]:
        if request.path != PATH:
            return super()._events(request, reply)
        whole = self._whole(request, reply)
        begun = self._response(request, "in_progress") | {"id": whole["id"]}
        events = [("created", {"response": begun})]
        for index, item in enumerate(whole["output"]):
            events += _item_events(index, item)
        if reply.stop != "dropped":
            events.append((whole["status"], {"response": whole}))
        while events[-1][0].endswith(".done"):  # a dropped stream never closes its last item
            events.pop()
        return [_event(name, fields, number) for number, (name, fields) in enumerate(events)]

    def _stream_error(self, request: Request, error: ApiError) -> str:
        if request.path != PATH:
            return super()._stream_error(request, error)
        failed = self._response(request, "failed")
        failed["error"] = {"code": "server_error", "message": str(error)}
        return _event("failed", {"response": failed}, 99)
