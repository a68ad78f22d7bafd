"""The beginning of an episode: a map, its nests, its food and its ants."""

from typing import NamedTuple

from formicary.core.checks import Array
from formicary.core.compiled import helper, routine, signed
from formicary.core.compiled.randomness import below
from formicary.envs.foraging.world import (
    KINDS,
    LONG_AGO,
    NEST,
    Laws,
    World,
    count_ant,
    ground_looks,
    grow,
    steps_between,
)
from formicary.envs.grid.generators import generate_map, random_place
from formicary.envs.grid.rules import OPEN, WALL
from formicary.envs.problem import NONE

_SITES_TRIED = 2  #: of so many random cells, a nest or a patch takes the farthest from the nests
_TRIES_FOR_A_RING = 12  #: failed ones, before a patch grows by a cell on every side


class Plan(NamedTuple):
    layout: int  #: of the gridworld's generators; -1 for the world's own map
    density: float
    new_nests: bool
    patches: int  #: 0 if the loads have their origins
    barren: Array  #: by place: cut off from every nest
    drawn: Array  #: work space: a map with one wall around it
    stack: Array


@helper
def _draw_map(world: World, laws: Laws, plan: Plan) -> None:
    margin = laws.radius - 1
    width = laws.width - 2 * margin
    generate_map(plan.drawn, width, plan.layout, plan.density, 0, plan.stack, world.stream)
    for row in range(len(plan.drawn) // width):
        for column in range(width):
            world.ground[(row + margin) * laws.width + column + margin] = plan.drawn[row * width + column]


@helper
def _is_free(world: World, plan: Plan, place: int) -> bool:
    return world.ground[place] == OPEN and world.load_at[place] == NONE and not plan.barren[place]


@routine
def _site(world: World, laws: Laws, plan: Plan, colonies: int) -> int:
    """A free cell far from where the first so many colonies start."""
    best, farthest, each = NONE, NONE, len(world.ants) // len(world.crowd)
    for _ in range(_SITES_TRIED):
        place = random_place(world.ground, OPEN, world.stream)
        while not _is_free(world, plan, place):
            place = random_place(world.ground, OPEN, world.stream)
        nearest = LONG_AGO
        for colony in range(colonies):
            nearest = min(nearest, steps_between(place, world.ants[colony * each]["place"], laws))
        if nearest > farthest:
            best, farthest = place, nearest
    return best


@helper
def _settle(world: World, laws: Laws, plan: Plan, colony: int) -> None:
    """Its ants start on random cells of its nest."""
    if plan.new_nests:
        centre = _site(world, laws, plan, colony)
        for place in (centre, centre - 1, centre + 1, centre - laws.width, centre + laws.width):
            world.ground[place] = NEST + colony if world.ground[place] == OPEN else world.ground[place]
    cells, each = 0, len(world.ants) // len(world.crowd)
    for place in range(len(world.ground)):
        world.crowd[colony, place], plan.stack[cells] = 0, place
        cells += world.ground[place] == NEST + colony
    for number in range(colony * each, (colony + 1) * each):
        ant = world.ants[number]
        ant["place"] = ant["anchor"] = plan.stack[below(world.stream, cells)]
        ant["colony"], ant["load"], ant["heading"] = colony, NONE, below(world.stream, 4)
        ant["from_nest"], ant["from_food"], ant["moved"] = 0, LONG_AGO, False
        world.rewards[number] = 0
    world.delivered[colony] = world.gains[colony] = 0


@helper
def _sow(world: World, laws: Laws, plan: Plan) -> None:
    """Loads lie apart while there is room, so that they can pass each other."""
    width, height = laws.width, len(world.ground) // laws.width
    centre = tries = 0
    for number in range(len(world.loads)):
        if number % (len(world.loads) // plan.patches) == 0:
            centre, tries = _site(world, laws, plan, len(world.crowd)), 0
        while True:
            reach = min(1 + tries // _TRIES_FOR_A_RING, width + height)
            row = centre // width + below(world.stream, 2 * reach + 1) - reach
            column = centre % width + below(world.stream, 2 * reach + 1) - reach
            place = row * width + column
            if 0 <= row < height and 0 <= column < width and _is_free(world, plan, place):
                touching = False
                for other in (place - 1, place + 1, place - width, place + width):
                    touching |= world.load_at[other] != NONE
                if not touching or reach == width + height:
                    break
            tries += 1
        tries //= 2
        world.loads[number]["origin"] = place
        grow(world, laws, number)


@routine
def begin(world: World, laws: Laws, plan: Plan) -> None:
    if plan.layout != NONE:
        _draw_map(world, laws, plan)
    for place in range(len(world.ground)):
        world.load_at[place] = NONE
        if plan.new_nests and world.ground[place] != WALL:
            world.ground[place] = OPEN
    for owner in range(len(world.pheromone)):
        for index in range(world.pheromone.shape[1]):
            world.pheromone[owner, index] = 0
    for colony in range(len(world.crowd)):
        _settle(world, laws, plan, signed(colony))
    for place in range(len(world.ground)):
        world.passable[KINDS * place] = world.passable[KINDS * place + 1] = world.ground[place] != WALL
        for colony in range(len(world.looks)):
            world.looks[colony, place] = ground_looks(world.ground[place], colony)
    for number in range(len(world.ants)):
        count_ant(world, world.ants[number]["colony"], world.ants[number]["place"], 1)
    if plan.patches:
        _sow(world, laws, plan)
    else:
        for number in range(len(world.loads)):
            grow(world, laws, number)
