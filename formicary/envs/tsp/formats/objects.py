"""Problems that are Python objects. Those of pandas and networkx are known by their attributes."""

import dataclasses
from collections.abc import Mapping, Sequence, Sized
from numbers import Real
from typing import Any

import numpy as np

from formicary.core.checks import Array, InputError, at_most
from formicary.envs.formats import headers
from formicary.envs.formats.tables import Table, table_of_columns
from formicary.envs.tsp.checks import MAX_MATRIX_CITIES, as_numbers, refuse_oversized
from formicary.envs.tsp.formats import edges, layouts, matrices, osrm
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP


def _frame_table(frame: Any) -> Table:
    refuse_oversized(frame, "the data frame", labels=5)
    index = getattr(frame, "index", None)
    if index is not None and index.nlevels > 1:
        return _frame_table(frame.reset_index())
    labels = list(frame.columns)
    columns = (
        [values for _, values in frame.items()] if index is not None else [frame[each] for each in labels]
    )
    if index is not None and (index.name or index.dtype.kind not in "iu" or _reorders(index, labels)):
        labels, columns = [index.name, *labels], [index, *columns]
    return table_of_columns(labels, columns)


def _reorders(index: Any, labels: list[Any]) -> bool:
    """An index of whole numbers only counts rows, unless it shuffles the labels of the columns."""
    rows, columns = (list(map(str, each)) if len(index) == len(labels) else [] for each in (index, labels))
    return sorted(rows) == sorted(columns) and not rows == columns == list(map(str, range(len(rows))))


def _mapping_table(source: Mapping[Any, Any]) -> Table:
    """Of columns, of positions, of records, or of each city's edges."""
    values = list(source.values())
    if not values or not all(isinstance(each, Sized) and not isinstance(each, str) for each in values):
        raise InputError("a dict must map the names of columns to their values, or names to positions")
    if all(isinstance(each, Mapping) for each in values):
        if headers.axes_in(list(map(str, values[0]))):
            return _records_table([{"name": name, **row} for name, row in source.items()])
        edges = [(tail, head, length) for tail, row in source.items() for head, length in row.items()]
        return _records_table([_edge_record(*edge) for edge in edges])
    positions = all(len(each) == 2 for each in values)
    if headers.names_columns(list(map(str, source))) and not (
        positions and isinstance(values[0], tuple) and values[2:]
    ):
        return table_of_columns(list(source), values)
    if not positions:
        raise InputError("a dict must have keys such as x and y, or map each name to two coordinates")
    return table_of_columns(["id", "", ""], [list(map(str, source)), *zip(*values, strict=True)])


def _edge_record(tail: Any, head: Any, length: Any) -> dict[str, Any]:
    return {
        "from": str(tail),
        "to": str(head),
        **(length if isinstance(length, Mapping) else {"weight": length}),
    }


def _records_table(records: Sequence[Mapping[Any, Any]]) -> Table:
    names = list({name: None for row in records for name in row})
    return table_of_columns(names, ([row.get(name) for row in records] for name in names))


def table_of(source: Any) -> Table | None:
    """For anything whose columns have names or hold text."""
    if hasattr(source, "columns"):
        return _frame_table(source)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return table_of_columns(source.dtype.names, (source[name] for name in source.dtype.names))
    if isinstance(source, Mapping):
        return _mapping_table(source)
    if not isinstance(source, list | tuple) or not source:
        return None
    refuse_oversized(source, "the list")
    if isinstance(first := source[0], Mapping):
        return _records_table(source)
    if isinstance(first, list | tuple) and (
        hasattr(first, "_fields") or not all(isinstance(each, Real | None) for each in first)
    ):
        if any(not isinstance(row, list | tuple) or len(row) != len(first) for row in source):
            raise InputError(f"every row must have {len(first)} values, as the first has")
        if len(first) == 3 and isinstance(first[2], Mapping):  # as networkx lists its edges
            return _records_table([_edge_record(*edge) for edge in source])
        return table_of_columns(getattr(first, "_fields", None), map(list, zip(*source, strict=True)))
    return None


def _of_graph(graph: Any, reading: Reading) -> TSP:
    at_most("cities in a matrix", len(graph), MAX_MATRIX_CITIES)
    numbers = {node: number for number, node in enumerate(graph)}
    listed, ignored = list(graph.edges(data=True)), reading.take_ignored()
    keys = [key for key in {key: None for *_, data in listed for key in data} if key not in ignored]
    weights = (
        ["weight"]
        if "weight" in keys
        else [keys[each] for each in headers.columns_for("cost", list(map(str, keys)))]
    )
    if len(weights) != 1:
        raise InputError(
            f"the edges of a graph need one attribute such as weight or distance, but have {keys}"
        )
    shortest: dict[tuple[int, ...], float] = {}
    for tail, head, data in listed:
        if not isinstance(length := data.get(weights[0]), Real):
            raise InputError(f"the edge from {tail!r} to {head!r} has no number as its {weights[0]}")
        pair = (numbers[tail], numbers[head])
        shortest[pair] = min(float(length), shortest.get(pair, np.inf))  # of parallel edges
    known = dataclasses.replace(reading, options={"directed": graph.is_directed()})
    names, unit = list(map(str, graph)), headers.unit_in(str(weights[0]))
    return edges.of_edges(
        len(graph), np.array(list(shortest)).T, np.array(list(shortest.values())), known, names, unit
    )


def _of_entries(shape: tuple[int, ...], ends: Array, lengths: Array, reading: Reading) -> TSP:
    """A matrix that leaves some edges out. Only a triangle can mean edges that run both ways."""
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"an array with missing entries must be a square matrix, not of shape {shape}")
    if (ends[0] < ends[1]).any() and (ends[0] > ends[1]).any():
        reading.options.setdefault("directed", True)
    return edges.of_edges(shape[0], ends, lengths.astype(np.float64), reading)


def _of_array(source: Any, reading: Reading) -> TSP:
    values = as_numbers(source, "the array")
    if values.ndim != 2 or not values.size:
        raise InputError(f"expected points of shape (cities, 2) or a square matrix, not {values.shape}")
    rows, width = values.shape
    if width == 2 and (rows != 2 or not np.isin(values.diagonal(), (0, np.inf)).all()):
        return TSP(values, name=reading.name)
    triples = (
        isinstance(source, list)
        and isinstance(source[0], tuple)
        and width == 3
        and len(set(values.diagonal())) > 1
    )
    if rows == width and not triples:
        return matrices.of_square(values, reading)
    if width == 3:
        reading.is_array = True
        return layouts.problem_in(table_of_columns(None, values.T), reading)
    raise InputError(f"expected points of shape (cities, 2) or a square matrix, not {values.shape}")


def problem_in(source: Any, reading: Reading) -> TSP:
    if hasattr(source, "is_directed"):
        return _of_graph(source, reading)
    if (
        isinstance(source, Mapping)
        and source.keys() & {"code", "durations", "distances"}
        and not headers.names_columns(list(map(str, source)))
    ):
        return osrm.problem_in(source, reading)
    if hasattr(source, "tocsr"):
        at_most("cities in a matrix", max(source.shape), MAX_MATRIX_CITIES)
        entries = source.tocsr().tocoo()  # which adds up repeated entries, as SciPy means them
        return _of_entries(source.shape, np.array(entries.coords), entries.data, reading)
    if np.ma.is_masked(source):
        refuse_oversized(source, "the array")
        return _of_entries(source.shape, np.array(np.nonzero(~source.mask)), source.compressed(), reading)
    if (table := table_of(source)) is not None:
        return layouts.problem_in(table, reading)
    return _of_array(source, reading)
