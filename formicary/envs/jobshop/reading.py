"""A job shop from the benchmarks' format, from a table of operations, or from arrays."""

import contextlib
import dataclasses
import itertools
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError, amounts, at_most, known_names
from formicary.envs.formats import headers
from formicary.envs.formats.files import Source
from formicary.envs.formats.headed import has_roles, headed_table, header_among, role_columns
from formicary.envs.formats.lines import numbers_in, rows_of_numbers
from formicary.envs.formats.rows import ROWS_TO_JUDGE, WORKBOOKS, text_rows, workbook_rows
from formicary.envs.formats.tables import Table, table_of_columns
from formicary.envs.jobshop.problem import (
    MAX_JOBS,
    MAX_MACHINES,
    MAX_OPERATIONS,
    JobShop,
    refuse_bad_machines,
)
from formicary.envs.problem import CLEAR, LIKELY
from formicary.envs.tsp.formats.objects import table_of

MOST_BYTES = 20_000_000
JOB = (r"(job|(work )?order|product|part)( (id|name|no|nr|number))?", r"job")
MACHINE = (r"(machine|resource|work ?(cent(er|re)|station))( (id|name|no|nr|number))?", r"machine")
_STEP = (
    r"(step|seq(uence)?|op(eration)?|order|task|stage|position)( (id|no|nr|number|index))?",
    r"step|sequence",
)
_DURATION = (
    r"((processing|process|run|op(eration)?) )?time|hours|minutes|seconds|days|duration",
    r"duration",
)
_NAMING = {"job": JOB, "machine": MACHINE}
_ROLES = _NAMING | {"duration": _DURATION}
_OTHER_CONDITIONS = (
    r"(?!)",
    r"release|setup|priority|available|availability|depends|alternatives?|start|end",
)
_EXAMPLE_JOBS, _EXAMPLE_MACHINES = 20, 15


def _is_shop(header: Sequence[str]) -> bool:
    return has_roles(header, _NAMING) and not headers.names_columns(header)


def _is_table(source: Any) -> bool:
    """A data frame, a dict of columns, or a list of records."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    names = itertools.islice(first, 1000) if isinstance(first, Mapping) else getattr(first, "columns", ())
    return _is_shop(list(map(str, names)))


def _counts_in(cells: list[str]) -> list[int]:
    counts = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    return counts if len(counts) == len(cells) == 2 and all(counts) else []


def _claim_of_file(source: Source, sheet: str | None) -> int:
    if source.path.stat().st_size > MOST_BYTES and source.suffix in WORKBOOKS:
        return 0
    head = source.head[:100_000]
    rows = workbook_rows(source, sheet) if source.suffix in WORKBOOKS else text_rows(head)[0]
    top_rows = list(itertools.islice(rows, ROWS_TO_JUDGE))
    if header := header_among(top_rows, _NAMING):
        return CLEAR * _is_shop(header.cells)
    if header := header_among(top_rows, {"job": (r"job", r"job"), "duration": _DURATION}):  # to refuse it
        return LIKELY * (not headers.names_columns(header.cells))
    top = [row.cells for row in itertools.islice(rows_of_numbers(head)[0], 2)]
    return LIKELY * bool(top[1:] and (counts := _counts_in(top[0])) and len(top[1]) == 2 * counts[1] > 2)


def claim(source: Any, sheet: str | None) -> int:
    if isinstance(source, Source):
        with contextlib.suppress(InputError):
            return _claim_of_file(source, sheet)
        return 0
    arrays = isinstance(source, Mapping) and "machines" in source and "durations" in source
    return CLEAR * (arrays or _is_table(source))


def _parse(source: Source) -> JobShop:
    """The numbers of jobs and machines, then a line for each job with its pairs of machine and duration."""
    rows, separator = rows_of_numbers(source.text(MOST_BYTES))
    if not (first := next(rows, None)) or not (counts := _counts_in(first.cells)):
        raise InputError(
            f"line {first.line if first else 1}: expected the numbers of jobs and of machines, or a table "
            "with the columns job, machine and duration"
        )
    jobs, machines = counts
    at_most("jobs", jobs, MAX_JOBS)
    at_most("machines", machines, MAX_MACHINES)
    at_most("operations", jobs * machines, MAX_OPERATIONS)
    body = list(rows)
    for row in body:
        if len(row.cells) != 2 * machines:
            raise InputError(
                f"line {row.line} has {len(row.cells)} numbers, but should have {machines} pairs"
            )
    if len(body) != jobs:
        raise InputError(f"line {first.line} announces {jobs} jobs, but {len(body)} follow")
    values, lines = numbers_in(body, separator)
    numbers, durations = values[::2], values[1::2]
    from_one = bool(numbers.min() == 1 and numbers.max() == machines)
    refuse_bad_machines(numbers - from_one, lambda each: f"line {lines[2 * each]}: a machine", 0, machines)
    amounts(durations, lambda each: f"line {lines[2 * each]}: a duration")
    names = list(map(str, range(1, machines + 1))) * from_one
    return JobShop(
        (numbers - from_one).reshape(jobs, -1),
        durations.reshape(jobs, -1),
        machine_names=names,
        name=source.name,
    )


def _numbered(table: Table, column: int, what: str, most: int) -> tuple[list[str], Array]:
    """The names in a column, and each row's number among them."""
    cells = table.text(column)
    names, folded = list(dict.fromkeys(cells)), dict[str, str]()
    at_most(f"{what}s", len(names), most)
    for name in names:
        if not name:
            raise InputError(f"{table.where(cells.index(name), column)}: the {what} is missing")
        if (
            other := folded.setdefault(
                " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split()), name
            )
        ) != name:
            raise InputError(
                f"{table.where(cells.index(name), column)}: {name!r} and {other!r} may be one {what} or two; "
                "write them alike, or less alike"
            )
    if all(name.isdecimal() and len(name) < 10 for name in names):
        names.sort(key=int)
    numbers = {name: number for number, name in enumerate(names)}
    return names, np.array([numbers[cell] for cell in cells])


