"""Cuts English, Japanese and mixed text into what the index holds."""

import re
import sqlite3
import string
import threading
import unicodedata
from collections import Counter
from collections.abc import Container
from functools import cache, lru_cache
from itertools import chain
from operator import add

from memory_bandit.memory.note import Note

# Scripts written without spaces: Thai and Lao, Khmer, kana, Han and Hangul.
UNSPACED = (
    "\u0e00-\u0eff\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
# The vowel signs of Indic and other scripts are marks, which `\w` leaves out.
_MARKS = "".join(
    mark
    for mark in map(chr, chain(range(0x300, 0xE00), range(0xF00, 0x1780), range(0x1800, 0x1E00)))
    if unicodedata.category(mark)[0] == "M"
)
LETTER = rf"(?:[^\W_{UNSPACED}]|[{_MARKS}])"
_BLANK = r"\s\x00-\x1f\x7f\u200b-\u200f\ud800-\udfff\ufe00-\ufe0f\ufeff"
_TOKEN = re.compile(rf"{LETTER}{{1,64}}|[^{_BLANK}]")
_JOINER = re.compile(rf"(?<={LETTER})[-_](?=[^\W\d_])")
_WORD = re.compile(rf"{LETTER}{{1,64}}")
_RUN = re.compile(rf"[{UNSPACED}]+")
_SIGN = re.compile(
    r"\( *-?\d+ *, *-?\d+ *\)"  # a coordinate
    r"|(?<![a-z])[a-z] ?= ?\d+"  # y=2
    r"|[\u2190-\u2bff\U0001f300-\U0001faff]"  # arrows, shapes and emoji
    r"|(?<![\w)\"'」』?!.])\?(?!\w)"  # a question mark that is a symbol and ends no question
)
# Counted whole as well as in parts: 3.11, 2026-03-04, inv-204, user_id, a@b.org, c++, c#.
_IDENTIFIER = re.compile(
    r"(?<![a-z\d])[a-z\d]{1,64}+(?:(?:[._:/@]|-(?=\d)|(?<=\d)-)[a-z\d]{1,64}+){1,12}"
    r"|(?<![a-z\d])[a-z]{1,20}+[+#]{1,2}(?![a-z+#])"
)
_SENTENCE_MARKS = "．！。 "
_KANA = re.compile("[\u3041-\u30ff]")
# Latin accents, and the vowel points that Hebrew and Arabic are mostly written without.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
_CURLY_QUOTE = re.compile("[‘’“”]")

_LONGEST_BARE_QUESTION = 100
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing during each for from had has have having he her here hers him
    his how i if in into is it its just ll m me more most my no nor not of on or other our out over
    re s she should so some such t than that the their them then there these they this those
    through to too up ve very was we were what when where which while who whom whose why will with
    would you your""".split()  # noqa: SIM905
)

# FTS5 splits on ASCII punctuation. Folded text has no full-width forms, so they can stand in.
_WIDE = {mark: chr(ord(mark) + 0xFEE0) for mark in string.punctuation}
_WIDEN = str.maketrans(_WIDE | {" ": ""})


def fold(text: str) -> str:
    """Return the text without its differences of case and width."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _CURLY_QUOTE.sub(lambda quote: "'" if quote[0] in "‘’" else '"', folded)


def tokens(text: str) -> list[str]:
    """Split a text into stemmed words and single other characters. A phrase is a run of these."""
    return list(map(_indexed, _TOKEN.findall(_JOINER.sub(" ", fold(text)))))


def wording_of(tokenized: list[str]) -> str:
    """Return what two copies of a text share, whatever their case, spacing and full stop."""
    return " ".join(tokenized).rstrip(_SENTENCE_MARKS)


def terms(text: str, left_out: Container[str] = ()) -> Counter[str]:
    """Return what ranking counts: stems, signs, identifiers, and one or two unspaced characters."""
    folded = fold(text)
    found = Counter(_indexed(word) for word in _WORD.findall(folded) if word not in left_out)
    wholes = [*_SIGN.findall(folded), *_IDENTIFIER.findall(folded)]
    found.update(whole.translate(_WIDEN) for whole in wholes)
    for run in _RUN.findall(folded):
        found.update([*run, *map(add, run, run[1:])])
    return found


def telling_terms(text: str) -> list[str]:
    """Return the terms of a query, less stop words and lone kana unless there is nothing else."""
    telling = [term for term in terms(text, STOP_WORDS) if not _KANA.fullmatch(term)]
    return telling or list(terms(text))


def only_asks(note: Note) -> bool:
    """Return whether a kept message is a short question, such as "What is my dog called?"."""
    short = note.kind == "chat" and len(note.text) <= _LONGEST_BARE_QUESTION
    asks = short and note.text.rstrip().endswith(("?", "？"))
    return asks and len(terms(note.text, STOP_WORDS)) <= 2


@lru_cache(maxsize=200_000)
def _indexed(token: str) -> str:
    if len(token) > 1 and not token.isascii():
        token = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", token)))
    if len(token) > 2 and token.isascii() and token.isalpha():
        return _stem(token)
    return _WIDE.get(token, token)


_STEMMER_LOCK = threading.Lock()


def _stem(word: str) -> str:
    """Stem a word with SQLite's Porter stemmer, which can only be reached by indexing it."""
    with _STEMMER_LOCK:
        stemmer = _stemmer()
        try:
            stemmer.execute("INSERT INTO word VALUES (?)", (word,))
            return str(stemmer.execute("SELECT term FROM stem").fetchone()[0])
        finally:
            stemmer.rollback()


@cache
def _stemmer() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.executescript("""
        CREATE VIRTUAL TABLE word USING fts5(text, tokenize='porter ascii', content='');
        CREATE VIRTUAL TABLE stem USING fts5vocab(word, row);
    """)
    return connection
