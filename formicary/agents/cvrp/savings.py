"""First routes by Clarke and Wright's savings, over the candidate edges."""

from typing import NamedTuple

import numpy as np

from formicary.agents.cvrp.network import Network
from formicary.core.checks import Array
from formicary.core.compiled import helper, kernel, signed
from formicary.envs.cvrp.problem import CVRP
from formicary.envs.cvrp.routes import Routes

_IN, _OUT = 0, 1


class _Chains(NamedTuple):
    """All but the links are up to date only at the two ends of a route."""

    links: Array  #: (stops, 2); where distances are symmetric, either side may lead either way
    other_ends: Array
    loads: Array
    lengths: Array


@helper
def _free_side(network: Network, chains: _Chains, customer: int, side: int) -> int:
    return 1 - side if network.symmetric and chains.links[customer, side] != network.fleet.depot else side


@kernel
def _join_routes(network: Network, chains: _Chains, slots: Array, savings: Array, tour: Array) -> int:
    """In the order of the `slots`. Write the giant tour, and return how many entries it has."""
    fleet, links, depot = network.fleet, chains.links, network.fleet.depot
    for slot in slots:
        tail, rank = divmod(slot, network.candidates.shape[1])
        head = signed(network.candidates[tail, rank])
        out, into = _free_side(network, chains, tail, _OUT), _free_side(network, chains, head, _IN)
        load, length = chains.loads[tail] + chains.loads[head], chains.lengths[tail] + chains.lengths[head]
        free = links[tail, out] == depot and links[head, into] == depot and chains.other_ends[tail] != head
        if free and load <= fleet.capacity and length - savings[slot] <= fleet.longest_route:
            links[tail, out], links[head, into] = head, tail
            first, last = chains.other_ends[tail], chains.other_ends[head]
            chains.other_ends[first], chains.other_ends[last] = last, first
            chains.loads[first] = chains.loads[last] = load
            chains.lengths[first] = chains.lengths[last] = length - savings[slot]
    filled = 0
    for first in range(len(links)):
        at_end = links[first, _free_side(network, chains, first, _IN)] == depot
        if first != depot and at_end and (first <= chains.other_ends[first] or not network.symmetric):
            previous, stop = depot, first
            tour[filled] = depot
            while stop != depot:
                filled += 1
                tour[filled], previous, stop = stop, stop, links[stop, _IN] + links[stop, _OUT] - previous
            filled += 1
    return filled


def savings_routes(problem: CVRP, network: Network) -> Routes:
    """If they are too many, the lightest are added to others, which then carry too much."""
    everyone, depot, (out, home) = np.arange(problem.customers + 1), problem.depot, problem.depot_legs()
    savings = (home[:, None] + out[network.candidates] - network.outward).ravel()
    usable = ((everyone[:, None] != depot) & (network.candidates != depot)).ravel() & (savings >= 0)
    slots = np.flatnonzero(usable)[np.argsort(-savings[usable], kind="stable")]
    chains = _Chains(np.full((len(everyone), 2), depot), everyone.copy(), problem.demands.copy(), home + out)
    tour = np.zeros(2 * problem.customers, np.int32)
    routes = Routes(problem, tour[: _join_routes(network, chains, slots, savings, tour)])
    if (surplus := len(routes) - problem.fleet.vehicles) > 0:
        lightest = 1 + routes.loads[1:].argsort(kind="stable")[:surplus]
        return Routes(problem, np.delete(routes.tour, routes.starts[lightest]))
    return routes
