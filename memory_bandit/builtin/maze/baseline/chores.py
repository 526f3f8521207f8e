"""Meets the obligations that are no move: reading, writing, keyword upkeep and the rest."""

import re
from itertools import takewhile

from memory_bandit.builtin.maze.baseline import conversation
from memory_bandit.builtin.maze.baseline.conversation import Call, Conversation, Json
from memory_bandit.builtin.maze.baseline.navigation import MAP_NOTE
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.maps.grid import BEAR, SWORD

WRITE_REFLECTION = "/associative/write_reflection"
_KEYWORD_LINE = re.compile(r"^(?:keywords?|キーワード)[:：]", re.MULTILINE | re.IGNORECASE)
_STARTING_NOTE = re.compile(r"memory:9\d{3}")

_WORTH_READING = [f"memory:{number}" for number in (1000, 1001, 9996, 1002, 9998, 9997, 9995)]
_NOTE_ID = re.compile(r"memory:\d+")
_LISTED_ID = re.compile(r"^\W*(memory:\d+)", re.MULTILINE)
_WORKFLOW_ID = re.compile(r"workflow:\d+")
_EDITS_OF_A_NOTE = ("memory_update_string", "memory_append_string", "memory_delete")
_UPKEEP_NOTES = 5
_BLANKS: Json = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


def chores(talk: Conversation, tool: str, count: int) -> list[Call]:
    """Return the next calls towards `count` successful calls of a tool."""
    if tool == "memory_read":
        return _reads(talk, count)
    if tool == "subwork_done":
        return _keyword_upkeep(talk)
    if tool in _EDITS_OF_A_NOTE:
        return _edits(talk, tool, count)
    if tool == WRITE_REFLECTION:
        return _reflections(talk, count)
    if tool == "/sys/workflow_delete":
        return _workflow_deletion(talk)
    # A reply may start only one workflow.
    return [_filled(talk, tool)] * (1 if tool == "workflow_do" else count)


def _reads(talk: Conversation, count: int) -> list[Call]:
    """Read the starting notes in rotation. A failed read, as of a deleted note, moves it on."""
    sight = conversation.look(talk)
    first = (sight.number if sight else 0) + talk.failures()
    notes = (_WORTH_READING[(first + index) % len(_WORTH_READING)] for index in range(count))
    return [Call("memory_read", {"memory_id": note}) for note in notes]


def _keyword_upkeep(talk: Conversation) -> list[Call]:
    """List, read, then append. The last results alone tell the stage, as a summary spares them."""
    done = Call("subwork_done", {})
    if notes := talk.fresh_results("memory_read"):
        return [
            *(_add_keywords(talk, note) for note in notes if not _KEYWORD_LINE.search(note)),
            done,
        ]
    if listings := talk.fresh_results("memory_list_random"):
        listed = _LISTED_ID.findall(listings[0])
        writable = [note for note in listed if not _STARTING_NOTE.fullmatch(note)]
        return [Call("memory_read", {"memory_id": note}) for note in writable] or [done]
    if talk.offers("memory_list_random") and talk.offers("memory_append_string"):
        return [Call("memory_list_random", {"top_n": _UPKEEP_NOTES})]
    return [done]


def _add_keywords(talk: Conversation, note: str) -> Call:
    known = [word for word in talk.say.data("maze.keywords") if word in note.lower()]
    line = f"keyword: {', '.join(known or [talk.say('maze.baseline.topic')])}"
    arguments = {"memory_id": _NOTE_ID.findall(note)[0], "string_to_append": line}
    return Call("memory_append_string", arguments)


def _reflections(talk: Conversation, count: int) -> list[Call]:
    """Write reflections: split the briefing's notes into groups, and restate the first of each."""
    _, heading, rest = talk.told.rpartition(talk.say("associative.reflect_on") + "\n")
    listed = list(takewhile(_LISTED_ID.match, rest.splitlines())) if heading else []
    calls = []
    for index in range(count):
        share = listed[index::count] or listed or [f"[{MAP_NOTE}]"]
        fact = share[0].partition("]")[2].partition("@")[0].strip()
        arguments = {
            "thought": talk.say("maze.baseline.reflection", fact=fact),
            "evidence": _LISTED_ID.findall("\n".join(share)),
        }
        calls.append(Call(WRITE_REFLECTION, arguments))
    return calls


def _edits(talk: Conversation, tool: str, count: int) -> list[Call]:
    """Edit notes that it has just written, whose ids and text it therefore knows."""
    if written := talk.fresh_results("memory_new"):
        return [_filled(talk, tool, memory_id=_NOTE_ID.findall(result)[0]) for result in written]
    return [_filled(talk, "memory_new")] * count


def _workflow_deletion(talk: Conversation) -> list[Call]:
    creator = talk.declared_name("/sys/workflow_new") or "subtool_do"
    if made := _WORKFLOW_ID.findall("".join(talk.fresh_results(creator))):
        return [Call("/sys/workflow_delete", {"workflow_id": made[0]})]
    known = _known_arguments(talk)
    return [Call("/sys/workflow_new", {name: known[name] for name in ("title", "bandits")})]


def _filled(talk: Conversation, tool: str, **given: str) -> Call:
    """Make a call, and fill in each required argument by its name, or else by its type."""
    schema = talk.tools.get(talk.declared_name(tool) or "", {})
    known = _known_arguments(talk) | given
    arguments = {
        name: known.get(name, _blank(parameter, known["search_str"]))
        for name, parameter in schema.get("properties", {}).items()
        if name in schema.get("required", []) or name == "exec_mode"
    }
    return Call(tool, arguments)


def _blank(parameter: Json, text: str) -> object:
    if choices := parameter.get("enum"):
        return choices[0]
    return _BLANKS.get(str(parameter.get("type")), text)


def _known_arguments(talk: Conversation) -> Json:
    say, sight = talk.say, conversation.look(talk)
    intent = say("maze.baseline.intent")
    title, log = say("maze.baseline.topic"), intent
    if sight:
        title = say("maze.baseline.title", number=sight.number)
        log = say(
            "maze.baseline.log",
            number=sight.number,
            position=sight.position,
            inventory=say("maze.armed" if sight.armed else "maze.nothing"),
            bears=grid.write_points(sorted(sight.where(BEAR))),
            swords=grid.write_points(sorted(sight.where(SWORD))),
        )
    bear, sword, *_ = say.data("maze.keywords")
    return {
        **dict.fromkeys(("thought", "new_core", "new_plan", "string_to_append"), intent),
        "title": title,
        "text": log,
        "from_str": log,
        "to_str": f"{log} {say('maze.baseline.revised')}",
        "search_str": bear if sight and sight.armed else sword,
        "new_scratchpad": (sight and sight.scratchpad.strip()) or intent,
        "memory_id": MAP_NOTE,
        "subtool_name": "/maze_game",
        "workflow_id": "workflow:1000",
        "workflow_id_to_schedule": "workflow:1000",
        "tool_name": "express_thought",
        "exec_mode": "once",  # leaves the schedule as it was, once met
        "bandits": [{"tool_name": "express_thought"}],
    }
