"""A routing problem from a CVRPLIB file, or from whatever gives a TSP its cities, with demands."""

import dataclasses
import os
import re
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError
from formicary.core.options import options_of
from formicary.envs.cvrp import cvrplib
from formicary.envs.cvrp.problem import CVRP
from formicary.envs.formats import headers
from formicary.envs.formats.files import Source
from formicary.envs.formats.tables import Table
from formicary.envs.tsp.formats import sources, tsplib
from formicary.envs.tsp.options import PlaceOptions
from formicary.envs.tsp.problem import TSP

_DEPOT = re.compile(r"\b(d[eé]p[oô]t|warehouse)\b", re.I)
_NO = ("", "0", "-", "no", "n", "false")
_EXAMPLE_CUSTOMERS, _EXAMPLE_CAPACITY = 200, 60


@dataclasses.dataclass
class _Sheet:
    """Takes what a table of stops says of demands, the depot and the capacity."""

    options: dict[str, Any]
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    blank: Array | None = None  #: which rows have no demand, as only the depot's may

    def take_columns(self, table: Table) -> Table:
        header, taken = table.header or [], self._demand_column(table)
        if taken:
            self.blank = np.isin(table.text(taken[0]), ("", "-"))
            self.fields["demands"] = np.zeros(len(table))
            self.fields["demands"][~self.blank] = table.with_rows(~self.blank).numbers(taken)[:, 0]
        for column in headers.columns_for("capacity", header)[:1]:
            values = np.unique(table.with_rows(~table.is_blank(column)).numbers([column]))
            if len(values) > 1:
                raise InputError(f"the column {table.name_of(column)} varies, but vehicles must be alike")
            self.fields |= {"capacity": float(values[0])} if len(values) else {}
            taken = [*taken, column]
        for column in headers.columns_for("service", header) if "longest_route" in self.options else ():
            raise InputError(
                f"the column {table.name_of(column)} would not count towards the longest route; "
                f"to do without it, pass --ignore {table.name_of(column)}"
            )
        if "depot" not in self.options and "demands" in self.fields:
            self.fields["depot"] = self._depot(table, self.fields["demands"] == 0)
        return table.with_columns([column for column in range(len(table.columns)) if column not in taken])

    def _demand_column(self, table: Table) -> list[int]:
        if "demands" in self.options:
            chosen = isinstance(self.options["demands"], str)
            return [table.column_called(self.options.pop("demands"))] if chosen else []
        found = [
            each for each in headers.columns_for("demand", table.header or []) if not table.is_worded(each)
        ]
        found = found or headers.columns_for("demand", table.header or [])
        if len(found) > 1:
            raise InputError(
                f"the columns {', '.join(map(table.name_of, found))} could each hold the demands, "
                "and a vehicle has one capacity; choose with --demands"
            )
        return found

    def _depot(self, table: Table, idle: Array) -> int:
        """The row that is marked or called so, or else the only one without a demand, or else the first."""
        flags = headers.columns_for("depot", table.header or [])
        marks = [~np.isin(np.strings.lower(table.text(column)), _NO) for column in flags]
        worded = [table.text(each) for each in range(len(table.columns)) if table.is_worded(each)]
        called = [
            row
            for row, cells in enumerate(zip(*worded, strict=True))
            if any(map(_DEPOT.search if idle[row] else _DEPOT.fullmatch, cells))
        ]
        marked = [row for mark in marks if not mark.all() for row in np.flatnonzero(mark).tolist()] or called
        if len(marked) > 1 or any(
            mark.all() and len({*table.text(each)}) > 1 for each, mark in zip(flags, marks, strict=True)
        ):
            raise InputError("the table has several depots, and only one is supported")
        if not (marked or idle[0] or idle.sum() == 1):
            raise InputError(
                "which stop is the depot? Call it depot, or give it alone no demand, or pass --depot"
            )
        return marked[0] if marked else int(idle.argmax())


def _example() -> CVRP:
    generator = np.random.default_rng(0)
    stops = TSP(generator.integers(1000, size=(_EXAMPLE_CUSTOMERS + 1, 2)), metric="rounded")
    return CVRP(stops, generator.integers(1, 10, _EXAMPLE_CUSTOMERS), _EXAMPLE_CAPACITY, name="cvrp")


def _stated(source: Any) -> dict[str, Any]:
    """The fields of a source that is a routing problem in itself."""
    if source is None or isinstance(source, CVRP):
        return (source or _example()).fields()
    if isinstance(source, Source) and CVRP.claim(source, {}) and sources.is_tsplib(source):
        tsplib.refuse_oversized(source.head)
        return cvrplib.parse_instance(source.text(), source.name)
    return {}


def read_problem(source: Any, options: dict[str, Any]) -> CVRP:
    """Options stand above what the source says."""
    placing = {name: options.pop(name) for name in options_of(PlaceOptions) if name in options}
    initial, fields, sheet = options.pop("initial", None), _stated(source), _Sheet(options)
    stops = sources.read_problem(fields.get("stops", source), placing, sheet.take_columns)
    fields = {"name": stops.name} | fields | sheet.fields | options | {"stops": stops}
    if "demands" not in fields or isinstance(fields["demands"], str):
        raise InputError(
            "a routing problem needs demands: a table of stops with such a column (name it with --demands), "
            "or in Python a list of numbers"
        )
    if "capacity" not in fields:
        raise InputError("a routing problem needs the capacity of a vehicle; pass --capacity")
    problem = CVRP(**fields)
    for row in np.flatnonzero(sheet.blank) if sheet.blank is not None else ():
        if row != problem.depot:
            raise InputError(f"{stops.label(row)} has no demand; write 0 if it needs only a visit")
    if isinstance(initial, str | os.PathLike):
        from formicary.envs.cvrp.answers import load_routes

        initial = load_routes(initial, problem).tour
    return problem if initial is None else problem.replace(initial=initial)
