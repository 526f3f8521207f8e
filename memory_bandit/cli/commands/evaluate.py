"""`mbw eval`."""

import os
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from math import ceil, isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option

from memory_bandit.cli import options as opt
from memory_bandit.cli.ui.terminal import print_json, tell
from memory_bandit.common.text import printable
from memory_bandit.errors import InputError, MemoryBanditError
from memory_bandit.settings import IN_EVAL

if TYPE_CHECKING:
    from memory_bandit.evaluation.campaign import Campaign
    from memory_bandit.evaluation.comparison import Design
    from memory_bandit.evaluation.trials import Trial

DEFAULT_SEEDS = 20
_MOST_DEFAULT_JOBS = 4

Variants = Annotated[
    list[str] | None,
    Option(
        metavar="SPEC",
        help="configured, off, certain, no-rules, learn, no-learn, model=SPEC, agent=FILE, lang=ja "
        "and so on, or several joined by commas. Repeat it; the rest are compared with the first. "
        "Default: configured and off.",
    ),
]
Seeds = Annotated[
    int | None,
    Option(metavar="N", min=1, max=100_000, help="How many. Default: 20; with --cases, 1."),
]
Cases = Annotated[
    Path | None, Option(metavar="FILE", help="JSON Lines or CSV with `input` and `expected`.")
]
Jobs = Annotated[
    int | None, Option(metavar="N", min=1, max=64, help="Processes. Default: one a core, up to 4.")
]
Name = Annotated[
    str, Option(metavar="TEXT", help="Begins each thread's name. A new one starts afresh.")
]


@opt.with_options(opt.setting_options(IN_EVAL), opt.MAZE_OPTIONS, opt.TASK_OPTIONS)
def evaluate(
    command: Context,
    agent: opt.AgentName,
    variant: Variants = None,
    seeds: Seeds = None,
    seed: Annotated[int, Option(metavar="N", min=0, max=2**52, help="The first seed.")] = 0,
    cases: Cases = None,
    encoding: opt.Encoding = None,
    message: opt.Input = None,
    min_score: Annotated[
        float | None, Option(metavar="X", help="A success must score at least this.")
    ] = None,
    alpha: Annotated[
        float, Option(metavar="X", help="The error rate, 0.001 to 0.5, over all comparisons.")
    ] = 0.05,
    plot: Annotated[Path | None, Option(metavar="FILE.svg", help="Draw the result.")] = None,
    jobs: Jobs = None,
    name: Name = "eval",
    allow: Annotated[
        bool, Option("--allow", help="Allow calls that need approval. Default: refuse them.")
    ] = False,
    max_turns: Annotated[int, Option(metavar="N", help="For each run.")] = 200,
    max_calls: Annotated[int, Option(metavar="N", help="For all runs together.")] = 10_000,
    max_tokens: Annotated[int, Option(metavar="N", help="For all runs together.")] = 50_000_000,
    max_cost: Annotated[
        float | None, Option(metavar="X", help="US dollars, for all runs together.")
    ] = None,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Compare variants of an agent over many seeds or cases. Run it again to resume."""
    from memory_bandit.cli.ui.run_loop import EXIT_STATUS, INTERRUPTED
    from memory_bandit.evaluation.campaign import Campaign
    from memory_bandit.evaluation.comparison import compare
    from memory_bandit.evaluation.table import table
    from memory_bandit.evaluation.trials import MICROS, Cost

    _check_plot(plot)
    with redirect_stdout(sys.stderr):  # a user's module may print on import
        design = _design(command.params)
    campaign = Campaign(design.trials, _tell_progress)
    tell(f"{len(campaign.standings):,} runs, of which {campaign.finished:,} are finished already.")
    jobs = jobs or min(os.cpu_count() or 1, _MOST_DEFAULT_JOBS)
    ending = campaign.run(Cost(max_calls, max_tokens, ceil((max_cost or 1e9) * MICROS)), jobs)
    report, spent = compare(design, campaign.standings), campaign.spent
    if as_json:
        status = "stopped" if ending.status == "interrupted" else ending.status
        used = {"calls": spent.calls, "tokens": spent.tokens}
        print_json({"status": status, "reason": ending.reason, "spent": used, **report})
    else:
        print(printable(table(report)), flush=True)
    if plot and report["used"]:  # an empty one could replace an earlier result
        _write_plot(plot, report)
    tell(f"This invocation spent {spent.calls:,} calls and {spent.tokens:,} tokens.")
    if ending.reason:
        tell(f"{ending.reason}\nTo go on, run the same command again.")
    raise Exit({**EXIT_STATUS, "interrupted": INTERRUPTED}[ending.status])


def _design(given: Mapping[str, Any]) -> "Design":
    from memory_bandit.cli.choices import run_choices, task_options
    from memory_bandit.evaluation.cases import Case, check_names, read_cases
    from memory_bandit.evaluation.comparison import Design
    from memory_bandit.evaluation.trials import Terms
    from memory_bandit.evaluation.variants import DEFAULT_VARIANTS, agent_of, make_variants

    _check_numbers(given)
    file, message, name = given["cases"], given["message"], given["name"]
    if file and message is not None:
        raise InputError("Give --cases or --input, not both.")
    if message is not None and not message.strip():
        raise InputError("--input: must hold text")
    if not 0 < len(name) <= 100:
        raise InputError("--name: must have 1 to 100 characters")
    chosen: Mapping[str, Any] = run_choices(given)
    cases = (
        read_cases(Path(file), given["encoding"]) if file else [Case((message,) if message else ())]
    )
    variants = make_variants(
        given["variant"] or DEFAULT_VARIANTS,
        {"agent": given["agent"], **{key: chosen.get(key) for key in IN_EVAL}},
        lambda definition: task_options(given, definition),
        has_input=bool(cases[0].messages),
        warn=tell,
    )
    if file:
        check_names(cases, [agent_of(variant).toolbox for variant in variants], Path(file))
    count = given["seeds"] or (1 if len(cases) > 1 else DEFAULT_SEEDS)
    return Design(
        Terms(name, given["db"], given["max_turns"], given["allow"], bool(given["max_cost"])),
        variants,
        range(given["seed"], given["seed"] + count),
        cases,
        given["alpha"],
        given["min_score"],
    )


def _check_numbers(given: Mapping[str, Any]) -> None:
    if not 0.001 <= given["alpha"] <= 0.5:
        raise InputError("--alpha: must be from 0.001 to 0.5")
    if not isfinite(given["min_score"] or 0):
        raise InputError("--min-score: must be a number")


def _check_plot(path: Path | None) -> None:
    """Check that the plot can be written, before any run is paid for."""
    if path and (path.suffix.lower() != ".svg" or path.is_dir()):
        raise InputError(f"--plot: {path} must be a file whose name ends in .svg")
    if path and not path.parent.is_dir():
        raise InputError(f"--plot: there is no folder {path.parent}")


def _write_plot(path: Path, report: dict[str, Any]) -> None:
    from memory_bandit.evaluation.plot import plot

    try:
        path.write_text(plot(report), encoding="utf-8")
    except OSError as error:
        raise MemoryBanditError(f"{path}: {error.strerror}. The runs are saved.") from error
    tell(f"Wrote {path}.")


def _tell_progress(campaign: "Campaign", trial: "Trial") -> None:
    player = " (rule-based player)" * trial.variant.rule_based
    tell(f"[{campaign.finished:,}/{len(campaign.standings):,}] {trial.thread}{player}")
