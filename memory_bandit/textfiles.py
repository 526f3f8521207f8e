"""Reads text files as people save them."""

import codecs
from pathlib import Path

from memory_bandit.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text with `\\n` line ends, from UTF-8, UTF-16, Shift_JIS or Windows-1252."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: too large; the limit is {max_bytes:,} bytes")
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{path}: not a text file in a known encoding; save it as UTF-8")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    if b"\0" in data and not _is_utf8_with_stray_nuls(data):
        return ["utf-16-le" if data[1::2].count(0) >= data[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp932" if _looks_japanese(data) else "cp1252"]


def _is_utf8_with_stray_nuls(data: bytes) -> bool:
    return data.count(0) * 10 < len(data) and data.decode("utf-8", "ignore").encode() == data


def _looks_japanese(data: bytes) -> bool:
    """Western accents can decode as Shift_JIS too, but as lone kanji among Latin letters."""
    try:
        text = data.decode("cp932")
    except UnicodeDecodeError:
        return False
    wide = [len(character.encode("cp932", "replace")) == 2 for character in text]
    has_kana_or_symbol = any("\u2500" <= character <= "\u30ff" for character in text)
    return has_kana_or_symbol or any(map(bool.__and__, wide, wide[1:]))
