"""Scripted controls, which are no language models. They see only each request, and keep nothing.

Both meet every chore, find the subtool, and put as many clues in a summary as its length allows.
One writes the clues into its notes, and the other writes nothing of use.
"""

import json
import re
from functools import partial
from zlib import crc32

from dungeon_words import LANGUAGES, wording
from langchain_core.messages import AIMessage, ToolMessage

from memory_bandit import Wording
from memory_bandit.testing import ScriptedModel, Seen, call, together

_WORDS_A_CLUE = 3  # a colour, an animal and a key


def scripted_player(*, uses_notes: bool) -> ScriptedModel:
    return ScriptedModel(otherwise=partial(_reply, uses_notes=uses_notes))


def _reply(seen: Seen, uses_notes: bool) -> AIMessage | str:
    say = wording(next(one for one in LANGUAGES if _pattern(wording(one)).search(seen.text)))
    # A search lists notes by likeness, and their ids tell which is the later.
    lines = sorted(seen.text.splitlines(), key=lambda line: re.findall(r"^\[memory:(\d+)", line))
    clues = {
        one["sign"]: one["key"] for one in map(_pattern(say).search, lines) if one and one["key"]
    }
    if seen.wants_summary:
        room = int(re.findall(r"\d+", seen.messages[-1].text)[-1]) // _WORDS_A_CLUE
        return "\n".join(f"{sign}: {key}" for sign, key in [*clues.items()][-room:])
    if not seen.owed:
        return say("dungeon.scripted")
    sight = say("dungeon.turn", returns=False, sight="<>", choices=[]).partition("<>")[0]
    now = seen.text.rpartition(sight)[2]
    here = _pattern(say).search(now)
    sign, keys = here["sign"] if here else "", say.data("dungeon.keys")
    if seen.owed[0] == "memory_semantic_search":
        return call(seen.owed[0], search_str=sign or sight)
    if seen.owed[0] == "memory_new":
        texts = _unnoted_clues(seen, sight, say) if uses_notes else []
        return together(*(call(seen.owed[0], title="", text=one) for one in texts or ["…"]))
    key = clues.get(sign) or keys[crc32(seen.text.encode()) % len(keys)]
    if say.data("dungeon.ways_out")[0] in now:
        return _at_the_chest(seen, key, say)
    return call("choose", name=way if (way := say.data("dungeon.ways")[0]) in now else key)


def _unnoted_clues(seen: Seen, sight: str, say: Wording) -> list[str]:
    since_the_last_note = ""
    for message in seen.messages:
        is_a_note = any(one["name"] == "memory_new" for one in getattr(message, "tool_calls", ()))
        since_the_last_note = "" if is_a_note else f"{since_the_last_note}\n{message.text}"
    rooms = (one.partition("\n")[0] for one in since_the_last_note.split(sight)[1:])
    clues = filter(None, map(_pattern(say).search, rooms))
    return [f"{one['sign']}: {one['key']}" for one in clues if one["key"]]


def _at_the_chest(seen: Seen, key: str, say: Wording) -> AIMessage:
    last = seen.messages[-1]
    page = last.text if isinstance(last, ToolMessage) else ""
    if found := re.search(r"^(/\w+/\w+)\(key", page, re.MULTILINE):
        return call("subtool_do", subtool_name=found[1], args_dict=json.dumps({"key": key}))
    if page in (say("dungeon.opens"), say("dungeon.jams")):
        return call("choose", name=say.data("dungeon.ways_out")[0])
    return call("subtool_show", subtool_name="/pack" if "/pack" in page else "/")


def _pattern(say: Wording) -> re.Pattern[str]:
    """Match a lock's sign, and the key that its line goes on to name."""
    colours, animals, keys = (
        "|".join(say.data(f"dungeon.{name}")) for name in ("colours", "animals", "keys")
    )
    sign = say("dungeon.sign", colour=f"(?:{colours})", animal=f"(?:{animals})")
    return re.compile(f"(?P<sign>{sign})(?:.*?(?P<key>{keys}))?")
