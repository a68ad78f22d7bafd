"""Writing schedules as JSON and tables, and reading and checking them."""

import contextlib
import dataclasses
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError, PathLike
from formicary.envs.formats.files import Source, find, reading
from formicary.envs.formats.headed import headed_table, numbers_by_name, role_columns
from formicary.envs.formats.headers import columns_for
from formicary.envs.formats.tables import Table
from formicary.envs.formats.writing import table_text
from formicary.envs.jobshop.problem import JobShop, tidy
from formicary.envs.jobshop.reading import JOB, MACHINE, MOST_BYTES

_ROLES = {"job": JOB, "machine": MACHINE, "start": (r"(start|begin)( time)?", r"start")}
_ROUNDING = 1e-12  #: of the makespan, by which fractions may overlap


def _columns(problem: JobShop, score: dict[str, Any]) -> dict[str, list[Any]]:
    starts, (jobs, machines) = np.concatenate(score["starts"]).astype(float), problem.labels()
    times = {"start": starts, "end": starts + problem.durations, "duration": problem.durations}
    columns: dict[str, list[Any]] = {
        "job": [jobs[job] for job in problem.jobs],
        "step": (problem.steps + 1).tolist(),
        "machine": [machines[machine] for machine in problem.machines],
        **{name: list(map(tidy, values.tolist())) for name, values in times.items()},
        **({"unit": [problem.unit] * len(starts)} if problem.unit else {}),
    }
    for title, cells in problem.notes:
        if list(map(str, columns.get(title.lower(), ()))) != list(cells):
            while title.casefold() in map(str.casefold, columns):
                title += " (input)"
            columns[title] = list(cells)
    return columns


def writer_for(problem: JobShop, path: PathLike) -> Callable[[dict[str, Any]], str]:
    def with_operations(score: dict[str, Any]) -> str:
        columns = _columns(problem, score)
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return json.dumps(score | {"operations": rows}, ensure_ascii=False)

    if (ending := Path(path).suffix.lower()) not in (".csv", ".json"):
        raise InputError(f"{path}: a schedule is written as .csv or .json")
    return with_operations if ending == ".json" else lambda score: table_text(_columns(problem, score))


def _called(problem: JobShop, operation: Any) -> str:
    return f"step {problem.steps[operation] + 1} of job {problem.labels()[0][problem.jobs[operation]]}"


def _from_table(table: Table, problem: JobShop) -> Array:
    """A job's visits to one machine are matched with its rows in the order of their starts."""
    header = ["" if "(input)" in title else title for title in table.header or []]
    table = dataclasses.replace(table, header=header)
    *naming, column = role_columns(table, _ROLES)
    jobs, machines = (
        numbers_by_name(table, each, names, role)
        for each, names, role in zip(naming, problem.labels(), _ROLES, strict=False)
    )
    given, waiting = table.numbers([column])[:, 0], dict[tuple[int, int], list[int]]()
    operation: Any
    for operation in reversed(range(len(problem.jobs))):
        waiting.setdefault((problem.jobs[operation], problem.machines[operation]), []).append(operation)
    rows = np.full(len(problem.jobs), -1)
    for row in np.argsort(given, kind="stable"):
        if not (operations := waiting.get((jobs[row], machines[row]))):
            raise InputError(f"{table.where(row)}: that job has no such operation, or no further one")
        rows[operations.pop()] = row
    for operation in np.flatnonzero(rows < 0):
        raise InputError(f"{_called(problem, operation)} is missing")
    for name, pattern, right in (
        ("end", "end|finish", given[rows] + problem.durations),
        ("duration", "duration", problem.durations),
    ):
        for each in columns_for((pattern, "(?!)"), header):
            for operation in np.flatnonzero(~np.isclose(table.numbers([each])[rows, 0], right, 1e-9, 0)):
                raise InputError(
                    f"{table.where(rows[operation], each)}: the {name} should be {tidy(right[operation])}"
                )
    return given[rows]


def _listed(source: Source, problem: JobShop) -> Array:
    if not source.head.lstrip().startswith(("{", "[")):
        if (table := headed_table(source, _ROLES, MOST_BYTES)) is None:
            raise InputError("expected JSON, or a table with the columns job, machine and start")
        return _from_table(table, problem)
    content = source.json()
    by_job: Any = content.get("starts") if isinstance(content, dict) else content
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if list(map(len, by_job)) == np.diff(problem.firsts).tolist():
            return np.array([float(start) for own in by_job for start in own])
    raise InputError("starts must have a list for each job, with a number for each of its operations")


def _refuse_infeasible(problem: JobShop, starts: Array) -> None:
    for operation in np.flatnonzero(~((starts >= 0) & (starts < np.inf))):
        raise InputError(f"{_called(problem, operation)} starts at {starts[operation]:g}")
    ends = starts + problem.durations
    slack = _ROUNDING * ends.max() * bool((problem.durations % 1).any())
    by_machine = np.lexsort((ends, starts, problem.machines))
    for order, groups, what in ((np.arange(len(starts)), problem.jobs, 0), (by_machine, problem.machines, 1)):
        earlier, later = order[:-1], order[1:]
        for pair in np.flatnonzero(
            (groups[earlier] == groups[later]) & (starts[later] < ends[earlier] - slack)
        ):
            one, other = earlier[pair], later[pair]
            place = f" on machine {problem.labels()[1][problem.machines[one]]}" * what
            raise InputError(
                f"{_called(problem, other)} starts at {tidy(starts[other])}{place}, "
                f"before {_called(problem, one)} ends at {tidy(ends[one])}"
            )


def load_starts(path: PathLike, problem: JobShop) -> Array:
    """By operation. They must be feasible."""
    with reading(find(path)) as source:
        _refuse_infeasible(problem, starts := _listed(source, problem))
        return starts
