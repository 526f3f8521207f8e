"""`remember`: the model words a line of the profile, and code checks its quotation."""

from typing import Annotated

from pydantic import Field

from memory_bandit.erasing.words import TELLING, squeezed
from memory_bandit.errors import Refusal
from memory_bandit.memory.consolidation import LONGEST_SENTENCE, line_from
from memory_bandit.memory.dates import folded
from memory_bandit.memory.markup import own_words
from memory_bandit.memory.note import MAX_QUOTE, Note, voice_of
from memory_bandit.memory.profile import LineKind, lines_saying, profile_of
from memory_bandit.state import is_small
from memory_bandit.tools.builtin.keeping import kept_this_turn, speaker_in
from memory_bandit.tools.builtin.notes import MAX_LISTED, Ids, targets
from memory_bandit.tools.signatures import builtin
from memory_bandit.tools.tool import BuiltinResult, ToolContext

_QUOTATION_MARKS = str.maketrans("‘’“”", "''\"\"")


@builtin("remember", "assistant.remember", writes=True, is_of_use=lambda s: not is_small(s))
def remember(
    ctx: ToolContext,
    text: Annotated[str, Field(pattern=r"\S", max_length=LONGEST_SENTENCE)],
    quote: Annotated[str, Field(max_length=MAX_QUOTE)],
    replaces: Ids = None,
    kind: LineKind = "fact",
) -> BuiltinResult:
    memory, message = ctx.memory(), _message_with(quote, ctx)
    outdated = [_own_line(key, message, ctx) for key in targets(ctx, replaces)]
    before = profile_of(memory).shown
    fields = line_from(message, quote, kind, memory.zone)
    # A joined line has the sources and the weight of its parts.
    sources = dict.fromkeys([message.id, *(key for one in outdated for key in one.evidence)])
    fields["evidence"] = [*sources][:MAX_LISTED]
    fields["poignancy"] = max([fields["poignancy"], *(one.poignancy or 0 for one in outdated)])
    if same := [] if outdated else lines_saying(text, message.speaker, memory):
        key = same[0].id
        if fields["poignancy"] > (same[0].poignancy or 0):
            memory.update(key, {"poignancy": fields["poignancy"]})
    else:
        replaced = [one.id for one in outdated]
        key = memory.add("", " ".join(text.split()), replaced, quote=quote, **fields)
    left_out = [one for one in profile_of(memory).left_out if one in before or one.id == key]
    said = ctx.say("assistant.remembered", id=key, left_out=[*map(memory.shown, left_out)])
    return BuiltinResult(said, target=key)


def _message_with(quote: str, ctx: ToolContext) -> Note:
    """Find a kept message in which the one who is speaking says these words as their own."""
    memory, voice, wanted = ctx.memory(), voice_of(speaker_in(ctx.state)), _plain(quote)
    phrase = wanted.replace('"', " ")
    earlier = (hit.note for hit in memory.search.words(f'"{phrase}"', MAX_LISTED, ["chat"]))
    for message in [*filter(None, map(memory.get, kept_this_turn(ctx))), *earlier]:
        is_theirs = message.is_a_persons_message and voice_of(message.speaker) == voice
        # The model may have edited it, and so written the words itself.
        is_whole = message.updated_at == message.created_at and not message.read_only
        says_it = any(wanted in _plain(part) for part in own_words(message.text))
        # A word or two stand in any message.
        is_telling = len(squeezed(quote).encode()) >= TELLING or wanted == _plain(message.text)
        if is_theirs and is_whole and says_it and is_telling and wanted:
            return message
    raise Refusal("assistant.no_such_words")


def _plain(text: str) -> str:
    return folded(text).translate(_QUOTATION_MARKS).strip(" \"'「」.。!")


def _own_line(key: str, message: Note, ctx: ToolContext) -> Note:
    line = ctx.memory().get(key)
    is_current = line and line.pinned and not line.superseded_by
    if not (line and is_current and voice_of(line.speaker) == voice_of(message.speaker)):
        raise Refusal("assistant.not_their_line", id=key)
    return line
