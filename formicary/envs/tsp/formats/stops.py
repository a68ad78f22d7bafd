"""A list of stops joined with the matrix of distances between them."""

from typing import Any

import numpy as np

from formicary.core.checks import InputError
from formicary.envs.formats import headers
from formicary.envs.formats.tables import Table
from formicary.envs.tsp.costs import GREAT_CIRCLE, MEAN_EARTH_RADIUS, in_space
from formicary.envs.tsp.formats import layouts, places
from formicary.envs.tsp.formats.matrices import order_of
from formicary.envs.tsp.formats.reading import Reading
from formicary.envs.tsp.problem import TSP

_NEAR_KM, _FAR_KM = 0.1, 50  # a routing server moves each stop to the nearest road


def _refuse_other_order(stops: TSP, roads: TSP) -> None:
    """Each stop must be near its place in the matrix, or at least not much farther than another stop is."""
    if not (stops.geographic and roads.geographic):
        return
    ours, theirs = (MEAN_EARTH_RADIUS * in_space(each.coordinates, GREAT_CIRCLE) for each in (stops, roads))  # type: ignore[arg-type]
    gaps = np.linalg.norm(ours - theirs, axis=1)
    for city in np.flatnonzero(gaps > _NEAR_KM):
        if gaps[city] > _FAR_KM or np.linalg.norm(ours - theirs[city], axis=1).min() < gaps[city] / 4:
            raise InputError(
                f"the matrix has {stops.label(city)} {gaps[city]:.1f} km from its place; "
                "list the stops in the same order"
            )


def _insist_on_count(stops: int, roads: TSP) -> None:
    if stops != roads.cities:
        raise InputError(f"there are {stops} stops, but the matrix has {roads.cities} cities")


def with_matrix(stops: TSP, roads: TSP) -> TSP:
    """They are matched by name where both have names, and otherwise by their order."""
    if stops.coordinates is None and stops.matrix is not None:
        raise InputError("the problem is a matrix already")
    _insist_on_count(stops.cities, roads)
    return _joined(
        stops.fields() | {"metric": "great-circle" if stops.geographic else "euclidean"}, roads, stops
    )


def lacks_positions(table: Table) -> bool:
    if table.header and any(table.header[1:]):
        return not headers.axes_in(table.header) and table.header != ["0", "1"]
    return sum(not table.is_worded(column) for column in range(len(table.columns))) < 2


def without_positions(table: Table, roads: TSP, reading: Reading) -> TSP:
    """Stops that have only names or addresses."""
    table, aside = layouts.without_ignored(table, reading)
    _insist_on_count(len(table), roads)
    table = reading.take_columns(table)
    places.refuse_constraints(table)
    names, own = places.names_in(table, (), reading), places.users_columns(table, (), aside)
    return _joined(roads.fields() | {"name": reading.name, "city_names": names, "columns": own}, roads, None)


def _joined(fields: dict[str, Any], roads: TSP, stops: TSP | None) -> TSP:
    assert roads.matrix is not None
    matrix, labels = roads.matrix, roads.city_names
    if labels and fields["city_names"]:
        keys = [
            fields["city_names"],
            *(values for _, values in fields["columns"] if not isinstance(values, int)),
        ]
        order = next(filter(None, (order_of(labels, key) for key in keys)), None)
        if order is None and labels not in (
            tuple(str(first + each) for each in range(len(labels))) for first in (0, 1)
        ):
            raise InputError("the labels of the matrix are in no column of the stops")
        matrix = matrix if order is None else matrix[np.ix_(order, order)]
    elif stops:
        _refuse_other_order(stops, roads)
    names = fields["city_names"] or labels
    fields.update(matrix=matrix, city_names=names, unit=roads.unit)
    return TSP(**fields)
