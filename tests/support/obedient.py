"""A scripted player behind the Gemini stand-in: it does what is owed, and walks a fixed route."""

import json
import re
from dataclasses import dataclass, field

from memory_bandit.models.protocols.step_format import Step, choices_in
from memory_bandit.models.protocols.steps import READY
from tests.support.gemini_standin import Reply, example_value

CLASSIC_ROUTE = (
    ["up"] + ["right"] * 3 + ["up", "take", "down"] + ["left"] * 6 + ["up", "fight"]
    + ["up"] * 4 + ["right"] * 4 + ["down", "right", "right", "up", "up"]
)  # fmt: skip
_ARGUMENTS = {"memory_read": {"memory_id": "memory:9999"}}


def owed(request):
    """The first alternative of each item on the latest `[owed]` line; none for a summary."""
    spoken = [turn for turn in request.body["contents"] if turn["role"] == "user"]
    text = [part["text"] for turn in spoken for part in turn["parts"] if "text" in part][-1]
    found = re.fullmatch(r"\[owed\] (.+)", text.splitlines()[-1])
    return [item.split(" OR ")[0] for item in found[1].split("; ")] if found else []


def next_move(said, route=CLASSIC_ROUTE):
    """The move's number is read from the briefing, so that a lost reply is repeated."""
    number = re.findall(r"Move (\d+)\. Position|(\d+)手目。現在地", said)[-1]
    return {"action": route[int("".join(number)) - 1]}


def obedient_step(steps, said, route, answer):
    """Look nothing up, and take the first choice, which is what is owed."""
    name = READY if READY in steps else next(iter(steps))
    if steps[name] is None:
        return str(Step(name))
    if name == "maze_game__command":
        return str(Step(name, next_move(said, route)))
    known = (_ARGUMENTS | {"reply": {"text": answer}}).get(name, {})
    return str(Step(name, example_value(steps[name]) | known))


@dataclass
class Obedient:
    route: list = field(default_factory=lambda: CLASSIC_ROUTE)

    def __call__(self, request):
        schema = request.body.get("generationConfig", {}).get("responseJsonSchema")
        if steps := choices_in(schema):
            said = json.dumps(request.body["contents"], ensure_ascii=False)
            return Reply(obedient_step(steps, said, self.route, "OK."))
        names = [name for name in owed(request) if name != "reply"]
        return Reply(calls=[self._call(name, request) for name in names]) if names else Reply("OK.")

    def _call(self, name, request):
        if name != "/maze_game/command":
            declared = name.lstrip("/").replace("/", "__")
            return declared, example_value(request.parameters(declared)) | _ARGUMENTS.get(name, {})
        said = json.dumps(request.body["contents"], ensure_ascii=False)
        return "maze_game__command", next_move(said, self.route)
