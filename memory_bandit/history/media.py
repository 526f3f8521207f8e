"""Images and PDFs among LangChain's content blocks."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any, NamedTuple

from langchain_core.messages import HumanMessage

from memory_bandit.errors import InputError
from memory_bandit.state import Attachment, Json

MAX_BYTES = 20 * 2**20
MAX_IN_A_MESSAGE = 20
PDF = "application/pdf"

_MEDIA_BLOCKS = ("image", "image_url", "file", "document", "media", "audio", "video", "input_audio")
_SOURCES = ("base64", "url", "data", "image_url", "source", "file", "file_id", "input_audio")
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "image/heic": rb"....ftyphe[iv][cxms]",
    "image/heif": rb"....ftypm(?:if|sf)1(?!.{4,40}avif)",
    PDF: rb".{0,1024}%PDF-",
}
_DATA_URL = re.compile(r"data:([^;,]*);base64,(.*)", re.DOTALL)
_KINDS = "PNG, JPEG, GIF, WebP, HEIC or PDF"


class Media(NamedTuple):
    mime_type: str
    data: bytes = b""
    url: str | None = None  # instead of data: the provider fetches it, and we never do
    name: str | None = None


def has_media(content: Any) -> bool:
    """Return whether there is an image or a PDF. A plain record may also have a `type`."""
    return isinstance(content, list) and any(map(_is_media, content))


def _is_media(block: Any) -> bool:
    if not isinstance(block, dict) or block.get("type") not in _MEDIA_BLOCKS:
        return False
    return any(key in block for key in _SOURCES) and block.keys() <= _BLOCK_KEYS


_BLOCK_KEYS = {"type", "id", "index", "mime_type", "mimeType", "source_type", "filename", "extras"}
_BLOCK_KEYS |= {"metadata", "cache_control", "title", "detail", *_SOURCES}


def split_content(blocks: list[Any], strict: bool = True) -> tuple[str, list[Media]]:
    """Split a message's text from its images and PDFs. Other files are refused, or named."""
    texts, media = [], list[Media]()
    for block in blocks:
        try:
            if not _is_media(block):
                texts.append(block_text(block))
            elif len(media) == MAX_IN_A_MESSAGE:
                raise InputError(f"At most {MAX_IN_A_MESSAGE} files can be attached at once.")
            else:
                media.append(_media(block))
        except InputError:
            if strict:
                raise
            texts.append(block_text(block))
    return "\n".join(texts), media


def block_text(block: Any) -> str:
    """Return a block's text. Any other block is named, and not passed on as pages of base64."""
    if not isinstance(block, dict):
        return str(block)
    if "text" in block:
        return str(block["text"])
    parts = (block.get(key) for key in ("type", "mime_type", "url"))
    return f"[{' '.join(str(part)[:200] for part in parts if part)}]"


def _media(given: Json) -> Media:
    block: Any = HumanMessage([given]).content_blocks[0]
    block = block.get("value", block)
    name = block.get("filename") or (block.get("extras") or {}).get("filename")
    url, encoded = block.get("url"), block.get("base64") or block.get("data")
    if inline := isinstance(url, str) and _DATA_URL.fullmatch(url):
        encoded = inline[2]
    elif isinstance(url, str) and url.startswith(("https://", "http://")):
        is_image = block["type"] == "image"
        return Media(block.get("mime_type") or ("image/*" if is_image else PDF), url=url, name=name)
    if not isinstance(encoded, str):
        raise InputError(f"An attached {given['type']} needs base64 data, or an http(s) URL.")
    if len(encoded) > MAX_BYTES * 1.4:
        raise _too_large()
    try:
        data = b64decode(encoded)
    except ValueError:
        raise InputError(f"The data of an attached {given['type']} is not base64.") from None
    return media_of(data, name)


def media_of(data: bytes, name: str | None = None) -> Media:
    """Read a block's file. Its type comes from its bytes, since providers refuse a wrong one."""
    if len(data) > MAX_BYTES:
        raise _too_large()
    for mime_type, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return Media(mime_type, data, name=name and str(name)[:200])
    raise InputError(f"{name or 'An attached file'} is no {_KINDS}.")


def _too_large() -> InputError:
    return InputError(f"An attached file has at most {MAX_BYTES // 2**20} MB.")


def as_block(media: Media) -> Json:
    source = {"url": media.url} if media.url else {"base64": b64encode(media.data).decode()}
    typed = {} if media.mime_type == "image/*" else {"mime_type": media.mime_type}
    if media.mime_type != PDF:
        return {"type": "image", **source, **typed}
    return {"type": "file", **source, **typed, "extras": {"filename": media.name or "file.pdf"}}


def named(attachments: Iterable[Attachment]) -> str:
    return " ".join(f"[{one['name'] or one['mime_type']}]" for one in attachments)


def estimated_tokens(attachment: Attachment) -> int:
    """Estimate a file's tokens. Providers scale an image down, and read a PDF's page as one."""
    pages = 1 + attachment["size"] // 200_000 if attachment["mime_type"] == PDF else 1
    return 1200 * pages
