"""The `/associative` directory: reading the spatial tree, and writing thoughts."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from memory_bandit.errors import Refusal, closest
from memory_bandit.memory.associative.attention import RETRIEVED_KINDS, Associative, live_note
from memory_bandit.memory.associative.spatial import LEVELS, Poignancy, levels
from memory_bandit.memory.markup import as_keywords, keywords_of
from memory_bandit.memory.note import Note
from memory_bandit.memory.search.hits import snippet
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.state import Place
from memory_bandit.tools.signatures import builtin, worded
from memory_bandit.tools.tool import BuiltinResult, Directory, Tool, ToolContext

WRITE_REFLECTION = "/associative/write_reflection"
PLACES_SHOWN = 80
MAX_EVIDENCE = 20
_KEYWORDS_INHERITED = 10
_IDS_SUGGESTED = 5


def _listed(given: object) -> object:
    """Read the ids, which models also write as one string, or give singly."""
    if isinstance(given, str):
        return [part for part in re.split("[,、;]", given) if part.strip()]
    return [given] if isinstance(given, int) else given


_Evidence = Annotated[list[str], Field(max_length=MAX_EVIDENCE), BeforeValidator(_listed)]


@builtin("/associative/show_places", "associative.tools.show_places", kind="read_only")
def show_places(ctx: ToolContext, address: str = "") -> BuiltinResult:
    perception = ctx.state["perception"]
    places = perception["places"] if perception else []
    if not places:
        return BuiltinResult(ctx.say("associative.no_places"))
    top = [name for name in levels(address.casefold()) if name]
    under = [place for place in places if _path(place)[: len(top)] == top]
    if not under:
        nearest = closest(address, [place["address"] for place in places])
        raise Refusal("associative.unknown_place", address=address[:200], nearest=nearest)
    shown = _upper_levels(under, len(top))
    lines = [_place_line(place, ctx.say) for place in sorted(shown, key=_path)]
    text = ctx.say("associative.places", lines=lines, more=len(under) - len(shown))
    return BuiltinResult(text, short=ctx.say("associative.places_short"))


def _path(place: Place) -> list[str]:
    return levels(place["address"].casefold())


def _upper_levels(places: Sequence[Place], start: int) -> Sequence[Place]:
    """Keep as many whole levels as fit. Of a level that is too long, keep the latest places."""
    for depth in range(LEVELS, start + 1, -1):
        if len(shown := [place for place in places if len(_path(place)) <= depth]) <= PLACES_SHOWN:
            return shown
    return [place for place in places if len(_path(place)) <= start + 1][-PLACES_SHOWN:]


def _place_line(place: Place, say: Wording) -> str:
    *above, name = levels(place["address"])
    points = [f"({x}, {y})" for x, y in sorted(place["positions"])]
    line = say("associative.place", name=name, points=points, collision=place["collision"])
    return "  " * len(above) + line


def _reflection_tool(options: Associative) -> Tool:
    @builtin(WRITE_REFLECTION, "associative.tools.write_reflection", writes=True)
    def write_reflection(
        ctx: ToolContext, thought: str, evidence: _Evidence, poignancy: Poignancy = 5
    ) -> BuiltinResult:
        memory = ctx.memory()
        if not thought.strip() or not evidence:
            raise Refusal("associative.incomplete", ids=_citable(memory))
        cited = {note.id: note for note in (_cited(memory, given) for given in evidence)}
        depth = 1 + max(note.depth for note in cited.values())
        # With its evidence's keywords, a thought comes to mind when the evidence would.
        keywords = as_keywords(word for note in cited.values() for word in keywords_of(note))
        new_id = memory.add(
            snippet(thought),
            thought,
            kind="thought",
            evidence=list(cited),
            depth=depth,
            poignancy=poignancy,
            keywords=keywords[:_KEYWORDS_INHERITED],
            expiry=options.last_turn(memory.turn),
        )
        return BuiltinResult(ctx.say("associative.written", id=new_id, depth=depth), target=new_id)

    return write_reflection


def _cited(memory: Memory, given: str) -> Note:
    if note := live_note(memory, given):
        return note
    raise Refusal("associative.no_evidence", given=given[:100], ids=_citable(memory))


def _citable(memory: Memory) -> list[str]:
    return [note.id for note in memory.recent(_IDS_SUGGESTED, RETRIEVED_KINDS)] or memory.some_ids()


def associative_directory(options: Associative) -> Directory:
    return Directory(
        path="/associative",
        description=worded("associative.directory"),
        tools=(show_places, _reflection_tool(options)),
    )
