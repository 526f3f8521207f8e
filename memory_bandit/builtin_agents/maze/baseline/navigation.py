"""Chooses the move. The map is read only when the route in the scratchpad no longer serves."""

from dataclasses import replace

from memory_bandit.builtin_agents.maze.baseline import senses
from memory_bandit.builtin_agents.maze.baseline.conversation import Call, Conversation
from memory_bandit.builtin_agents.maze.baseline.memo import (
    Memo,
    direction_between,
    read_memo,
    write_memo,
)
from memory_bandit.builtin_agents.maze.baseline.senses import Sight
from memory_bandit.builtin_agents.maze.maps import grid, paths
from memory_bandit.builtin_agents.maze.maps.grid import (
    BEAR,
    GOAL,
    HIDDEN,
    START,
    SWORD,
    WALL,
    Point,
    Rows,
)

COMMAND = "/maze_game/command"
MAP_NOTE = "memory:9999"
_TILES_REMEMBERED = 100  # of a longer route, to keep the scratchpad small


def move(talk: Conversation) -> list[Call]:
    sight = senses.look(talk)
    if sight is None:
        return [_command("wait")]
    if not sight.armed and sight.where(SWORD) & set(grid.reach(sight.position)):
        return [_command("take")]
    old = read_memo(sight.scratchpad, talk.say)
    memo = _informed(old, sight)
    if memo == old and (action := _follow(memo.route, sight)):
        return [_command(action)]
    if rows := senses.full_map(talk):
        memo = replace(memo, route=tuple(_plan(rows, sight.position, memo)[:_TILES_REMEMBERED]))
        remember = Call("update_scratchpad", {"new_scratchpad": write_memo(memo, talk.say)})
        # A route with no step ends on a hidden tile underfoot, which only a sword can be.
        return [remember, _command(_follow(memo.route, sight) or "take")]
    if talk.offers("memory_read") and not talk.fresh_results("memory_read"):
        return [Call("memory_read", {"memory_id": MAP_NOTE})]
    return [_command("wait")]


def _command(action: str) -> Call:
    return Call(COMMAND, {"action": action})


def _informed(memo: Memo, sight: Sight) -> Memo:
    """With what is now in view. Once armed, it no longer matters which hidden tile is which."""
    if sight.armed:
        return Memo(route=memo.route, armed=True)
    return Memo(memo.route, memo.bears | sight.where(BEAR), memo.swords | sight.where(SWORD))


def _follow(route: tuple[Point, ...], sight: Sight) -> str | None:
    if sight.position not in route[:-1]:
        return None
    ahead = route[route.index(sight.position) + 1]
    if sight.tiles[ahead] == WALL:
        return None
    return "fight" if sight.tiles[ahead] == BEAR else direction_between(sight.position, ahead)


def _plan(rows: Rows, position: Point, memo: Memo) -> list[Point]:
    """To the goal if nothing can be in the way; otherwise to the likeliest place for a sword."""
    [goal] = grid.find(rows, GOAL)
    safe = paths.distances(rows, {position: 0}, avoid=[] if memo.armed else [HIDDEN])
    if goal in safe:
        return paths.route(safe, goal)

    [start] = grid.find(rows, START)
    # Hidden tiles on the direct way are probably the bears that make a sword necessary.
    direct = set(paths.route(paths.distances(rows, {start: 0}), goal))
    candidates = [
        (hidden not in memo.swords, hidden in direct, safe[beside], beside, hidden)
        for hidden in grid.find(rows, HIDDEN)
        for beside in grid.reach(hidden)
        if beside in safe and hidden not in memo.bears
    ]
    if not candidates:
        return [position]
    *_, beside, hidden = min(candidates)
    return paths.route(safe, beside) + ([] if beside == hidden else [hidden])
