"""Keeps the sentences with which the harness asks for an answer out of that answer."""

import re
from collections.abc import Sequence

_SENTENCE_END = r"(?:(?<=[.!?]) |(?<=[。！？]))"
_BEFORE_A_SENTENCE = re.compile(f"^|{_SENTENCE_END}", re.M)


def sentences_of(instruction: str, quoted: str) -> list[str]:
    """Split an instruction. A line that quotes the user is ours only as a whole."""
    parts = (
        [line] if quoted and quoted in line else _BEFORE_A_SENTENCE.split(line)
        for line in instruction.splitlines()
    )
    return [sentence.strip() for line in parts for sentence in line if sentence.strip()]


def without_echoes(text: str, ours: Sequence[str]) -> str:
    if not (copied := "|".join(re.escape(sentence) for sentence in ours if sentence in text)):
        return text
    opening_a_line, after_a_sentence = rf"^(?:(?:{copied})\s*)+", rf"{_SENTENCE_END}(?:{copied})"
    return re.sub(f"{opening_a_line}|{after_a_sentence}", "", text, flags=re.M).strip()


def before_any_echo(so_far: str, ours: Sequence[str]) -> str:
    """Cut from an unfinished answer an ending that may yet become one of our sentences."""
    text = without_echoes(so_far, ours)
    near_the_end = max(len(text) - max(map(len, ours), default=0) - 1, 0)
    for gap in _BEFORE_A_SENTENCE.finditer(text, near_the_end):
        if any(sentence.startswith(text[gap.end() :]) for sentence in ours):
            return text[: gap.start()].rstrip()
    return text
