"""Turns an MCP server's result into a tool's."""

import json
from typing import Any

from mcp.types import (
    AudioContent,
    BlobResourceContents,
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ImageContent,
    ResourceLink,
    TextContent,
)

from memory_bandit.history.media import block_text, has_media
from memory_bandit.state import Json
from memory_bandit.tools.tool import ToolResult


def as_tool_result(result: CallToolResult) -> ToolResult:
    blocks = [*map(_block, result.content)]
    texts = [*map(block_text, blocks)]
    if (structured := result.structured_content) is not None and not _is_said(structured, texts):
        texts.append(json.dumps(structured, ensure_ascii=False, separators=(",", ":")))
        blocks.append(_text(texts[-1]))
    content: Any = blocks if has_media(blocks) else "\n".join(filter(None, texts))
    return ToolResult(content, ok=not result.is_error)


def _block(content: ContentBlock) -> Json:
    """What no model is shown is named. A link is never fetched, by us or by a provider."""
    match content:
        case TextContent(text=text):
            return _text(text)
        case ImageContent(data=data, mime_type=mime_type):
            return {"type": "image", "base64": data, "mime_type": mime_type}
        case AudioContent(mime_type=mime_type):
            return _text(f"[audio {mime_type}]")
        case ResourceLink():
            return _text(" ".join(filter(None, [content.name, content.uri, content.description])))
        case EmbeddedResource(resource=BlobResourceContents(blob=data, mime_type=known)):
            kind = "image" if (known or "").startswith("image/") else "file"
            return {"type": kind, "base64": data, "mime_type": known}
    return _text(getattr(content.resource, "text", ""))


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _is_said(structured: Any, texts: list[str]) -> bool:
    """Most servers repeat their structured content as text, and then it is shown once."""
    parsed = [*map(_parsed, texts)]
    is_wrapped = isinstance(structured, dict) and list(structured) == ["result"]
    plain = structured["result"] if is_wrapped else structured
    return structured in parsed or plain in (*texts, *parsed, texts, parsed)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
