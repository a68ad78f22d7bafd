"""Lists of edges. A pair of cities that is not listed has no edge."""

from collections.abc import Sequence

import numpy as np

from formicary.core.checks import Array, InputError, at_most, one_of
from formicary.envs.formats import headers
from formicary.envs.formats.tables import Table
from formicary.envs.tsp.checks import MAX_MATRIX_CITIES, tidy_name
from formicary.envs.tsp.formats.places import refuse_constraints
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP


def could_be_edges(values: Array) -> bool:
    """Whether rows of three numbers are two cities, numbered from 0 or 1, and their distance."""
    ends, cities = values[:, :2], np.unique(values[:, :2])
    loops = ends[:, 0] == ends[:, 1]
    numbered = cities[0] in (0, 1) and np.array_equal(cities, cities[0] + np.arange(len(cities)))
    return numbered and not values[loops, 2].any() and len(np.unique(ends, axis=0)) == len(ends)


def is_directed(listed: Array, reading: Reading) -> bool:
    """Whether edges are one-way. `listed` is a mask of the matrix, without its diagonal."""
    if (directed := reading.take("directed")) is not None:
        return one_of("directed", directed, (True, False))
    if (listed & listed.T).any():
        return True
    every_pair = np.count_nonzero(listed) == len(listed) * (len(listed) - 1) // 2
    # An open path may have one city with no way out, and one with no way in.
    stranded = max(np.count_nonzero(~listed.any(axis=axis)) for axis in (0, 1))
    if every_pair or stranded > reading.open_path:
        return False
    raise InputError("no edge is listed both ways, so say which they are: --directed or --undirected")


def of_edges(
    size: int,
    ends: Array,
    lengths: Array,
    reading: Reading,
    names: Sequence[str] | None = None,
    unit: str | None = None,
) -> TSP:
    """`ends` are two rows of city numbers."""
    at_most("cities in a matrix", size, MAX_MATRIX_CITIES)
    kept = ends[0] != ends[1]
    (tails, heads), lengths = ends[:, kept], lengths[kept]
    listed = np.zeros((size, size), bool)
    listed[tails, heads] = True
    if not is_directed(listed, reading):
        tails, heads, lengths = np.append(tails, heads), np.append(heads, tails), np.tile(lengths, 2)
    matrix = np.full((size, size), np.inf)
    matrix[tails, heads] = lengths
    for edge in np.flatnonzero(~((matrix[tails, heads] == lengths) & (lengths >= 0)))[:1]:
        tail, head = (repr(names[city]) if names else city for city in (tails[edge], heads[edge]))
        other = matrix[tails[edge], heads[edge]]
        trouble = f"both {lengths[edge]:g} and {other:g}" if lengths[edge] >= 0 else f"{lengths[edge]:g}"
        raise InputError(f"the edge from {tail} to {head} has the length {trouble}")
    return TSP(matrix=matrix, name=reading.name, city_names=names, unit=unit)  # type: ignore[arg-type]


def of_columns(table: Table, columns: Sequence[int], reading: Reading) -> TSP:
    """Cities are numbered as they first appear or, if they are numbers, in rising order."""
    tails, heads, lengths = columns
    for column in (tails, heads):
        for row in np.flatnonzero(table.is_blank(column))[:1]:
            raise InputError(f"{table.where(row, column)}: an edge needs both of its cities")
    labels = [label for pair in zip(table.text(tails), table.text(heads), strict=True) for label in pair]
    distinct = list(dict.fromkeys(labels))
    if all(map(str.isdecimal, distinct)):
        distinct.sort(key=int)
    numbers: dict[str, int] = {}
    number_of = {label: numbers.setdefault(tidy_name(label).casefold(), len(numbers)) for label in distinct}
    names = list({number: label for label, number in reversed(number_of.items())}.items())
    ends = np.array([number_of[label] for label in labels]).reshape(-1, 2).T
    unit = headers.unit_in(table.header[lengths]) if table.header else None
    return of_edges(
        len(numbers),
        ends,
        table.numbers([lengths])[:, 0],
        reading,
        [label for _, label in sorted(names)],
        unit,
    )


def of_named_columns(table: Table, reading: Reading) -> TSP:
    header = table.header or []
    refuse_constraints(table)
    positions = {
        column for pair in headers.AXES for axis in pair for column in headers.columns_for(axis, header)
    }
    tails, heads = (
        [column for column in headers.columns_for(role, header) if column not in positions]
        for role in ("from", "to")
    )
    if not (tails and heads):
        raise InputError(
            "the columns hold more than one pair of coordinates; leave the others out with --ignore"
        )
    others = set(range(len(header))).difference(tails, heads, positions, headers.columns_for("id", header))
    numeric = [column for column in sorted(others) if header[column] and not table.is_worded(column)]
    lengths = [column for column in headers.columns_for("cost", header) if column in others] or numeric
    if len(lengths) != 1:
        choice = f"; leave all but one of {', '.join(map(table.name_of, lengths))} out with --ignore"
        raise InputError(f"a list of edges needs one column of distances{choice * bool(lengths)}")
    alike = sorted(
        heads, key=lambda column: table.is_worded(column) != table.is_worded(tails[0])
    )  # names with names
    return of_columns(table, (tails[0], alike[0], lengths[0]), reading)
