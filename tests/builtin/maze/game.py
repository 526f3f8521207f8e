"""Plays the maze task by hand, in the order that the engine would, with no engine."""

import json

from memory_bandit.builtin.maze.task import MAZE_TASK
from memory_bandit.builtin.maze.tools import MAZE_GAME
from memory_bandit.memory.note import StartingNote
from memory_bandit.tools.tool import ToolContext
from memory_bandit.tools.view import View

SHORTEST = (
    ["up"] + ["right"] * 3 + ["up", "take", "down"] + ["left"] * 6 + ["up", "fight"]
    + ["up"] * 4 + ["right"] * 4 + ["down", "right", "right", "up", "up"]
)  # fmt: skip
PERFECT_QUIZ = ("Ready.", "(7, 1)", "(1, 5), (7, 5)")
BAD_MAPS = {
    "walled": ("S.#.\n..#G", "line 2, column 4: unsolvable: walls"),
    "no sword": ("\n  S.BG", "line 2, column 5: unsolvable: this bear"),
    "sword behind the bear": ("SB!G", "line 1, column 2: unsolvable: this bear"),
    "short first row": ("S.\n...\n..G", "line 1, column 3: ragged: this row has 2 tiles"),
    "long row": ("S..\n....\n..G", "line 2, column 4: ragged"),
    "wide": ("SG" + "." * 200, "line 1, column 202: too large"),
    "tall": ("S\nG\n" + ".\n" * 200, "line 202, column 1: too large"),
    "no start": ("..\n.G", "lines 1 to 2: no start"),
    "no goal": ("S.", "lines 1 to 1: no goal"),
    "two starts": ("SG\n.S", "line 2, column 2: a second start"),
    "unknown symbol": ("S\x1b.G", r"line 1, column 2: unknown symbol '\x1b'"),
    "hidden tile": ("S？G", "line 1, column 2: unknown symbol '？'"),
}


class Game:
    def __init__(self, lang="en", seed=0, **options):
        self.lang = lang
        self.world = MAZE_TASK.start(View(lang=lang, seed=seed), options)

    def view(self, **fields):
        return View(world=json.loads(json.dumps(self.world)), lang=self.lang, **fields)

    @property
    def briefing(self):
        return MAZE_TASK.brief(self.view())

    @property
    def progress(self):
        return MAZE_TASK.progress(self.world)

    @property
    def notes(self):
        return {note["number"]: StartingNote(**note) for note in MAZE_TASK.notes(self.view())}

    def call(self, name, **args):
        [tool] = [tool for tool in MAZE_GAME["tools"] if tool.name == name]
        unused = dict.fromkeys(["state", "toolbox", "memory", "random"])
        result = tool.run(args, ToolContext(world=self.view().world, lang=self.lang, **unused))
        self.world = result.world or self.world
        return result

    def move(self, *actions):
        for action in actions:
            result = self.call("command", action=action)
            self.world = MAZE_TASK.end_turn(self.view(met=("/maze_game/command",)))
        return result

    def reply(self, *texts):
        for text in texts:
            self.world = MAZE_TASK.take_reply(self.view(), text)
            self.world = MAZE_TASK.end_turn(self.view(met=("reply",)))

    def miss(self, met=()):
        self.world = MAZE_TASK.end_turn(self.view(missed=True, met=met))


def random_map(random):
    """An open map with loops and any number of bears and swords. It may be unsolvable."""
    width, height = random.randint(2, 9), random.randint(1, 7)
    tiles = random.choices("#.B!", weights=[5, 10, 4, 1], k=width * height)
    start, goal = random.sample(range(len(tiles)), 2)
    tiles[start], tiles[goal] = "S", "G"
    return ["".join(tiles[y * width : (y + 1) * width]) for y in range(height)]
