"""The language of word search. Every string is a query: what is unbalanced is read leniently."""

import re
import unicodedata
from collections import deque
from dataclasses import dataclass
from typing import Literal

from memory_bandit.memory.search.tokens import tokens

MAX_QUERY = 2000  # characters; the rest is not read
MAX_NESTING = 30


@dataclass(frozen=True)
class Phrase:
    text: str


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class Group:
    operator: Literal["AND", "OR"]
    parts: tuple["Query", ...]


Query = Phrase | Not | Group

_COORDINATE = r"\(\s*-?\d+\s*(?:,\s*-?\d+\s*)+\)"
_LEXEME = re.compile(
    rf"""["“”](?P<quoted>[^"“”]*)["“”]? | [「『](?P<bracketed>[^」』]*)[」』]?
    | (?P<coordinate>{_COORDINATE}) | (?P<mark>[()|]|&&|(?<!\S)-(?=[^\s\d-]))
    | (?P<bare>(?:(?<=\d),(?=\d)|[^\s()|"“”「『,、])+)""",
    re.VERBOSE,
)
_GLUED_OPERATOR = re.compile(r"(?<=[^\x00-\u2fff])(?:OR|AND)(?=[^\x00-\u2fff])")  # 熊OR剣
_OPERATORS = {
    "AND": "AND",
    "&&": "AND",
    "&": "AND",
    "OR": "OR",
    "|": "OR",
    "NOT": "NOT",
    "-": "NOT",
}
_SENTENCE_MARKS = ".。?!;:*'`"


def parse(text: str) -> Query | None:
    """Parse a query, or return None for an empty one. NOT binds tightest, then AND, then OR."""
    text = _GLUED_OPERATOR.sub(r" \g<0> ", unicodedata.normalize("NFKC", text[:MAX_QUERY]))
    return _alternatives(deque(_lexemes(text)), depth=0)


def wanted(query: Query, negated: bool = False) -> list[str]:
    """Return the phrases that a match should hold, rather than lack."""
    match query:
        case Phrase(text):
            return [] if negated else [text]
        case Not(part):
            return wanted(part, not negated)
        case Group(_, parts):
            return [text for part in parts for text in wanted(part, negated)]


def _lexemes(text: str) -> list[Phrase | str]:
    found = [_lexeme(str(m.lastgroup), m[str(m.lastgroup)]) for m in _LEXEME.finditer(text)]
    kept = [item for item in found if isinstance(item, str) or tokens(item.text)]
    # A lower-case "or" or "and" is an operator between two operands, and otherwise a word.
    for place, item in enumerate(kept):
        if item in ("or", "and"):
            between = 0 < place < len(kept) - 1
            kept[place] = str(item).upper() if between else Phrase(str(item))
    return kept


def _lexeme(kind: str, text: str) -> Phrase | str:
    if kind not in ("mark", "bare"):
        return Phrase(text)
    if text == "-" and kind == "bare":
        return Phrase("")  # a dash between words asks for nothing
    if kind == "mark" or text in (*_OPERATORS, "or", "and"):
        return _OPERATORS.get(text, text)
    return Phrase(text.strip(_SENTENCE_MARKS) or text)


def _alternatives(lexemes: deque[Phrase | str], depth: int) -> Query | None:
    """Read up to the parenthesis that closes this depth."""
    alternatives: list[list[Query]] = [[]]
    negated = False
    while lexemes:
        item = lexemes.popleft()
        if item == ")" and depth:
            break
        if item == "OR":
            alternatives.append([])
            negated = False
        elif item == "NOT":
            negated = not negated
        elif operand := _operand(item, lexemes, depth):
            alternatives[-1].append(Not(operand) if negated else operand)
            negated = False
    joined = (_group("AND", parts) for parts in alternatives)
    return _group("OR", [part for part in joined if part])


def _operand(item: Phrase | str, lexemes: deque[Phrase | str], depth: int) -> Query | None:
    if item == "(" and depth < MAX_NESTING:
        return _alternatives(lexemes, depth + 1)
    return item if isinstance(item, Phrase) else None


def _group(operator: Literal["AND", "OR"], parts: list[Query]) -> Query | None:
    return Group(operator, tuple(parts)) if len(parts) > 1 else next(iter(parts), None)
