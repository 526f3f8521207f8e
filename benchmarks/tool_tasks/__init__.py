"""20 multi-step tool tasks, all model-written, and frozen before the harness was tuned on any.

They alternate between a half that may be tuned on and a half that is held out.
"""

from benchmarks.tool_tasks import chains, distractors, lookups, recoveries

TASKS = [make() for kind in (lookups, recoveries, distractors, chains) for make in kind.TASKS]
HALVES = {"tuning": TASKS[0::2], "held-out": TASKS[1::2]}
