"""`study`: run a plan, or the thesis's experiments, and write up the results."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from formicary.core.checks import PathLike
from formicary.runners.agreement import insist_on_agreement
from formicary.runners.studies import thesis
from formicary.runners.studies.plan import Plan, plan_called, plan_of, read_plan
from formicary.runners.studies.trials import run_trials, set_up, solve_trial
from formicary.runners.transport import Threads, connect


def study(
    plan: PathLike | Mapping[str, Any],
    out: PathLike,
    quick: bool = False,
    progress: bool = False,
    comm: Any = None,
) -> Path:
    """Run those trials of a plan that `out` does not hold yet.

    The plan is a TOML file, a dict with the same keys, ``"thesis"`` or ``"sharing"``. Returns the path of the
    write-up. Tables and plots lie beside it. `comm` is as in `solve`.
    """
    with connect(comm) as transport:
        insist_on_agreement(
            transport, lambda: {"plan": _identity(plan), "out": os.fspath(out), "quick": quick}
        )
        return _study(plan, Path(out), quick, progress, transport)


def _identity(plan: PathLike | Mapping[str, Any]) -> Any:
    if not isinstance(plan, Mapping):
        return os.fspath(plan)
    trials, *others = plan_of(plan, Path())
    return [*(trial.key for trial in trials), others]


def _study(
    given: PathLike | Mapping[str, Any], folder: Path, quick: bool, progress: bool, transport: Threads
) -> Path:
    if of_thesis := given == "thesis":
        plan = transport.from_root(lambda: Plan(thesis.plan(quick)))
    elif isinstance(given, Mapping):
        plan = transport.from_root(lambda: plan_of(given, Path()))
    else:
        path = transport.locally(lambda: plan_called(given))
        plan = transport.from_root(lambda: read_plan(path))
    if quick and not of_thesis:
        plan = plan.shortened()
    # Every configuration is checked before the first trial, not an hour into the study.
    samples = {(trial.problem, trial.configuration): trial for trial in plan.trials}
    optima = transport.locally(lambda: {key: set_up(trial)[0].optimum for key, trial in samples.items()})
    figures = run_trials(plan.trials, {"solve": solve_trial, **thesis.MEASURES}, folder, transport, progress)

    def write() -> Path:
        from formicary.runners.studies.write_up import write_up

        return write_up(folder, plan, figures, optima, of_thesis)

    return transport.from_root(write)
