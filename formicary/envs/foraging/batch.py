"""Worlds side by side, as the lanes of an environment. The first ants are learners, the rest foragers."""

from typing import Any, NamedTuple

import numpy as np

from formicary.core.checks import Array, InputError, at_most
from formicary.core.compiled import compiled_methods, signed
from formicary.core.compiled.prefetching import prefetch
from formicary.core.compiled.randomness import below
from formicary.envs.foraging import generators, senses
from formicary.envs.foraging.forager import MIND, SEARCHING, Traits, decide
from formicary.envs.foraging.generators import Plan
from formicary.envs.foraging.pheromone import SPARE_LEVELS
from formicary.envs.foraging.problem import Foraging
from formicary.envs.foraging.rules import advance
from formicary.envs.foraging.senses import Observation
from formicary.envs.foraging.world import ACTIONS, ANT, CHANNELS, KINDS, LOAD, Laws, Scratch, World
from formicary.envs.grid.generators import LAYOUTS
from formicary.envs.grid.rules import WALL
from formicary.envs.problem import NONE, Walk
from formicary.envs.task import MAX_NUMBERS

_MOST_FORESEEN = 16


@compiled_methods
class _Ending(NamedTuple):
    loads: Array
    regrow: bool

    def begin(self, walk: Walk, start: int) -> None:
        pass

    def finished(self, walk: Walk) -> bool:
        for number in range(0 if self.regrow else len(self.loads)):
            if self.loads[number]["place"] != NONE:
                return False
        return not self.regrow


class Sights(NamedTuple):
    """By world and learner."""

    seen: Observation
    masks: Array
    senses: Array  #: empty unless they are observed
    positions: Array
    delivered: Array  #: by the learner's colony


