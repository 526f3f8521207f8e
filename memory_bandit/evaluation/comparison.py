"""Lays out an evaluation's trials, and turns the finished ones into its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from math import isfinite
from statistics import fmean

from memory_bandit.errors import InputError
from memory_bandit.evaluation.cases import Case
from memory_bandit.evaluation.statistics import (
    fewest_pairs,
    mean_interval,
    paired_difference,
    share_interval,
)
from memory_bandit.evaluation.trials import Standing, Terms, Trial
from memory_bandit.evaluation.variants import Variant
from memory_bandit.state import Json

REPORT_FORMAT = 1
METRICS = ("success", "score", "turns", "calls", "score_per_call", "tokens", "cost")
MAX_RUNS = 100_000

# The trials that make one pair: for each variant, its runs on one seed or on one case.
Unit = list[list[Trial]]
Values = dict[str, list[float]]  # by metric, a value for each unit


@dataclass(frozen=True)
class Design:
    terms: Terms
    variants: Sequence[Variant]
    seeds: range
    cases: Sequence[Case]
    alpha: float = 0.05
    min_score: float | None = None

    def __post_init__(self) -> None:
        if (runs := len(self.variants) * len(self.seeds) * len(self.cases)) > MAX_RUNS:
            raise InputError(f"That makes {runs:,} runs; the limit is {MAX_RUNS:,}.")

    @property
    def unit(self) -> str:
        """Repeats of one case are not independent evidence about cases, so they are averaged."""
        return "case" if len(self.cases) > 1 else "seed"

    @cached_property
    def units(self) -> list[Unit]:
        groups = [self.seeds] if self.unit == "case" else [[seed] for seed in self.seeds]
        return [
            [
                [Trial(self.terms, variant, seed, case) for seed in seeds]
                for variant in self.variants
            ]
            for case in self.cases
            for seeds in groups
        ]

    @property
    def trials(self) -> list[Trial]:
        return [trial for unit in self.units for runs in unit for trial in runs]


def compare(design: Design, standings: Mapping[str, Standing]) -> Json:
    """Compare the variants. Only the units before the first unfinished run count.

    Short runs finish first, so taking whatever has finished would favour them.
    """
    runs = [
        [[_run(trial, standings[trial.thread], design) for trial in trials] for trials in unit]
        for unit in design.units
    ]
    whole = list(takewhile(lambda unit: all(r["finished"] for rs in unit for r in rs), runs))
    values = [_values([unit[place] for unit in whole]) for place in range(len(design.variants))]
    compared = [[metric for metric in own if metric in values[0]] for own in values[1:]]
    comparisons = sum(map(len, compared))
    return {
        "format": REPORT_FORMAT,
        "alpha": design.alpha,
        "unit": design.unit,
        "planned": len(runs),
        "used": len(whole),
        "comparisons": comparisons,
        "needed": fewest_pairs(design.alpha, comparisons) if comparisons else None,
        "variants": [
            {
                "name": variant.label,
                "agent": variant.source,
                "model": variant.settings["model"],
                "rule_based": variant.rule_based,
                "metrics": {m: _metric(m, own[m], design.alpha) for m in own},
                "differences": {
                    m: _difference(m, own[m], values[0][m], design.alpha, comparisons)
                    for m in metrics
                },
            }
            for variant, own, metrics in zip(design.variants, values, [[], *compared], strict=True)
        ],
        "runs": [run for unit in runs for own in unit for run in own],
    }


def _run(trial: Trial, standing: Standing, design: Design) -> Json:
    run: Json = {
        "variant": trial.variant.label,
        "seed": trial.seed,
        "line": trial.case.line,
        "thread": trial.thread,
        "finished": standing.finished,
    }
    if not (standing.finished and (result := standing.result)):
        return run
    score = result.score if isinstance(result.score, int | float) else None
    score = score if score is not None and isfinite(score) else None
    enough = design.min_score is None or (score is not None and score >= design.min_score)
    events = trial.events()
    is_right = trial.case.accepts(result.reply) and trial.case.accepts_calls(events)
    return run | {
        "status": result.status,
        "reason": result.reason,
        "reply": result.reply,
        "success": result.status != "stopped" and enough and is_right,
        "score": score,
        "turns": result.turns,
        "stopped_by_rules": sum(one["type"] == "rule" and "shadow" not in one for one in events),
        "calls": (calls := standing.cost.calls),
        "score_per_call": score / calls if score is not None and calls else None,
        "tokens": standing.cost.tokens,
        "cost": result.usage["cost"],
    }


def _values(units: Sequence[Sequence[Json]]) -> Values:
    """Collect a metric's values.

    A metric that some run lacks is left out, since the runs that have it are no fair sample.
    """
    return {
        metric: [fmean(run[metric] for run in runs) for runs in units]
        for metric in METRICS
        if units and all(run[metric] is not None for runs in units for run in runs)
    }


def _metric(metric: str, values: list[float], alpha: float) -> Json:
    if metric == "success":
        interval = share_interval(values, alpha)
    else:
        interval = mean_interval(values, alpha, of_counts=not metric.startswith("score"))
    return {**interval._asdict(), "values": values}


def _difference(
    metric: str, values: list[float], firsts: list[float], alpha: float, comparisons: int
) -> Json:
    pairs = [value - first for value, first in zip(values, firsts, strict=True)]
    return paired_difference(pairs, alpha, comparisons, of_shares=metric == "success")._asdict()
