"""An evaluation's figures in words, for the terminal and for the plot."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import floor, log10

from rich.cells import cell_len

from memory_bandit.evaluation.comparison import METRICS
from memory_bandit.state import Json


def table(report: Json) -> str:
    if not report["used"]:
        return "\n".join(remarks(report))
    first, rows = report["variants"][0]["name"], []
    for metric in metrics_of(report):
        for variant in report["variants"]:
            own, versus = variant["metrics"].get(metric), variant["differences"].get(metric)
            rows.append(
                [
                    metric if variant["name"] == first else "",
                    variant["name"],
                    *(figures(own, metric) if own else ["none", ""]),
                    *(figures(versus, metric, "+") if versus else ["", ""]),
                    "*" if versus and versus["significant"] else "",
                ]
            )
    versus_first = "difference" if report["comparisons"] else ""
    header = ["", "variant", "mean", "interval", versus_first, versus_first and "interval", ""]
    return "\n".join([*_aligned([header, *rows]), "", *remarks(report)])


def metrics_of(report: Json) -> list[str]:
    return [m for m in METRICS if any(m in variant["metrics"] for variant in report["variants"])]


def figures(estimate: Json, metric: str, sign: str = "") -> list[str]:
    """Return the mean and its interval."""
    mean, low, high = (estimate[key] for key in ("mean", "low", "high"))
    if low is None:
        return [number(mean, metric, sign), ""]
    return [
        number(mean, metric, sign),
        f"{number(low, metric, sign)} to {number(high, metric, sign)}",
    ]


def number(value: float, metric: str, sign: str = "") -> str:
    """Format a number to at least three significant digits."""
    if metric == "success":
        return f"{value:{sign if value else ''}z.0%}"
    if not value:
        return "0"
    return f"{value:{sign}z,.{min(max(2 - floor(log10(abs(value))), 0), 6)}f}"


def remarks(report: Json) -> Iterator[str]:
    """Return what a reader must know to read the figures rightly."""
    unit, used, planned, alpha = (report[key] for key in ("unit", "used", "planned", "alpha"))
    if not used:
        yield f"No {unit} has finished under every variant yet, so there is nothing to compare."
        return
    if used < planned:
        yield (
            f"INCOMPLETE: only the first {used:,} of {planned:,} {unit}s count, "
            "as a run of the next one is unfinished."
        )
    yield f"Means over {used:,} {unit}{'s' * (used > 1)}, with {100 * (1 - alpha):g}% intervals."
    if "cost" in metrics_of(report):
        yield "The cost is in US dollars for a run."
    if comparisons := report["comparisons"]:
        yield f"Differences are from `{report['variants'][0]['name']}`, paired by {unit}."
        yield (
            f"* marks a significant one. Between identical variants, the chance of any * in all "
            f"{comparisons} is at most {100 * alpha:g}%."
        )
        if used < report["needed"]:
            yield f"Too few {unit}s: it takes {report['needed']} to show any difference."
    if stopped := sum(run.get("status") == "stopped" for run in report["runs"]):
        yield f"Runs ended by --max-turns or by missed turns count as failures: {stopped:,} here."
    stops = Counter[str]()
    for run in report["runs"]:
        stops[run["variant"]] += run.get("stopped_by_rules", 0)
    for variant, count in (+stops).items():
        yield f"Calls and replies that rules stopped under `{variant}`: {count:,}."
    scored = {run["score"] is not None for run in report["runs"] if run["finished"]}
    if len(scored) > 1:
        yield "Some runs have no score. A variant with such a run shows none."
    for model in sorted({one["model"] for one in report["variants"] if one["rule_based"]}):
        yield f"`{model}` is a rule-based player. Its figures say nothing about language models."


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            gap + cell if place in (2, 4) else cell + gap  # the means are flush right
            for place, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        ]
        yield "  ".join(cells).rstrip()
