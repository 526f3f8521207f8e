"""Makes values from models, tools and users safe to store, and to send to a provider."""

import re
from collections.abc import Mapping
from typing import Any
from zlib import crc32

from pydantic_core import to_jsonable_python

MAX_DEPTH = 64
ERASED = "[erased]"  # is stored in the place of erased text


def storable(value: Any, depth: int = 0) -> Any:
    """Return a deep copy that comes back from a checkpoint exactly as it went in."""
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
        return {_key(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1) for item in value]
    if hasattr(value, "tolist"):  # numpy
        return storable(value.tolist(), depth)
    return storable(to_jsonable_python(value, bytes_mode="base64"), depth)


def _key(key: object) -> Any:
    return storable(key if isinstance(key, str | int) else str(key))


def legal_name(name: str) -> str:
    """Return a name that every provider takes: up to 64 ASCII letters, digits, `_` and `-`."""
    if re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        return name
    stem = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:55]
    return f"{stem}_{crc32(name.encode(errors='replace')):08x}"