def _order_of_rows(table: Table, jobs: Array, columns: list[int]) -> Array:
    """By job and, if some columns number the steps, by those."""
    orders = [np.lexsort((table.numbers([column])[:, 0], jobs)) for column in columns]
    for column, order in zip(columns, orders, strict=True):
        steps = table.numbers([column])[order, 0]
        for row in order[1:][(np.diff(jobs[order]) == 0) & (np.diff(steps) == 0)]:
            raise InputError(
                f"{table.where(row, column)}: the job has this step twice, and a choice of machines is not "
                f"supported; if the column does not number the steps, pass --ignore {table.name_of(column)}"
            )
        if (order != orders[0]).any():
            listed = " and ".join(map(table.name_of, columns))
            raise InputError(
                f"the columns {listed} put the steps in different orders; leave one out with --ignore"
            )
    return orders[0] if orders else np.argsort(jobs, kind="stable")


def _of_table(whole: Table, ignore: Sequence[str], name: str) -> JobShop:
    at_most("operations", len(whole), MAX_OPERATIONS)
    ignored, titles = {whole.column_called(each) for each in ignore}, whole.header or []
    # A column without a name is the index that pandas writes.
    ignored |= (
        {0} if titles and not titles[0] and whole.text(0) == list(map(str, range(len(whole)))) else set()
    )
    table = dataclasses.replace(
        whole, header=["" if each in ignored else title for each, title in enumerate(titles)]
    )
    header, used = table.header or [], role_columns(table, _ROLES)
    others = [column for column in range(len(header)) if column not in used]
    steps = [
        each for each in headers.columns_for(_STEP, header) if each in others and not table.is_worded(each)
    ]
    conditions = headers.columns_for("constraint", header) + headers.columns_for(_OTHER_CONDITIONS, header)
    for column in set(others) - ignored - set(steps):
        if not table.is_blank(column).all() and (column in conditions or not table.is_worded(column)):
            raise InputError(
                f"the column {table.name_of(column)} would have no effect, since a job shop has only jobs, "
                f"steps, machines and durations; to do without it, pass --ignore {table.name_of(column)}"
            )
    job_names, jobs = _numbered(table, used[0], "job", MAX_JOBS)
    machine_names, machines = _numbered(table, used[1], "machine", MAX_MACHINES)
    durations, order = table.numbers(used[2:])[:, 0], _order_of_rows(table, jobs, steps)
    amounts(durations, lambda row: f"{table.where(row, used[2])}: the duration")
    notes = [
        (titles[each], [cells[row] for row in order])
        for each in others
        if titles[each]
        for cells in [table.text(each)]
    ]
    unit = headers.unit_in(header[used[2]])
    return JobShop(
        machines[order], durations[order], jobs[order], job_names, machine_names, unit, notes, name
    )


def _example() -> JobShop:
    """Every job passes through one half of the machines before the other, which makes a shop hard."""
    generator, halves = np.random.default_rng(0), np.arange(_EXAMPLE_MACHINES) // (_EXAMPLE_MACHINES / 2)
    machines = np.argsort(halves + generator.random((_EXAMPLE_JOBS, _EXAMPLE_MACHINES)), axis=1)
    return JobShop(machines, generator.integers(1, 100, machines.shape), name="jobshop")


def _table_in(source: Any, sheet: str | None) -> Table | None:
    if isinstance(source, Source):
        return headed_table(source, _NAMING, MOST_BYTES, sheet)
    if not _is_table(source):
        return None
    return (
        table_of_columns(list(source), source.values()) if isinstance(source, Mapping) else table_of(source)
    )


def _of_arrays(source: Any) -> JobShop:
    if isinstance(source, Mapping):
        known_names(source, [field.name for field in dataclasses.fields(JobShop)])
        return JobShop(**dict[str, Any](machines=None, durations=None) | dict(source))
    if not isinstance(source, tuple | list) or len(source) != 2:
        raise InputError(
            "a job shop is a table of job, machine and duration, or two arrays: machines and durations"
        )
    return JobShop(*source)


def read_problem(source: Any, sheet: str | None, ignore: Sequence[str]) -> JobShop:
    is_file = isinstance(source, Source)
    is_workbook = is_file and source.suffix in WORKBOOKS
    if sheet is not None and not is_workbook:
        raise InputError("sheet has no meaning for a problem of this form")
    if (table := _table_in(source, sheet)) is not None:
        return _of_table(table, ignore, source.name if is_file else "jobs")
    if is_workbook:
        raise InputError("no row names the columns job, machine and duration")
    if ignore:
        raise InputError("ignore has no meaning for a problem of this form")
    return _parse(source) if is_file else _example() if source is None else _of_arrays(source)
