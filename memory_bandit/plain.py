"""Makes values from models, tools and users safe to store."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

MAX_DEPTH = 64
_SECRET_NAME = re.compile("(API_?KEY|_TOKEN|_SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_SECRET = 12  # shorter values are placeholders, and may be ordinary words


def plain(value: Any, depth: int = 0) -> Any:
    """A deep copy that comes back from a checkpoint exactly as it went in."""
    if depth > MAX_DEPTH:
        raise ValueError(f"a value is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, str):
        # Lone surrogates, as in a badly decoded file name, can be neither stored nor sent.
        return value.encode("utf-8", "replace").decode()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else str(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Mapping):
        return {_key(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if hasattr(value, "tolist"):  # numpy
        return plain(value.tolist(), depth)
    return plain(to_jsonable_python(value, bytes_mode="base64"), depth)


def _key(key: object) -> Any:
    return plain(key if isinstance(key, str | int) else str(key))


def redact(text: str) -> str:
    """The text without the keys and passwords that the environment holds."""
    for name in os.environ:
        if _SECRET_NAME.search(name) and len(secret := os.environ[name]) >= _SHORTEST_SECRET:
            for spelling in (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1]):
                text = text.replace(spelling, f"[{name}]")
    return text
