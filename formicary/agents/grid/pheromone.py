"""What the ants of ACS-GRIDWORLD learn (thesis, Algorithm 4). An ant senses only the four cells around it."""

from typing import NamedTuple

import numpy as np

from formicary.agents.aco.transition import LEAST_WEIGHT, bounded, draw, novelty, power
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, signed, unsigned, unsigned32
from formicary.core.compiled.randomness import uniform
from formicary.envs.grid.rules import WALL, GridRules, beside
from formicary.envs.problem import HERE, NONE, Walk


@compiled_methods
class Pheromone(NamedTuple):
    """Unless updates are the `printed` ones, a level is 1 / (1 + the cheapest known way to a goal)."""

    levels: Array  #: by open cell
    visits: Array
    stream: Array
    weights: Array  #: by direction
    sums: Array
    path: Array  #: the places of the walk so far, with its loops erased
    path_index: Array  #: by slot: where in `path` the cell last stood
    path_length: Array
    printed: bool
    beta: float
    q0: float
    alpha: float = 0.0
    rho: float = 0.0
    tau0: float = 0.0
    evaporate_all: bool = False

    def visits_at(self, slot: int) -> int:
        return self.visits[slot]

    def best_move(self, rules: GridRules, place: int) -> tuple[int, float]:
        """And how good it looks. There is none if nothing is known of where any leads."""
        best, highest = NONE, 0.0
        for direction in range(4):
            there = unsigned(beside(place, direction, rules.width))
            level = self.levels[unsigned32(rules.slots[there])]
            value = level if self.printed else level / (1 + level * rules.move_costs[direction])
            if value > highest and rules.cells[there] != WALL:
                best, highest = direction, value
        return best, highest

    def decide(self, rules: GridRules, walk: Walk) -> int:
        if not self.printed:
            best = self.best_move(rules, walk.at[HERE])[0]
            if best != NONE and uniform(self.stream) < self.q0:
                return best
        fewest, total, heaviest = np.inf, np.float32(0), 0
        for direction in range(4):
            if walk.allowed[direction]:
                fewest = min(fewest, self.visits[rules.slot(walk, direction)])
        for direction in range(4):
            self.weights[direction] = 0
            if walk.allowed[direction]:
                slot = rules.slot(walk, direction)
                weight = novelty(self.visits[slot], fewest, self.beta)
                self.weights[direction] = bounded(
                    weight * power(self.levels[slot], self.alpha) if self.printed else weight
                )
            self.sums[direction] = total = total + self.weights[direction]
            heaviest = direction if self.weights[direction] > self.weights[heaviest] else heaviest
        if (self.printed and self.q0 > 0 and uniform(self.stream) < self.q0) or total == 0:
            return heaviest
        return draw(self.stream, self.sums, 4)

    def erase_loops(self, rules: GridRules, place: int) -> None:
        """Add a place to the path; if it is there already, drop all that came after it."""
        slot, length = unsigned32(rules.slots[place]), self.path_length[0]
        index = signed(self.path_index[slot])
        if index >= length or self.path[index] != place:
            index = length
        self.path[index], self.path_index[slot] = place, index
        self.path_length[0] = index + 1

    def learn_from_neighbours(self, rules: GridRules, place: int) -> None:
        slot = unsigned32(rules.slots[place])
        self.levels[slot] = max(self.levels[slot], self.best_move(rules, place)[1])

    def set_out(self, rules: GridRules, start: int) -> None:
        self.path_length[0] = 0
        self.erase_loops(rules, start)
        self.visits[rules.slots[start]] += 1

    def learn(self, rules: GridRules, walk: Walk, origin: int, action: int) -> None:
        place = walk.at[HERE]
        slot = unsigned32(rules.slots[place])
        self.erase_loops(rules, place)
        if self.printed:
            self.levels[slot] += self.rho * (self.tau0 - self.levels[slot])
        elif rules.finished(walk):
            self.levels[slot] = 1.0
        else:
            self.learn_from_neighbours(rules, place)
        self.visits[slot] += 1

    def come_home(self, rules: GridRules, arrived: bool, last: bool) -> None:
        length = self.path_length[0]
        for index in range(length - 1, -1, -1):
            if not self.printed:
                self.learn_from_neighbours(rules, self.path[index])
            elif arrived:
                slot = rules.slots[self.path[index]]
                self.levels[slot] += self.rho * (1 / (length - 1) - self.levels[slot])
        if self.evaporate_all and last:
            for slot in range(len(self.levels)):
                self.levels[slot] = max(self.levels[slot] * (1 - self.rho), LEAST_WEIGHT)
