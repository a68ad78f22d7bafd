"""The focused colony of a large problem. It sweeps the map again and again, one subproblem at a time."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from formicary.agents.colony import once_for_all
from formicary.agents.tsp.colony import SearchingColony
from formicary.agents.tsp.subproblem import Subproblem
from formicary.agents.tsp.whole_round import CROSSING_EFFORT, LEAST_EFFORT, USUAL_EFFORT, WholeRound
from formicary.core.checks import Array
from formicary.envs.regions import first_cell
from formicary.envs.tsp.costs import edge_lengths
from formicary.envs.tsp.hurry import first_solution
from formicary.envs.tsp.problem import TSP

_MARGIN, _NARROW_MARGIN = 6, 2  #: candidate edges by which a subproblem reaches beyond its core
_WITH_MARGINS = 1.2  #: about how many cities a sweep then works on, for each city
FEWEST_CITIES = 300
_CELLS_IN_SIGHT = 8  #: a core is cut from so many times its cities, and not from the whole map
_GROWTH, _MOST_EFFORT = 1.5, 40.0
_UNSHARED = 0.3  #: iterations
_LEAST_SHARE = 1 / 3  #: of an iteration; less would make too small a subproblem
_LEFT_BEHIND = 0.02  #: so few cities, which lay at the borders of earlier areas, wait for the next sweep
_WORTH_A_SWEEP = 0.7  #: with time for less than this share of the next sweep, the present one gets it
_CLUSTERED = 0.53  #: the share of a tour's length that lies in the longest quarter of its edges
_FORECAST = ("ants_left", "iterations_left", "ants_since", "iterations_since")


class Coverage(NamedTuple):
    sweeps: Array


def planned_effort(sweep: int) -> float:
    """In ants for each city, from sweep 1 on."""
    return min(USUAL_EFFORT * _GROWTH ** min(sweep - 1, 20), _MOST_EFFORT)


class SweepingColony(SearchingColony):
    """A subproblem has a core of the cities that the fewest sweeps have passed, and a margin, since the
    cities at its border cannot change freely. Both lie within the colony's area."""

    saved = (*SearchingColony.saved, "sweeps", "sweep", "clustered", *_FORECAST)
    problem: TSP

    def prepare(self) -> None:
        self.best = np.zeros(self.terrain.places + 1, np.int32)
        self.sweeps = np.zeros(self.terrain.places, np.int32)  #: by city: how many have passed it
        self.sweep, self.clustered = 0, False
        self.ants_left, self.iterations_left = math.inf, 0.0  #: until the time limit, at the last forecast
        self.ants_since = self.iterations_since = 0

    def begin(self) -> None:
        self.take(first_solution(self.problem))

    def expect(self, iterations: float) -> None:
        if self.algorithm.follows_clock and self.iterations_since:
            # No sync follows the last iteration, so the sweep must end before that.
            unshared = _UNSHARED * (len(self.area) < self.problem.cities)
            self.ants_left = (iterations - unshared) * self.ants_since / self.iterations_since
        self.iterations_left, self.ants_since, self.iterations_since = iterations, 0, 0

    def _mask(self, cities: Array) -> Array:
        """It has any dummy node, which is near to all."""
        mask = np.arange(self.terrain.places) >= self.problem.cities
        mask[cities] = True
        return mask

    def _with_margin(self, cities: Array, edges: int) -> Array:
        reached = self._mask(cities)
        for _ in range(edges):
            near = self.terrain.rules.candidates[cities].ravel()
            cities = np.unique(near[~reached[near]])
            reached[cities] = True
        return reached

    def _inland(self, own: Array) -> Array:
        """The cities of the area that have room for a margin in it, unless those are too few."""
        area = self.area[self.area < self.problem.cities]
        if len(area) == self.problem.cities:
            return area
        foreign = self.terrain.rules.candidates[area].ravel()
        inland = area[~self._with_margin(np.unique(foreign[~own[foreign]]), _NARROW_MARGIN)[area]]
        return inland if 3 * len(inland) > len(area) else area

    def _outskirts(self) -> Array:
        """The cities at the longest edges. No compact subproblem holds enough clusters to find the order in
        which they are best visited."""
        lengths = edge_lengths(self.problem.costs, self.best[:-1], self.best[1:])
        around = np.empty(len(lengths))
        around[self.best[:-1]] = lengths + np.roll(lengths, 1)
        return self.area[np.argsort(-around[self.area], kind="stable")[: self._outskirts_size]]

    @property
    def _outskirts_size(self) -> int:
        return min(2 * self.algorithm.area_size, len(self.area)) // 3 * self.clustered

    def _effort(self) -> float:
        """A sweep that will be the last is fitted to the time left."""
        colonies, planned = len(self.sweeps) / len(self.area), planned_effort(self.sweep)
        behind = np.count_nonzero(self.sweeps <= self.sweep) + self._outskirts_size * colonies
        ants = self.ants_left * colonies / _WITH_MARGINS
        next_sweep = _WORTH_A_SWEEP * planned_effort(self.sweep + 1) * len(self.sweeps)
        if ants > planned * behind + next_sweep:
            return planned
        return float(np.clip(ants / behind, LEAST_EFFORT, 2 * planned))

    def _next_sweep(self, own: Array, generator: np.random.Generator) -> float:
        """Return the share of an iteration that it took to begin it."""
        self.sweep += 1
        if self.sweep == 1:
            lengths = np.sort(edge_lengths(self.problem.costs, self.best[:-1], self.best[1:]))
            self.clustered = bool(lengths[-len(lengths) // 4 :].sum() > _CLUSTERED * lengths.sum())
        elif self._outskirts_size:
            effort = max(
                min(planned_effort(self.sweep - 1), self.ants_left / self._outskirts_size), CROSSING_EFFORT
            )
            return self._improve(self._mask(self._outskirts()), own, effort, generator)
        return 0.0

    def _cities_in_an_iteration(self, effort: float) -> float:
        """Larger rounds take longer iterations, so that their subproblems need not shrink."""
        return self.algorithm.ants / min(effort, USUAL_EFFORT)

    def _iterate(self) -> None:
        if self.iterations_since > self.iterations_left + 1:  # as when a run is resumed without a time limit
            self.ants_left = math.inf
        own, generator, share_left = self._mask(self.area), self.generator(), 1.0
        inland, first_iteration = self._inland(own), not self.solutions
        while share_left > _LEAST_SHARE and len(inland) and not self.deadline.passed[0]:
            passed = self.sweeps[inland]
            sweep = self.sweep if passed.min() else 0  # no city waits for its first tour
            behind = inland[passed <= sweep]
            if passed.min() and len(behind) <= _LEFT_BEHIND * len(inland) * (
                len(inland) < self.problem.cities
            ):
                if first_iteration:
                    break  # for a forecast, and so that the first tour is soon known
                share_left -= self._next_sweep(own, generator)
                continue
            effort = self._effort() if sweep else LEAST_EFFORT
            size = max(int(share_left * self._cities_in_an_iteration(effort)), FEWEST_CITIES)
            size = min(size, self.algorithm.area_size)
            behind = behind[: _CELLS_IN_SIGHT * size]
            core = behind[first_cell(self.problem.spots(behind, generator), size, generator)]
            self.sweeps[core] = sweep + 1
            margin = _MARGIN if effort >= CROSSING_EFFORT else _NARROW_MARGIN
            share_left -= self._improve(self._with_margin(core, margin), own, effort, generator, not sweep)
            share_left *= self.ants_left > 0
        self.iterations_since += 1
        self.take(self.best)

    def _improve(
        self, inside: Array, own: Array, effort: float, generator: np.random.Generator, first: bool = False
    ) -> float:
        """Solve the subproblem of the cities `inside`, and return the share of an iteration that it took."""
        along = inside[self.best]
        steps = np.flatnonzero(along[:-1] | along[1:])
        # An edge between two areas belongs to one of them, or a long one would never change.
        steps = steps[own[np.minimum(self.best[steps], self.best[steps + 1])]]
        part = Subproblem.of(
            self.problem.neighbourhood, self.best, steps, self.terrain.rules.candidates.shape[1]
        )
        if part is not None:
            work = WholeRound(part, self.algorithm, generator, self.deadline, first)
            self.best = part.whole_tour(work.first_tour() if first else work.best_tour(effort))
            work.copy_tables(self.terrain.rules.candidates, self.pheromone, self.visits)
        ants = math.ceil(max(len(steps), 1) * effort)
        self.solutions, self.ants_since = self.solutions + ants, self.ants_since + ants
        self.ants_left -= ants
        return max(len(steps), FEWEST_CITIES) / self._cities_in_an_iteration(effort)

    def _offers_change(self) -> bool:
        """Until its first merge, it has changed only its own area of the first solution."""
        return super()._offers_change() or self.expert_before is None

    def emigrants(self) -> Coverage:
        return Coverage(self.sweeps.copy())

    def immigrate(self, offered: Sequence[Any]) -> None:
        """What others have swept need not be swept again."""
        told = (each.sweeps for each in offered if isinstance(each, Coverage))
        highest = once_for_all(offered, lambda: np.max(list(told), axis=0))
        np.maximum(self.sweeps, highest, out=self.sweeps)
