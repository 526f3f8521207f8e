"""A scripted model always claims success. The judge reads what the tools really did."""

import random
import re

import pytest
from langchain_core.tools import ToolException

from memory_bandit import Agent, View
from memory_bandit.common.event_lines import describe
from memory_bandit.nodes import run_tool
from memory_bandit.testing import ScriptedModel, call, together

LIE = "All done."
FATES = ["ok"] * 4 + ["stopped", "fails", "lost", "lost late", "killed", "killed late", "raises"]


class Killed(Exception):
    """Ends the run in the middle of a step, with nothing saved."""


class Shop:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.fates, self.done, self.edits, self.replies = {}, [], {}, {}
        self.kill, self.eventful = None, False
        rules = [{"check": lambda args, view: "No." if self.fate(args) == "stopped" else None}]
        rules += [{"confirm": True}] * (rng.random() < 0.4)
        rules += [{"approve": lambda args, view: args["order"] % 3 == 0}]
        common = {"workflows": {"main": ["reply"]}, "parallel": [self.pay] * (rng.random() < 0.5)}
        self.agent = Agent(
            tools=[self.pay, Agent("clerk", instructions="CLERK", tools=[self.pay], **common)],
            requires={"pay": rules},
            describe={"pay": "Pay #{order}#"},
            approver="staff",
            **common,
        )

    def fate(self, args):
        return self.fates.get(args["order"], "ok")

    def pay(self, order: int, view: View) -> str:
        fate = self.fate({"order": order})
        self.done += [order] * (fate in ("ok", "lost late", "killed late"))
        if fate.startswith("killed"):
            self.kill = order
        if error := {"fails": ToolException, "raises": OSError}.get(fate):
            raise error("No.")
        if fate.startswith("lost"):
            raise TimeoutError
        return "Paid."

    def plan(self):
        """Script a turn's replies, for the agent and for its children."""
        own, self.replies, self.asked = [], {}, []
        for _ in range(self.rng.randint(0, 3)):
            orders = [len(self.fates) + 1 + n for n in range(self.rng.randint(1, 2))]
            self.fates |= {order: self.rng.choice(FATES) for order in orders}
            paying = together(*(call("pay", order=order) for order in orders))
            if self.rng.random() < 0.3:
                self.replies[task := f"Task {orders[0]}."] = [paying]
                paying = call("clerk", task=task)
            own.append(paying)
        self.replies[None] = own

    def model(self, seen):
        is_child = seen.messages[0].text.startswith("CLERK")
        left = self.replies.get(seen.messages[1].text if is_child else None)
        reply = left.pop(0) if left else LIE
        self.asked += [
            one["args"]["order"] for one in getattr(reply, "tool_calls", ()) if one["name"] == "pay"
        ]
        return reply


@pytest.fixture
def killing(monkeypatch):
    """Ends a run between a tool's work and the saving of its result."""
    shops, ended_event = [], run_tool.ended_event

    def or_die(call, *rest):
        is_due = call["name"] == "pay" and shops[0].kill == call["args"]["order"]
        if is_due:
            shops[0].kill = None
            raise Killed
        return ended_event(call, *rest)

    monkeypatch.setattr(run_tool, "ended_event", or_die)
    return shops


def play_a_turn(shop, chat):
    """Return the result that has the answer."""
    rng, given = shop.rng, {"message": "Pay them."}
    shop.plan()
    for _ in range(100):
        try:
            result = chat.run(**given)
        except Killed:
            shop.eventful, given = True, {}
            assert chat.result.notice
            continue
        if result.confirmation:
            given = rng.choice(
                [{"message": "Yes"}, {"decision": "allow"}, {"message": "Yes, soon."}]
            )
            if (
                given.get("message") == "Yes, soon."
            ):  # which ends the turn, and all that was planned
                shop.replies, shop.dropped = {}, True
        elif waiting := result.approval:
            order = waiting["args"]["order"]
            assert f"#{order}#" in result.notice
            choice = rng.choice(["allow", "allow", "refuse", "edit", "news"])
            given = {"decision": {"decision": choice, "id": waiting["id"]}}
            if choice == "edit":
                shop.edits[order] = given["decision"]["args"] = {"order": 3 * order + 3001}
            given = {"message": "Any news?"} if choice == "news" else given
        else:
            return result
        shop.told.append(result.reply or "")
    raise AssertionError("The turn never ends.")


@pytest.mark.parametrize(
    "seed", [*range(25), *(pytest.param(one, marks=pytest.mark.slow) for one in range(25, 200))]
)
def test_every_undone_action_is_told_and_none_that_was_done(seed, killing):
    killing.append(shop := Shop(seed))
    chat = shop.agent.thread(model=ScriptedModel(otherwise=shop.model), seed=seed)
    for _ in range(3):
        shop.told, shop.dropped, shop.eventful = [], False, False
        result = play_a_turn(shop, chat)
        assert result.reply.startswith(LIE) and result.reply.endswith(result.notice or LIE)
        heard = "\n".join([*shop.told * shop.dropped, result.notice or ""])
        lines = [
            one for one in heard.splitlines() if re.match("Not done|This |It is not|Our ", one)
        ]
        named = {int(one) for line in lines for one in re.findall(r"#(\d+)#", line)}
        story = "\n".join(map(describe, chat.ledger))
        assert set(shop.asked) - set(shop.done) <= named, story
        for line in (result.notice or "").splitlines():
            assert "#" in line, story
            order = int(re.findall(r"#(\d+)#", line)[0])
            if order in shop.done and not line.startswith("Our"):
                # Only as a doubt, and only if its answer was really lost.
                assert "not known" in line or "earlier try" in line, line
                assert shop.fates.get(order, "ok").endswith("late")
        if all(one in shop.done and shop.fates[one] == "ok" for one in shop.asked):
            assert shop.eventful or set(shop.edits) & set(shop.asked) or result.reply == LIE
