"""30 model-written tasks of several tool steps, each frozen before the harness was tuned on it.

The 20 that end in copied values alternate between a half that may be tuned on and a half that is
held out. The ten that end in a written report were dealt to the halves by a seeded shuffle.
"""

from benchmarks.tool_tasks import (
    chains,
    distractors,
    lookups,
    recoveries,
    reports,
    reports_held_out,
)

_COPIED = [make() for kind in (lookups, recoveries, distractors, chains) for make in kind.TASKS]
_TUNING = [make() for make in reports.TASKS]
_HELD_OUT = [make() for make in reports_held_out.TASKS]

TASKS = _COPIED + _TUNING + _HELD_OUT
HALVES = {"tuning": _COPIED[0::2] + _TUNING, "held-out": _COPIED[1::2] + _HELD_OUT}