@compiled_methods
class Worlds(NamedTuple):
    stacked: World
    minds: Array
    actions: Array  #: by world and ant
    sights: Sights
    laws: Laws
    plan: Plan
    traits: Traits
    scratch: Scratch
    seen: Observation  #: work space for a forager
    lone: bool  #: whether there is one learner, whose action is the lane's

    def world_of(self, lane: int) -> World:
        every = self.stacked
        return World(
            every.ground[lane],
            every.load_at[lane],
            every.crowd[lane],
            every.looks[lane],
            every.pheromone[lane],
            every.passable[lane],
            every.ants[lane],
            every.loads[lane],
            every.rewards[lane],
            every.gains[lane],
            every.delivered[lane],
            every.stream[lane],
        )

    def rules_of(self, lane: int) -> _Ending:
        return _Ending(self.stacked.loads[lane], self.laws.regrow)

    def generate(self, lane: int, stream: Array) -> None:
        world = self.world_of(lane)
        for word in range(4):
            world.stream[word] = 1 + below(stream, 2**53)
        generators.begin(world, self.laws, self.plan)
        for number in range(len(world.ants)):
            mind = self.minds[lane, number]
            mind["errand"], mind["heading"] = SEARCHING, world.ants[number]["heading"]
            mind["numb"] = mind["roaming"] = 0

    def draw_start(self, lane: int, stream: Array) -> int:
        return 0

    def advance(self, lane: int) -> None:
        world, actions = self.world_of(lane), self.actions[lane]
        for number in range(self.sights.masks.shape[1], len(world.ants)):
            senses.observe(world, self.laws, number, self.seen)
            actions[number] = decide(self.minds[lane, number], self.seen, self.traits, world.stream)
        advance(world, self.laws, self.scratch, actions)

    def foresee(self, lane: int) -> None:
        """A batch of worlds does not fit the cache, so the next one is fetched while this one steps."""
        world, laws = self.world_of(lane), self.laws
        for number in range(min(len(world.ants), _MOST_FORESEEN)):
            colony, place = world.ants[number]["colony"], world.ants[number]["place"]
            prefetch(world.crowd[colony], place)
            for row in range(-laws.radius, laws.radius + 1):
                prefetch(world.looks[colony], place + row * laws.width - laws.radius)
                prefetch(world.looks[colony], place + row * laws.width + laws.radius)

    def price(self, lane: int, walk: Walk, action: int) -> float:
        """Minus the lone learner's reward, or else minus the weight that the first colony brought home."""
        if self.lone:
            self.actions[lane, 0] = action
        if lane + 1 < len(self.actions):
            self.foresee(lane + 1)
        self.advance(lane)
        return -(self.stacked.rewards[lane, 0] if self.lone else float(self.stacked.gains[lane, 0]))

    def look(self, lane: int, walk: Walk) -> None:
        world, laws, sights = self.world_of(lane), self.laws, self.sights
        for number in range(sights.masks.shape[1]):
            ant, (local, trails, body) = world.ants[number], sights.seen
            seen = Observation(local[lane, number], trails[lane, number], body[lane, number])
            senses.observe(world, laws, number, seen)
            senses.fill_mask(world, laws, number, sights.masks[lane, number])
            if sights.senses.size:
                sights.senses[lane, number] = senses.summarise(seen, ant["heading"], world.stream)
            row = signed(np.uint32(ant["place"]) // np.uint32(laws.width))
            sights.positions[lane, number, 0] = row - laws.radius
            sights.positions[lane, number, 1] = ant["place"] - row * laws.width - laws.radius
            sights.delivered[lane, number] = world.delivered[ant["colony"]]


def _stacked(problem: Foraging, count: int) -> World:
    ground, colonies, ants = (
        problem.padded(problem.cells, WALL),
        problem.colonies,
        problem.colonies * problem.ants,
    )
    levels = KINDS * len(ground) + SPARE_LEVELS
    owners = {"shared": colonies, "private": ants, "none": 0}[problem.trails]
    at_most(
        "numbers in the worlds",
        count * (len(ground) * (3 + 3 * colonies + KINDS * owners) + 20 * ants),
        MAX_NUMBERS,
    )
    loads = np.zeros((count, len(table := problem.load_table)), LOAD)
    loads["origin"] = problem.place_of(table[:, 0], table[:, 1])
    loads["height"], loads["width"], loads["weight"] = table[:, 2:].T
    return World(
        np.tile(ground, (count, 1)),
        np.full((count, len(ground)), NONE, np.int32),
        np.zeros((count, colonies, len(ground)), np.int32),
        np.zeros((count, colonies, len(ground)), np.int64),
        np.zeros((count, owners, levels), np.float32),
        np.zeros((count, levels), np.int8),
        np.zeros((count, ants), ANT),
        loads,
        np.zeros((count, ants)),
        np.zeros((count, colonies), np.int64),
        np.zeros((count, colonies), np.int64),
        np.zeros((count, 4), np.uint64),
    )


def _plan(problem: Foraging) -> Plan:
    drawn = np.pad(problem.cells, 1).ravel()
    return Plan(
        LAYOUTS.index(problem.layout) if problem.layout in LAYOUTS else NONE,
        problem.density,
        problem.layout is not None,
        problem.patches if problem.loads is None else 0,
        barren := problem.padded(problem.barren, False),
        drawn,
        np.zeros(len(barren), np.int32),
    )


def new_worlds(
    problem: Foraging,
    count: int,
    traits: Traits,
    learners: int | None = 0,
    team_reward: bool = True,
    shaping: float = 0.0,
    summarised: bool = False,
) -> Worlds:
    """With None for `learners` there is a lone one."""
    if (heaviest := problem.load_table[:, 4].max()) > problem.ants:  # only now are the ants known for good
        raise InputError(f"a load needs {heaviest} ants, but a colony has only {problem.ants}")
    stacked, side = _stacked(problem, count), 2 * problem.radius + 1
    seeing: Any = (count, 1 if learners is None else learners)
    at_most("numbers in an observation", count * seeing[1] * (CHANNELS + KINDS) * side**2, MAX_NUMBERS)
    laws = Laws(
        problem.width,
        problem.radius,
        (True,) * side,
        problem.evaporation or problem.usual_evaporation,
        1 / (1 + problem.spread),
        problem.trails == "private",
        problem.collisions,
        problem.regrow,
        team_reward,
        shaping,
    )
    return Worlds(
        stacked,
        np.zeros(stacked.ants.shape, MIND),
        np.zeros(stacked.ants.shape, np.int64),
        Sights(
            senses.new_observation(problem.radius, *seeing),
            np.zeros((*seeing, ACTIONS), np.int8),
            np.zeros(seeing if summarised else (0, 0), np.int64),
            np.zeros((*seeing, 2), np.int64),
            np.zeros(seeing, np.int64),
        ),
        laws,
        _plan(problem),
        traits,
        Scratch(
            np.zeros(1 + max(stacked.ants.shape[1], stacked.loads.shape[1]), np.int32),
            np.zeros(stacked.passable.shape[1], np.float32),
        ),
        senses.new_observation(problem.radius),
        learners is None,
    )
