"""`study`: run a plan, or the thesis's experiments, and write up the results."""

import os
from pathlib import Path
from typing import Any

from formicary.core.checks import PathLike
from formicary.runners.agreement import insist_on_agreement
from formicary.runners.studies import statistics, thesis, thesis_tables, writing
from formicary.runners.studies.plan import plan_called, quick_version, read_plan
from formicary.runners.studies.trials import run_trials, set_up, solve_trial
from formicary.runners.transport import Threads, connect


def study(
    plan: PathLike, out: PathLike, quick: bool = False, progress: bool = False, comm: Any = None
) -> Path:
    """Run the trials of a TOML file, or of ``"thesis"`` or ``"sharing"``, that `out` does not hold yet.

    Returns the path of the write-up. CSV files and plots lie beside it. `comm` is as in `solve`.
    """
    with connect(comm) as transport:
        insist_on_agreement(
            transport, lambda: {"plan": os.fspath(plan), "out": os.fspath(out), "quick": quick}
        )
        return _study(plan, Path(out), quick, progress, transport)


def _study(plan: PathLike, folder: Path, quick: bool, progress: bool, transport: Threads) -> Path:
    of_thesis = plan == "thesis"
    path = transport.locally(lambda: plan_called(plan))
    trials, pairs = transport.from_root(lambda: (thesis.plan(quick), None) if of_thesis else read_plan(path))
    if quick and not of_thesis:
        trials = quick_version(trials)
    # Every configuration is checked before the first trial, not an hour into the study.
    transport.locally(
        lambda: [bool(set_up(each)) for each in {(t.problem, t.configuration): t for t in trials}.values()]
    )
    figures = run_trials(trials, {"solve": solve_trial, **thesis.MEASURES}, folder, transport, progress)

    def write_up() -> None:
        rows = [
            {"problem": trial.problem, "configuration": trial.configuration, "seed": trial.seed, **measured}
            for trial, measured in zip(trials, figures, strict=True)
        ]
        groups = statistics.grouped(trials, figures)
        solved = {key: own for key, own in groups.items() if "cost" in own}
        summary = statistics.summary(solved)
        problems = dict.fromkeys(problem for problem, _ in solved)
        listed = [(problem, first, second) for problem in problems for first, second in pairs or ()]
        tests = statistics.comparisons(solved, thesis.pairs(solved) if of_thesis else listed or None)
        for name, table in (("trials", rows), ("summary", summary), ("tests", tests)):
            writing.write_csv(folder / f"{name}.csv", table)
        opening = (
            thesis_tables.sections(groups, folder)
            if of_thesis
            else {"Costs": writing.markdown_table(summary)}
        )
        sections = {
            **opening,
            "Mann-Whitney tests, with Holm's correction": writing.markdown_table(tests),
            "Plots": writing.plot_costs(folder, solved),
        }
        text = "".join(f"\n## {title}\n\n{body}" for title, body in sections.items())
        (folder / "study.md").write_text(f"# Study\n{text}", "utf-8")

    transport.from_root(write_up)
    return folder / "study.md"
