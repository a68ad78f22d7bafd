"""Ants that carry edges from one trail into another: Nagata's edge assembly crossover (1997, 2013).

A trail is a whole tour. An ant walks by turns along its own trail and along a guide, wherever the
two differ, until its walk closes. Exchanging the edges of that cycle gives a tour, or loops that are
then joined. Ants go out in parties, and only the best change of a party is kept.
"""

import math
from typing import NamedTuple

import numpy as np

from formicary.agents.tours.links import follow, has_link, rewire
from formicary.agents.tours.local_search import tour_length
from formicary.agents.tours.loops import ADDED, REMOVED, Draft, join_loops, new_draft
from formicary.agents.tours.reconnecting import leaves_one_cycle, reconnect
from formicary.agents.tours.tour import BACK, FORTH, Tour, load
from formicary.envs.basics import Array
from formicary.envs.compiled import helper, kernel, routine, signed, unsigned
from formicary.envs.compiled.randomness import below, uniform
from formicary.envs.problem import NONE
from formicary.envs.tsp.costs import distance
from formicary.envs.tsp.rules import TourRules, within

_LONGEST_WALK = 2000
_LOOKS_FOR_A_START = 1000
_PARTY_ANTS = 10
_NO_ENTROPY = 1e-9


class Party(NamedTuple):
    stream: Array
    pheromone: Array
    visits: Array
    walk: Array
    reached_at: Array  #: by city, and by whether the step is odd: where in the walk, or -1
    crossed_by: Array  #: by city: the number of the last party that had it in a cycle
    number: Array  #: of the present party
    draft: Draft
    kept: Array  #: the edges of the best draft
    path: Array
    time_is_up: Array


