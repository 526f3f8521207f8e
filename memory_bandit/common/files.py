"""Read text files in any usual encoding, and create files that only their owner can read."""

import codecs
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memory_bandit.errors import InputError

log = logging.getLogger(__name__)

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_UNICODE = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Given all that it knows, chardet takes short texts for Mac or mainframe code pages.
_WINDOWS = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874")
_DOS = ("cp437", "cp850", "cp852", "cp857", "cp866")
_EAST_ASIAN = ("cp932", "euc_jis_2004", "gb18030", "cp949", "big5hkscs")
_LEGACY = (*_WINDOWS, *_DOS, *_EAST_ASIAN, "koi8-r")

# Below this confidence, chardet misreads short files.
_SURE = 0.25
_CURE = "save the file as UTF-8, or name its `encoding` (such as cp1252) where one can be given"


def read_text(
    path: Path, max_bytes: int, encoding: str | None = None, *, legacy: Sequence[str] = _LEGACY
) -> str:
    """Return the file's text with `\\n` line ends.

    A byte-order mark wins over `encoding`. With neither, a file that is not Unicode is read in the
    one of `legacy` that clearly fits, and a warning names it. If none does, it is refused.
    """
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: too large; the limit is {max_bytes:,} bytes")
    named = None if data.startswith(_MARKS) else encoding
    taken = named or _encoding_of(data, legacy, path)
    try:
        text = data.decode(taken)
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}; try cp932 or gbk.") from None
    except UnicodeDecodeError as error:
        line, byte = error.object.count(b"\n", 0, error.start) + 1, error.object[error.start]
        raise InputError(f"{path}:{line}: the byte 0x{byte:02X} is no {taken}; {_CURE}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: not a text file, as it holds a NUL character")
    if not named and taken not in _UNICODE:
        log.warning(
            "%s is not UTF-8, and was read as %s. If that is wrong, %s.", path, taken, _CURE
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes, legacy: Sequence[str], path: Path) -> str:
    # chardet takes valid UTF-8 for binary if it starts like an image ("BMI").
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf-8-sig"
    import chardet

    # ASCII reads alike in every code page, and would only make chardet surer than it can be.
    telling = b" ".join(word for word in data.split() if not word.isascii())
    fit = chardet.detect(
        data if b"\0" in data or data.startswith(_MARKS) else telling,
        compat_names=False,
        include_encodings=(*_UNICODE, *legacy),
        no_match_encoding=legacy[0],
    )
    if not fit["encoding"] or (fit["confidence"] < _SURE and len(legacy) > 1):
        raise InputError(f"{path}: not a text file in UTF-8 or another clear encoding; {_CURE}")
    return fit["encoding"]


def private(path: str | Path, flags: int) -> int:
    """Open a file for its owner alone, as an `opener` for `open`.

    One that exists keeps its mode.
    """
    return os.open(path, flags, 0o600)


def make_private_folder(folder: Path) -> None:
    """Create the folder, and any that are missing above it."""
    for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
        missing.mkdir(0o700, exist_ok=True)


def make_private_file(path: Path) -> None:
    """Create an empty file unless there is one. SQLite gives its logs the same permissions."""
    if not path.exists():
        make_private_folder(path.parent)
        path.touch(0o600)
