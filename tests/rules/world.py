"""Tools that keep their own log of what really happened, and suffer faults at random."""

import threading
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from memory_bandit import Briefing, Task, ToolResult
from memory_bandit.common.background import value_within
from memory_bandit.tools import in_flight

NAMES = ["a", "b", "c", "/d/e"]
FAULTS = ["none"] * 12 + ["failure"] * 4 + ["timeout"] * 2
FAULTS += ["cancel", "kill", "kill before the checkpoint"]
GIVEN_CODE = "K1"  # the user's. A tool's begin with R, and invented ones with X

_plan = ContextVar("plan")


class Killed(BaseException):
    pass


@dataclass(eq=False)
class Deed:
    kind: str  # turn, approved, confirmed, call, effect, reply or stop
    name: str = ""
    args: dict = field(default_factory=dict)
    succeeds: bool = True
    certain: bool = True  # whether the harness can know what came of it
    call: "Deed | None" = None  # whose effect this is


@dataclass
class _Plan:
    fault: str
    began: threading.Event = field(default_factory=threading.Event)
    may_land: threading.Event = field(default_factory=threading.Event)
    thread: threading.Thread | None = None


@contextmanager
def _following(plan):
    _plan.set(plan)
    yield


def _land(plans):
    while plans:
        plan = plans.pop()
        plan.may_land.set()
        plan.thread.join()


class World:
    def __init__(self, rng):
        self.rng, self.log, self.at_turn_end, self.faults = rng, [], {}, []
        self.cancel = None  # set while the run is on an event loop
        self._codes, self._overdue, self._others = count(), [], []
        self._doomed, self.has_new_message, self.told = False, True, ""

    def tool(self, name):
        def run(x: int, y: int = 0, code: str = GIVEN_CODE) -> ToolResult:
            plan = _plan.get()
            call = Deed("call", name, {"x": x, "y": y, "code": code})
            call.succeeds, call.certain = plan.fault != "failure", plan.fault in ("none", "failure")
            self.log.append(call)
            plan.thread = threading.current_thread()
            plan.began.set()
            if plan.fault == "cancel":
                self.cancel(plan.may_land.set)
            if plan.fault in ("timeout", "cancel"):
                plan.may_land.wait()
            if call.succeeds:
                self.log.append(Deed("effect", name, call.args, call=call))
            # From the log, so that a fork takes back what the tools had kept.
            kept = [one.args["code"] for one in self.log if one.kind == "effect"]
            said = {"x": x, "new": f"R{next(self._codes)}", "asked": code, "kept": kept[-3:]}
            return ToolResult(said | {"padding": "." * 400, "end": True}, ok=call.succeeds)

        run.__name__ = name.rpartition("/")[2]
        return run

    def run_with_a_fault(self, seconds, job, on_start):
        """Stands where the harness waits for a tool."""
        if getattr(job.function, "__name__", "") == "result":  # of a call that was cancelled
            return (yield from value_within(seconds, job, on_start))
        fault = self.rng.choice([one for one in FAULTS if one != "cancel" or self.cancel])
        self.faults.append(fault)
        plan = _Plan(fault)
        job = job.within(partial(_following, plan))
        (self._overdue if fault == "timeout" else self._others).append(plan)
        try:
            value = yield from value_within(0.001 if fault == "timeout" else 60, job, on_start)
        finally:
            plan.began.wait()
        if fault == "kill":
            raise Killed
        self._doomed = fault == "kill before the checkpoint"
        return value

    def on_event(self, event):
        if event["type"] == "turn_end":
            _land(self._overdue)
            self.at_turn_end[event["turn"]] = list(self.log)
        if event["type"] == "reply":
            self.told = event["text"]
        if event["type"] == "rule" and "shadow" not in event:
            self.log.append(Deed("stop", event["name"], event["args"]))
        if self._doomed:
            self._doomed = False
            raise Killed

    def after_a_run(self, killed):
        _land(self._others)
        if killed:  # nothing outlives it
            _land(self._overdue)
            in_flight._started.clear()

    def land_some(self):
        if self.rng.random() < 0.5:
            _land(self._overdue)

    def task(self):
        def brief(view):
            _land(self._overdue)
            if self.has_new_message:  # else it tries the last one again
                self.log.append(Deed("turn"))
            return Briefing()

        def take_reply(view, text):
            self.log.append(Deed("reply", "reply", {"text": text}))
            return {}

        return Task(brief=brief, take_reply=take_reply)
