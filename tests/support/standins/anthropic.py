"""A strict stand-in for Anthropic's Messages API."""

import re
from itertools import groupby
from typing import ClassVar

from tests.support.standins.base import (
    KEY,
    TOOL_NAME,
    ApiError,
    Json,
    Reply,
    Request,
    Standin,
    as_object,
    as_text,
    digest,
    estimate,
    nonce,
    pieces,
    prefixes,
    require,
    sse,
    subschemas,
    text_of,
)

# These models think unasked, bind thinking to the conversation and refuse a forced call.
BOUND = re.compile(r"claude-((opus|sonnet)-5-[56]|fable-5-[12])")
BINDING_BETA = "thinking-binding-controls-2026-08-01"
BAD_SIGNATURE = "Invalid `signature` in `thinking` block."
THOUGHT = "Let me work out the next step."
LOOKBACK = 20  # blocks searched for a cache entry, from each mark backwards
STOPS = {"length": "max_tokens", "dropped": "max_tokens"}
STOPS |= {"refusal": "refusal", "content_filter": "refusal"}
BLOCKS = {
    "user": {"text", "image", "document", "search_result", "tool_result"},
    "assistant": {"text", "thinking", "tool_use"},
    "system": {"text"},
}


def _blocks(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content or []


def _plain(block: Json) -> Json:
    """A block without what may differ between two spellings of the same prompt."""
    plain = {key: value for key, value in block.items() if key != "cache_control"}
    if block.get("type") == "tool_result":
        plain["content"] = [_plain(inner) for inner in _blocks(block.get("content"))]
    return plain


def _prompt(body: Json) -> list[tuple[str, Json]]:
    """Every block with its role, in the order in which the model reads them."""
    found = [("tools", tool) for tool in body.get("tools", [])]
    found += [("system", block) for block in _blocks(body.get("system"))]
    return found + [(m["role"], b) for m in body["messages"] for b in _blocks(m["content"])]


def _block_text(block: Json) -> str:
    if block["type"] == "tool_use":
        return f"{block['name']} {as_text(block['input'])}"
    return text_of(block.get("content")) if block["type"] == "tool_result" else text_of([block])


def _sign(own: str, previous: str, context: str, thought: str) -> str:
    """Signatures verify themselves, so they stay valid after the server restarts."""
    return ".".join((own, previous, context, digest([own, previous, context, thought])))


def _replay_thinking(body: Json) -> tuple[str, str]:
    """Check the replayed thinking; return the last valid block's id and the prompt's key."""
    binding = (body.get("thinking") or {}).get("block_binding") or {}
    lenient = binding.get("prefix_mismatch_behavior") == "drop_block"
    prompt = _prompt(body)
    keys = prefixes((role, _plain(b)) for role, b in prompt if b.get("type") != "thinking")
    last, seen = "", 0
    for _, block in prompt:
        if block.get("type") != "thinking":
            seen += 1
            continue
        signature = block.get("signature", "")
        own, previous, context = [*signature.split("."), "", ""][:3]
        require(signature == _sign(own, previous, context, block["thinking"]), BAD_SIGNATURE)
        # The first block kept may have lost its predecessors; no later one may.
        fits = context == keys[seen - 1][0] and last in ("", previous)
        if fits or not BOUND.match(body["model"]):
            last = own
        else:
            require(lenient, f"{BAD_SIGNATURE} The block is bound to a different conversation.")
    return last, keys[-1][0]


def _check_blocks(messages: list[Json]) -> None:
    ids: set[str] = set()
    for i, message in enumerate(messages):
        blocks = _blocks(message["content"])
        require(blocks, f"messages.{i}: all messages must have non-empty content")
        for j, block in enumerate(blocks):
            where, kind = f"messages.{i}.content.{j}", block["type"]
            known = kind in BLOCKS[message["role"]]
            require(known, f"{where}: Input tag '{kind}' does not match any of the expected tags")
            if kind == "text":
                require(block["text"].strip(), f"{where}: text content blocks must be non-empty")
            if kind == "tool_use":
                legal = re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"])
                require(legal, f"{where}.tool_use.id: String should match '^[a-zA-Z0-9_-]+$'")
                require(block["id"] not in ids, f"{where}: `tool_use` ids must be unique")
                require(isinstance(block["input"], dict), f"{where}.input: should be a dictionary")
                ids.add(block["id"])
            if kind == "tool_result" and block.get("is_error"):
                require(block.get("content"), f"{where}: content cannot be empty if `is_error`")


def _check_turns(body: Json) -> None:
    spoken = [message for message in body["messages"] if message["role"] != "system"]
    ends_well = spoken and spoken[-1]["role"] == "user"
    require(ends_well, "The conversation must end with a user message.")
    asked: list[str] = []
    opening: list[Json] = []  # the first assistant turn of the tool loop under way
    for role, group in groupby(spoken, key=lambda message: message["role"]):
        blocks = [block for message in group for block in _blocks(message["content"])]
        for block in blocks:
            if block["type"] != "tool_result":
                lost = "`tool_use` ids were found without `tool_result` blocks immediately after"
                require(not asked, f"{lost}: {', '.join(asked)}.")
                continue
            call = block["tool_use_id"]
            require(call in asked, f"unexpected `tool_use_id` in `tool_result` blocks: {call}.")
            asked.remove(call)
        require(not asked, f"`tool_use` ids were found without `tool_result` blocks: {asked}.")
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if role == "assistant":
            opening = opening or blocks
        elif blocks[0]["type"] != "tool_result":
            opening = []
    if opening and (body.get("thinking") or {}).get("type") == "enabled":
        must = "a final `assistant` message must start with a thinking block"
        require(opening[0]["type"] == "thinking", f"When `thinking` is enabled, {must}.")


def _check_tools(request: Request) -> None:
    tools = request.body.get("tools", [])
    require(len(tools) == len(request.tools), "tools: Tool names must be unique.")
    for i, tool in enumerate(tools):
        where, schema = f"tools.{i}.custom", tool["input_schema"]
        legal = TOOL_NAME.fullmatch(tool["name"])
        require(legal, f"{where}.name: String should match pattern '^{TOOL_NAME.pattern}$'")
        union = "does not support oneOf, allOf, or anyOf at the top level"
        require(not schema.keys() & {"oneOf", "allOf", "anyOf"}, f"{where}.input_schema {union}")
        require(schema.get("type") == "object", f"{where}.input_schema.type: should be 'object'")
        pattern = "[a-zA-Z0-9_.-]{1,64}"
        legal = all(re.fullmatch(pattern, key) for key in schema.get("properties", {}))
        require(legal, f"{where}.input_schema: Property keys should match pattern '^{pattern}$'")
        if tool.get("strict"):
            _check_closed(schema, where)
    if request.forced:
        require(tools, "tool_choice may only be specified while providing tools")
        unsupported = 'tool_choice: type "tool" and "any" are not supported for this model.'
        require(not BOUND.match(request.body["model"]), unsupported)
        manual = (request.body.get("thinking") or {}).get("type") == "enabled"
        require(not manual, "Thinking may not be enabled when tool_choice forces tool use.")
    for name in request.allowed or []:
        require(name in request.tools, f"Tool '{name}' not found in provided tools")


def _check_closed(schema: Json | None, where: str) -> None:
    for part in subschemas(schema):
        closed = part.get("type") != "object" or part.get("additionalProperties") is False
        rule = "For 'object' type, 'additionalProperties' must be explicitly set to false"
        require(closed, f"{where}: {rule}")


def _cache_plan(body: Json) -> tuple[list[tuple[str, int]], list[int]]:
    """The prompt's prefixes, and which of them are marked for caching."""
    prompt = _prompt(body)
    marks = {i for i, (_, block) in enumerate(prompt) if block.get("cache_control")}
    marks |= {len(prompt) - 1} if body.get("cache_control") else set()
    # A change of tool choice spares the cached tools and system prompt, but not the messages.
    first = len(body.get("tools", [])) + len(_blocks(body.get("system")))
    choice = digest(body.get("tool_choice") or {"type": "auto"})
    found = prefixes(_plain(block) for _, block in prompt)
    keyed = [(key + choice * (i >= first), size) for i, (key, size) in enumerate(found)]
    return keyed, sorted(marks)


class AnthropicStandin(Standin):
    provider = "anthropic"
    default_model = "claude-sonnet-5-5"
    faults: ClassVar = {
        "rate_limit": (
            429,
            "This request would exceed your organization's rate limit of 50 requests per minute.",
            {"type": "rate_limit_error"},
        ),
        "overloaded": (529, "Overloaded", {"type": "overloaded_error"}),
        "mid_stream": (529, "Overloaded", {"type": "overloaded_error"}),
        "no_credit": (400, "Your credit balance is too low to access the Anthropic API.", {}),
        "bad_key": (401, "invalid x-api-key", {"type": "authentication_error"}),
    }

    @property
    def env(self) -> dict[str, str]:
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY}

    def _read(self, request: Request) -> None:
        require(request.path == "/v1/messages", "Not found", 404, type="not_found_error")
        body = request.body
        prompt, choice = _prompt(body), body.get("tool_choice") or {}
        request.system = text_of([block for role, block in prompt if role == "system"])
        request.tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])}
        request.forced = choice.get("type") in ("any", "tool")
        request.allowed = {"tool": [choice.get("name")], "none": []}.get(choice.get("type"))
        request.json_schema = ((body.get("output_config") or {}).get("format") or {}).get("schema")
        request.user_texts = [b["text"] for role, b in prompt if role == "user" and "text" in b]
        texts = (_block_text(block) for role, block in prompt if role != "tools")
        request.text = "\n".join(filter(None, texts))
        request.tokens = estimate(_plain(block) for _, block in prompt)

        require(body.get("max_tokens"), "max_tokens: Field required")
        filled = all(block["text"].strip() for block in _blocks(body.get("system")))
        require(filled, "system: text content blocks must be non-empty")
        if "block_binding" in (body.get("thinking") or {}):
            beta = BINDING_BETA in request.headers.get("anthropic-beta", "")
            require(beta, "thinking.block_binding: Extra inputs are not permitted")
        _check_blocks(body["messages"])
        _check_turns(body)
        _check_tools(request)
        _check_closed(request.json_schema, "output_config.format.schema")
        request.carries_thinking = bool(_replay_thinking(body)[0])
        found, marks = _cache_plan(body)
        require(len(marks) <= 4, "A maximum of 4 blocks with cache_control may be provided.")
        near = [entry for i in marks for entry in found[max(0, i + 1 - LOOKBACK) : i + 1]]
        request.cached_tokens = max((size for key, size in near if key in self._cache), default=0)

    def _overflow(self, request: Request) -> ApiError:
        return ApiError(f"prompt is too long: {request.tokens} tokens > {self.window} maximum")

    def _error_body(self, error: ApiError) -> Json:
        detail = {"type": "invalid_request_error", "message": str(error), **error.details}
        return {"type": "error", "error": detail}

    def _whole(self, request: Request, reply: Reply) -> Json:
        body, content = request.body, []
        asked = (body.get("thinking") or {}).get("type") in ("enabled", "adaptive")
        if asked or BOUND.match(body["model"]):
            signature = _sign(nonce(), *_replay_thinking(body), THOUGHT)
            content.append({"type": "thinking", "thinking": THOUGHT, "signature": signature})
        if reply.text:
            content.append({"type": "text", "text": reply.text})
        for name, raw in reply.raw_calls:  # only a stream can carry broken arguments
            call = {"id": f"toolu_{nonce()}", "name": name, "input": as_object(raw) or {}}
            content.append({"type": "tool_use", **call})
        found, marks = _cache_plan(body)
        self._cache.update(found[i][0] for i in marks)
        marked = found[marks[-1]][1] if marks else 0
        return {
            "id": f"msg_{nonce()}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": STOPS.get(reply.stop, "tool_use" if reply.calls else "end_turn"),
            "stop_sequence": None,
            "usage": {
                "input_tokens": request.tokens - marked,
                "cache_read_input_tokens": request.cached_tokens,
                "cache_creation_input_tokens": marked - request.cached_tokens,
                "output_tokens": reply.tokens,
            },
        }

    def _events(self, request: Request, reply: Reply) -> list[str]:
        whole, arguments = self._whole(request, reply), (raw for _, raw in reply.raw_calls)
        start = whole | {"content": [], "stop_reason": None}
        start["usage"] = whole["usage"] | {"output_tokens": 1}
        events: list[Json] = [{"type": "message_start", "message": start}]
        for index, block in enumerate(whole["content"]):
            if block["type"] == "tool_use":
                empty: Json = {"input": {}}
                parts = ["", *pieces(next(arguments))]
                deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
            else:
                empty = {key: "" for key in block if key != "type"}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
                if block["type"] == "text":
                    deltas = [{"type": "text_delta", "text": p} for p in pieces(block["text"])]
            at = {"index": index}
            events.append({"type": "content_block_start", **at, "content_block": block | empty})
            events += [{"type": "content_block_delta", **at, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", **at})
        if reply.stop != "dropped":
            stop = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
            events.append({"type": "message_delta", "delta": stop, "usage": whole["usage"]})
            events.append({"type": "message_stop"})
        elif whole["content"]:
            events.pop()  # the last block is never closed
        return [sse(event, event["type"]) for event in events]

    def _stream_error(self, request: Request, error: ApiError) -> str:
        return sse(self._error_body(error), "error")
