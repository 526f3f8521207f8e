"""Keeps the sentences with which the harness asks for an answer out of that answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory_bandit.models.chat import Answer
from memory_bandit.prompts import Wording

_SENTENCE_END = r"(?:(?<=[.!?]) |(?<=[。！？]))"
_BEFORE_A_SENTENCE = re.compile(f"^|{_SENTENCE_END}", re.M)


def cues_for(message: str, guidance: str, say: Wording) -> list[str]:
    """List the cues that a model might echo. Guidance is none, since it may dictate the answer."""
    asking = {"guidance": "", "names": [], "count": 1, "may_reply": True}
    lines = [
        *(say("harness.instruction", again=again, **asking) for again in (False, True)),
        guidance if guidance and say.owns(guidance) else "",
    ]
    return [
        *(say("harness.answer", guidance="", message=quoted) for quoted in (message, "")),
        *filter(None, map(str.strip, _BEFORE_A_SENTENCE.split("\n".join(lines)))),
    ]


def without_cues(text: str, cues: Sequence[str]) -> str:
    if not (copied := "|".join(re.escape(cue) for cue in cues if cue in text)):
        return text
    opening_a_line, after_a_sentence = rf"^(?:(?:{copied})\s*)+", rf"{_SENTENCE_END}(?:{copied})"
    return re.sub(f"{opening_a_line}|{after_a_sentence}", "", text, flags=re.M).strip()


def before_any_cue(so_far: str, cues: Sequence[str]) -> str:
    """Cut from an unfinished answer an ending that may yet become a cue."""
    text = without_cues(so_far, cues)
    near_the_end = max(len(text) - max(map(len, cues), default=0) - 1, 0)
    for gap in _BEFORE_A_SENTENCE.finditer(text, near_the_end):
        if any(cue.startswith(text[gap.end() :]) for cue in cues):
            return text[: gap.start()].rstrip()
    return text


def answer_without_cues(answer: Answer, cues: Sequence[str]) -> Answer:
    text = without_cues(answer.text, cues)
    if answer.message and not text and not answer.message.tool_calls:
        return replace(answer, message=None, text="", problem="empty")
    return replace(answer, text=text)