def new_party(cities: int, stream: Array, pheromone: Array, visits: Array, time_is_up: Array) -> Party:
    draft = new_draft(cities, _LONGEST_WALK // 2)
    return Party(
        stream,
        pheromone,
        visits,
        np.zeros(_LONGEST_WALK + 1, np.int32),
        np.full((cities, 2), NONE, np.int16),
        np.zeros(cities, np.int64),
        np.zeros(1, np.int64),
        draft,
        np.zeros_like(draft.edges),
        np.zeros(cities + 1, np.int32),
        time_is_up,
    )


@helper
def _way_on(along: Array, other: Array, symmetric: bool, city: int, side: int, came_from: int) -> int:
    """A neighbour in one tour that the city does not have in the other, or -1."""
    for turn in range(1 + symmetric):
        following = signed(along[unsigned(city), side ^ turn])
        if following != came_from and not has_link(other, symmetric, city, following, side):
            return following
    return NONE


@helper
def _walk_a_cycle(trail: Array, guide: Array, symmetric: bool, party: Party, city: int) -> int:
    """Draft the first AB-cycle that an ant closes, and return how many edges it exchanges.

    Even steps go forth along the trail, and are REMOVED. Odd ones go back along the guide, and are ADDED.
    """
    walk, reached_at, draft = party.walk, party.reached_at, party.draft
    steps, first = 0, NONE
    while city != NONE and steps < _LONGEST_WALK:
        odd = steps & 1
        walk[steps], first = city, signed(reached_at[unsigned(city), odd])
        if first != NONE:
            break
        reached_at[unsigned(city), odd] = steps
        # An ant that has been here before came in on the tour that it now leaves by.
        before = reached_at[unsigned(city), 1 - odd]
        came_from = signed(walk[before - 1]) if before > 0 else NONE
        side = int(uniform(party.stream) < 0.5) if symmetric else BACK if odd else FORTH
        along, other = (guide, trail) if odd else (trail, guide)
        city = _way_on(along, other, symmetric, city, side, came_from)
        steps += 1
    for step in range(steps):
        reached_at[unsigned(walk[step]), step & 1] = NONE
    if first == NONE:
        return 0
    for step in range(first, steps):
        kind, edge = ADDED if step & 1 else REMOVED, (step - first) >> 1
        tail, head = (walk[step + 1], walk[step]) if kind == ADDED else (walk[step], walk[step + 1])
        draft.edges[kind, edge, 0], draft.edges[kind, edge, 1] = tail, head
        party.crossed_by[unsigned(walk[step])] = party.number[0]
    draft.counts[REMOVED] = draft.counts[ADDED] = (steps - first) >> 1
    return draft.counts[REMOVED]


@helper
def _slot(rules: TourRules, tail: int, head: int) -> int:
    for rank in range(rules.candidates.shape[1]):
        if rules.candidates[unsigned(tail), rank] == head:
            return tail * rules.candidates.shape[1] + rank
    return NONE


@routine
def _lay(rules: TourRules, pheromone: Array, tail: int, head: int, amount: float) -> None:
    for _ in range(1 + rules.costs.symmetric):
        slot = _slot(rules, tail, head)
        if slot != NONE:
            pheromone[slot] = max(0.0, pheromone[slot] + amount)
        tail, head = head, tail


@kernel
def lay_tour(rules: TourRules, pheromone: Array, path: Array) -> None:
    for step in range(len(path) - 1):
        _lay(rules, pheromone, path[step], path[step + 1], 1.0)


@helper
def _entropy(trails: float) -> float:
    return -trails * math.log(trails) if trails > 0 else 0.0


@helper
def _entropy_lost(rules: TourRules, party: Party) -> float:
    """How much less varied the draft would make the colony's trails, judged by the pheromone."""
    lost = 0.0
    for kind in (REMOVED, ADDED):
        edges = party.draft.edges[kind]
        for edge in range(party.draft.counts[kind]):
            slot = _slot(rules, edges[edge, 0], edges[edge, 1])
            if slot == NONE and rules.costs.symmetric:
                slot = _slot(rules, edges[edge, 1], edges[edge, 0])
            others = 0.0 if slot == NONE else max(0.0, party.pheromone[slot] - (kind == REMOVED))
            lost += (_entropy(others + 1) - _entropy(others)) * (1 if kind == REMOVED else -1)
    return lost


@helper
def _try_ant(rules: TourRules, tour: Tour, trail: Array, guide: Array, party: Party, start: int) -> float:
    """Leave the ant's change in the draft, and return by how much it would shorten the trail."""
    costs, edges = rules.costs, party.draft.edges
    count = _walk_a_cycle(trail, guide, costs.symmetric, party, start)
    removed = added = 0.0
    for edge in range(count):
        removed += distance(costs, edges[REMOVED, edge, 0], edges[REMOVED, edge, 1])
        added += distance(costs, edges[ADDED, edge, 0], edges[ADDED, edge, 1])
    # Joining loops can gain a little, but seldom a tenth of an edge.
    if (added - removed) * count > removed / 10 or not count:
        return -np.inf
    return join_loops(rules, tour, trail, party.draft, removed - added)


@helper
def _next_start(trail: Array, guide: Array, symmetric: bool, party: Party) -> int:
    """A city where the two differ and that the party has not crossed, or -1 if none is found soon."""
    city = below(party.stream, len(trail))
    for _ in range(min(_LOOKS_FOR_A_START, len(trail))):
        city = city + 1 if city + 1 < len(trail) else 0
        differs = _way_on(trail, guide, symmetric, city, FORTH, NONE) != NONE
        if differs and party.crossed_by[unsigned(city)] != party.number[0]:
            return city
    return NONE


@helper
def _keep_draft(party: Party) -> int:
    count = party.draft.counts[ADDED]
    for kind in (REMOVED, ADDED):
        for edge in range(count):
            for end in range(2):
                party.kept[kind, edge, end] = party.draft.edges[kind, edge, end]
    return count


@helper
def _make_change(rules: TourRules, tour: Tour, trail: Array, party: Party, count: int) -> None:
    removed, added = party.kept[REMOVED, :count], party.kept[ADDED, :count]
    leaves_one_cycle(tour, rules.costs.symmetric, removed, added, party.draft.cuts)
    reconnect(tour, count, party.draft.cuts)
    rewire(trail, rules.costs.symmetric, removed, added)
    for edge in range(count):
        _lay(rules, party.pheromone, removed[edge, 0], removed[edge, 1], -1.0)
        _lay(rules, party.pheromone, added[edge, 0], added[edge, 1], 1.0)
        slot = _slot(rules, added[edge, 0], added[edge, 1])
        if slot != NONE:
            party.visits[slot] += 1


@helper
def _worth(rules: TourRules, party: Party, gain: float, heed: bool) -> float:
    """A gain is worth more the less variety it costs. Below any gain comes a change that leaves the
    length alone and follows the pheromone: on a lattice, such ties would hide the changes that count."""
    tolerance = rules.costs.tolerance
    if gain < -tolerance or not heed:
        return gain if gain > tolerance else -np.inf
    lost = _entropy_lost(rules, party)
    if gain > tolerance:
        return gain / max(lost, _NO_ENTROPY)
    return -1 / lost if lost > _NO_ENTROPY else -np.inf


@helper
def _send_party(
    rules: TourRules, tour: Tour, trail: Array, guide: Array, party: Party, heed: bool
) -> tuple[bool, float]:
    """Make the change that is worth most, if there is one, and return its gain."""
    party.number[0] += 1
    best_worth, best_gain, count = -np.inf, 0.0, 0
    for _ in range(_PARTY_ANTS):
        start = _next_start(trail, guide, rules.costs.symmetric, party)
        if start == NONE:
            break
        gain = _try_ant(rules, tour, trail, guide, party, start)
        worth = _worth(rules, party, gain, heed)
        if worth > best_worth:
            best_worth, best_gain, count = worth, gain, _keep_draft(party)
    if count:
        _make_change(rules, tour, trail, party, count)
    return count > 0, best_gain


@kernel
def send_parties(
    rules: TourRules,
    tour: Tour,
    party: Party,
    own: Array,
    lengths: Array,
    guests: Array,
    pairs: Array,
    heed: bool,
) -> int:
    """Send a party for each pair of trail and guide, and count those that changed their trail.

    Both are rows of `own`, and guides go on into `guests`. With `heed`, the pheromone has a say.
    """
    changes = 0
    for index in range(len(pairs)):
        if party.time_is_up[0]:
            break
        row, guide_row = pairs[index, 0], pairs[index, 1]
        if index == 0 or row != pairs[index - 1, 0]:
            follow(own[row], 0, party.path)
            load(tour, party.path)
        guide = own[guide_row] if guide_row < len(own) else guests[guide_row - len(own)]
        changed, gain = _send_party(within(rules, lengths[row]), tour, own[row], guide, party, heed)
        changes += changed
        # Subtracting a penalty would leave little but its rounding error.
        lengths[row] = tour_length(rules, tour) if gain > lengths[row] / 2 else lengths[row] - gain
    return changes
