"""Compression and content hashes for stored bytes."""

import hashlib
import threading
from functools import lru_cache

import zstandard

from memory_bandit.errors import StorageError

LEVEL = 1

_per_thread = threading.local()  # a compressor must not be shared, and is slow to make


def content_id(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


def compress(data: bytes, base: bytes | None = None) -> bytes:
    """With a `base`, whatever the data shares with it takes almost no room."""
    if getattr(_per_thread, "compressors", None) is None:
        _per_thread.compressors = lru_cache(maxsize=2)(_compressor)
    compressor: zstandard.ZstdCompressor = _per_thread.compressors(base)
    return compressor.compress(data)


def decompress(data: bytes, base: bytes | None = None) -> bytes:
    try:
        return zstandard.ZstdDecompressor(dict_data=_dictionary(base)).decompress(data)
    except (zstandard.ZstdError, MemoryError, TypeError) as error:
        raise StorageError(
            f"The database is damaged: a stored value is unreadable ({error})."
        ) from error


def _compressor(base: bytes | None) -> zstandard.ZstdCompressor:
    return zstandard.ZstdCompressor(LEVEL, dict_data=_dictionary(base), write_checksum=True)


def _dictionary(base: bytes | None) -> zstandard.ZstdCompressionDict | None:
    if base is None:
        return None
    return zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
