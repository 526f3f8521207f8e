"""Compression and content hashes for stored bytes."""

import hashlib
import threading

import zstandard

from memory_bandit.errors import StorageError

LEVEL = 1


def content_id(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


class Compressor:
    """Whatever the data shares with `base` takes almost no room. Slow to make, quick to reuse."""

    def __init__(self, base: bytes | None = None) -> None:
        self._zstd = zstandard.ZstdCompressor(
            LEVEL, dict_data=_dictionary(base), write_checksum=True
        )
        self._turn = threading.Lock()

    def compress(self, data: bytes) -> bytes:
        with self._turn:
            return self._zstd.compress(data)


def decompress(data: bytes, base: bytes | None = None) -> bytes:
    try:
        return zstandard.ZstdDecompressor(dict_data=_dictionary(base)).decompress(data)
    except (zstandard.ZstdError, MemoryError, TypeError) as error:
        raise StorageError(
            f"The database is damaged: a stored value is unreadable ({error})."
        ) from error


def _dictionary(base: bytes | None) -> zstandard.ZstdCompressionDict | None:
    if base is None:
        return None
    return zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


compress = Compressor().compress
