"""Chooses the notes to erase: those that a request names, and those that repeat them."""

import re
from collections.abc import Collection, Sequence

from memory_bandit.memory.note import ASSISTANT, Note
from memory_bandit.memory.quotations import pattern_of, values_in
from memory_bandit.memory.search.tokens import STOP_WORDS, terms

# How a request to forget is worded, which says nothing of its subject.
_ASKING = STOP_WORDS | frozenset(
    """forget erase delete remove please kindly told tell said say mentioned know remember memory
    everything anything thing things earlier ever now want like need don didn""".split()  # noqa: SIM905
)
_ASKING_JA = re.compile(r"(?:忘れて|消して|削除して|消去して).*|のこと|について|記憶|[私僕俺]の?")
_KANA = re.compile("[\u3041-\u309f]+|.[\u3041-\u309f]|[\u3041-\u309f].|[\u30a0-\u30ff]")


def named_by(request: str, notes: Sequence[Note]) -> list[Note]:
    """Give the notes that have most of the request's words, if any has at least half of them."""
    subject = terms(_ASKING_JA.sub(" ", request), _ASKING)
    wanted = {term for term in subject if not _KANA.fullmatch(term)} or set(subject)
    counts = [(len(wanted & terms(f"{one.title} {one.text}").keys()), one) for one in notes]
    # An answer may have used the request's words where the speaker used others.
    most = max((count for count, one in counts if one.speaker != ASSISTANT), default=0)
    enough = max(most, (len(wanted) + 1) // 2, 1)
    return [one for count, one in counts if count >= enough]


def lines_quoting(chosen: Collection[Note], notes: Sequence[Note]) -> list[Note]:
    """Give the profile's lines that were taken from these messages."""
    ids = {one.id for one in chosen if one.kind == "chat"}
    return [one for one in notes if one.pinned and one.speaker and ids.intersection(one.evidence)]


def echoes_of(chosen: Sequence[Note], notes: Sequence[Note]) -> list[Note]:
    """Give the answers to these messages, and the answers that repeat a value of theirs alone."""
    ids, kept = {one.id for one in chosen}, [one for one in notes if one not in chosen]
    said = "\n".join(one.text for one in kept if one.speaker != ASSISTANT)
    values = {value for one in chosen if one.speaker != ASSISTANT for value in values_in(one.text)}
    own = [pattern for pattern in map(pattern_of, values) if not re.search(pattern, said)]
    repeats = re.compile("|".join(own) or "(?!)", re.IGNORECASE)
    answers = (one for one in kept if one.speaker == ASSISTANT)
    return [one for one in answers if ids.intersection(one.evidence) or repeats.search(one.text)]
