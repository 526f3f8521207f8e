"""Draws an evaluation as one self-contained SVG: a panel a metric that varies, a row a variant."""

import re
from collections.abc import Callable
from math import ceil, floor, log10

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from memory_bandit.evaluation.table import figures, metrics_of, number, remarks
from memory_bandit.state import Json

_LEFT, _RIGHT = 210, 590  # of the axis, in pixels
_MOST_DOTS = 300
_LONGEST_NAME = 26
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def plot(report: Json) -> str:
    templates = Environment(
        loader=PackageLoader(__package__ or "", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    values = {
        metric: {value for own in _estimates(report, metric) for value in own["values"]}
        for metric in metrics_of(report)
    }
    varied = [metric for metric in values if len(values[metric]) > 1] or [*values]
    same = [f"{one} {number(min(values[one]), one)}" for one in values if one not in varied]
    unplotted = [f"The same for every {report['unit']}: {', '.join(same)}."] if same else []
    return templates.get_template("plot.svg.jinja").render(
        panels=[_panel(report, metric) for metric in varied],
        variants=len(report["variants"]),
        remarks=[_NOT_XML.sub(" ", remark) for remark in (*unplotted, *remarks(report))],
        unit=report["unit"],
        left=_LEFT,
        right=_RIGHT,
    )


def _estimates(report: Json, metric: str) -> list[Json]:
    return [one["metrics"][metric] for one in report["variants"] if metric in one["metrics"]]


def _panel(report: Json, metric: str) -> Json:
    shown = _estimates(report, metric)
    reach = [v for own in shown for v in (*own["values"], own["low"], own["high"]) if v is not None]
    ticks = _ticks(0, 1) if metric == "success" else _ticks(min(reach), max(reach))

    def place(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    form = ".0%" if metric == "success" else ",.10g"
    return {
        "title": metric,
        "ticks": [(place(tick), format(tick, form)) for tick in ticks],
        "rows": [_row(variant, metric, place) for variant in report["variants"]],
    }


def _row(variant: Json, metric: str, place: Callable[[float], float]) -> Json:
    name = _NOT_XML.sub(" ", variant["name"])
    own, versus = variant["metrics"].get(metric), variant["differences"].get(metric)
    row = {"name": name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]}
    if own is None:
        return row
    values = own["values"][:_MOST_DOTS]
    heights = np.random.default_rng(0).uniform(-8, 8, len(values)).round(1).tolist()
    return row | {
        "dots": list(zip(map(place, values), heights, strict=True)),
        "mean": place(own["mean"]),
        "interval": own["low"] is not None and (place(own["low"]), place(own["high"])),
        "figure": figures(own, metric)[0],
        "versus": versus and figures(versus, metric, "+"),
        "significant": bool(versus and versus["significant"]),
    }


def _ticks(low: float, high: float) -> list[float]:
    """Return a few round numbers, from at or below `low` to at or above `high`."""
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    power = 10.0 ** floor(log10((high - low) / 5))
    step = next(power * times for times in (1, 2, 5, 10) if (high - low) / (power * times) <= 5)
    return [count * step for count in range(floor(low / step), ceil(high / step) + 1)]
