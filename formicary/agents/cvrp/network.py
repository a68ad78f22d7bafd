"""What the search reads of a routing problem, and never changes."""

import weakref
from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array, at_most
from formicary.core.compiled import compiled_methods, signed, unsigned, unsigned32
from formicary.envs.cvrp.problem import CVRP
from formicary.envs.cvrp.rules import Fleet
from formicary.envs.problem import NONE, Terrain
from formicary.envs.tsp.costs import MATRIX, Costs, distance, edge_lengths

_MOST_CANDIDATES = 62  #: each is a bit of one integer
_MOST_TABLED = 1500  #: stops, up to which distances are looked up and not computed
#: In short edges. Beyond the first an edge says nothing of the scale; beyond the second it drowns the rest.
_ORDINARY, _CEILING = 100, 1e9
_NEAR = 10  #: so many neighbours give the scale of distances around a customer


@compiled_methods
class _Table(NamedTuple):
    matrix: Array

    def between(self, a: int, b: int) -> float:
        return self.matrix[unsigned(a), unsigned(b)]


@compiled_methods
class _Measure(NamedTuple):
    costs: Costs

    def between(self, a: int, b: int) -> float:
        """Naming no dummy node and no ceiling lets the compiler drop the tests for them."""
        own = self.costs
        plain = Costs(own.metric, own.points, own.matrix, own.fixed, NONE, True, 0.0, np.inf, own.penalties)
        return distance(plain, signed(unsigned32(a)), signed(unsigned32(b)))


class Network(NamedTuple):
    distances: Any  #: with ``between(a, b)``, for two `spots`
    spots: Array  #: by stop. Near stops have near spots, so that what is read together is cached together.
    symmetric: bool
    fleet: Fleet
    demands: Array
    candidates: Array
    outward: Array  #: the length of the edge to each candidate
    inward: Array  #: and of that from it
    scales: Array  #: a typical distance around each customer
    ranks: Array  #: of the customers, in each order of insertion
    #: By how much inserting a customer may shorten a route. It is 0 where distances are straight.
    shortcut: float
    demand_per_length: float  #: so that one price serves both limits


def _distances(costs: Costs, sweep: Array) -> Any:
    if costs.metric == MATRIX:
        return _Table(costs.matrix)  # its sweep is in the order of its rows
    if len(sweep) <= _MOST_TABLED:
        return _Table(edge_lengths(costs, sweep[:, None], sweep))
    return _Measure(costs._replace(points=costs.points[sweep]))


_networks: weakref.WeakKeyDictionary[Terrain, Network] = weakref.WeakKeyDictionary()


def network_of(problem: CVRP, terrain: Terrain) -> Network:
    """All colonies of a run have the same."""
    if terrain not in _networks:
        _networks[terrain] = _new_network(problem, terrain)
    return _networks[terrain]


def _new_network(problem: CVRP, terrain: Terrain) -> Network:
    costs, heads, demands = problem.stops.costs, terrain.rules.candidates, problem.demands
    at_most("candidates of ruin and recreate", heads.shape[1], _MOST_CANDIDATES)
    everyone, sweep = np.arange(len(heads)), problem.stops.neighbourhood.sweep
    outward, ordinary = edge_lengths(costs, everyone[:, None], heads), problem.fleet.penalty
    if costs.metric == MATRIX and outward.any():  # it may hold penalties
        short = np.quantile(outward[outward > 0], 0.25)
        ordinary, ceiling = min(ordinary, _ORDINARY * short), _CEILING * short
        if costs.matrix.max() > ceiling:
            costs, outward = (
                costs._replace(matrix=np.minimum(costs.matrix, ceiling)),
                np.minimum(outward, ceiling),
            )
    inward = outward if costs.symmetric else edge_lengths(costs, heads, everyone[:, None])
    home = edge_lengths(costs, everyone, np.array(problem.depot))
    near, usable = outward[:, :_NEAR], outward[:, :_NEAR] < ordinary
    local = (near * usable).sum(axis=1) / usable.sum(axis=1).clip(1)
    usual = local.mean() or np.median(home) or 1.0
    # Dense and sparse regions then freeze at more nearly the same time.
    scales = np.sqrt(usual * (local + 0.01 * usual))
    keys = np.array([-home * demands, -home, home])
    ranks = keys.argsort(axis=1, kind="stable").argsort(axis=1).astype(np.int32)
    shortcut = 0.0 if problem.stops.matrix is None else np.inf
    return Network(
        _distances(costs, sweep),
        sweep.argsort(),
        costs.symmetric,
        problem.fleet,
        demands,
        heads,
        outward,
        inward,
        scales,
        ranks,
        shortcut,
        problem.capacity / (problem.fleet.longest_route or 1),
    )
