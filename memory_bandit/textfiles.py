"""Reads text files as people save them. An encoding that is in doubt is refused, not guessed."""

import codecs
import re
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
_MULTIBYTE = ("cp932", "euc_jis_2004", "gb18030", "cp949", "big5hkscs")
_LEGACY = ("cp1252", "cp1250", "cp1251", "cp1253", *_MULTIBYTE)
_SURE, _LEAD = 0.1, 2  # the detector's confidence, and its ratio to that of another reading
_SAMPLE = 100_000  # bytes

_KANA_OR_SYMBOL = re.compile("[\u2500-\u30ff\uff01-\uff5e]")
_FOREIGN_RUN = re.compile(r"[^\x00-\x7f]+")
# A run of accents, a sign inside a word, a letter that Western languages hardly use, or UTF-8.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[a-zÀ-ÿ][¡-¬¯-³µ¶¸-¿×÷]+[a-zÀ-ÿ]|[ƒˆ˜†‡‰ŠŽžŸ]|^[À-ÿ]{2,}$|[ÂÃ][¡-¿]|â€"
)


def read_text(path: Path, max_bytes: int, encoding: str | None = None) -> str:
    """The file's text with `\\n` line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path}: too large; the limit is {max_bytes:,} bytes")
    try:
        text = data.decode(_marked(data) or encoding or _encoding_of(data))
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}; try cp932 or gbk.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}:{line}: the byte 0x{data[error.start]:02X} is no {error.encoding}, and no "
            "other encoding clearly fits. Save the file as UTF-8, or name its --encoding where "
            "the command takes one."
        ) from None
    if "\0" in text:
        raise InputError(f"{path}: not a text file in a known encoding; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _marked(data: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)


def _encoding_of(data: bytes) -> str:
    """UTF-8 when in doubt, since decoding then fails at the place that shows why."""
    as_utf8 = data.decode("utf-8", "ignore")
    is_utf8 = len(as_utf8.encode()) == len(data)
    if b"\0" in data and not (is_utf8 and data.count(0) * 10 < len(data)):
        return "utf-16-le" if data[1::2].count(0) >= data[::2].count(0) else "utf-16-be"
    stray, sound = len(data) - len(as_utf8.encode()), len(as_utf8.encode()) - len(as_utf8)
    if is_utf8 or sound >= 2 * stray:
        return "utf-8"
    lines = b"\n".join(line for line in data.splitlines() if not line.isascii())
    sample = lines[: lines.find(b"\n", _SAMPLE)] if b"\n" in lines[_SAMPLE:] else lines
    readings = {name: text for name in _LEGACY if (text := _decoded(sample, name))}
    if detected := _detected(sample, readings):
        return detected
    # Too little text for statistics. The two commonest encodings can be told by their shape.
    if "cp932" in readings and _looks_japanese(readings["cp932"]):
        return "cp932"
    return "cp1252" if not _NOT_WESTERN.search(readings.get("cp1252", "ƒ")) else "utf-8"


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _detected(sample: bytes, readings: dict[str, str]) -> str | None:
    import chardet

    if not readings:
        return None
    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        include_encodings=readings,
        no_match_encoding=next(iter(readings)),
    )
    best, *others = [(str(one["encoding"]), one["confidence"]) for one in found]
    text = readings.get(best[0])
    rival = max((score for name, score in others if readings.get(name) != text), default=0)
    return best[0] if text and best[1] > max(_SURE, _LEAD * rival) else None


def _looks_japanese(text: str) -> bool:
    """Accents and curly quotes can decode as Shift_JIS too, but as lone kanji inside words."""

    def is_word(run: re.Match[str]) -> bool:
        common = all(character.encode("cp932", "replace")[0] < 0xA0 for character in run[0])
        beside = text[max(run.start() - 1, 0) : run.start()] + text[run.end() : run.end() + 1]
        return common and (len(run[0]) > 1 or not re.search("[A-Za-z]", beside))

    return bool(_KANA_OR_SYMBOL.search(text)) or all(map(is_word, _FOREIGN_RUN.finditer(text)))
