"""What a foraging world takes, and what its result says."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from formicary.core.options import Entry, Option
from formicary.envs.grid.options import Goals


class WorldOptions(TypedDict, total=False):
    """Each is the field of `Foraging` that has its name."""

    layout: Annotated[Literal["open", "rooms", "maze", "scatter"], Option("Foraging: of a random map.")]
    density: Annotated[float, Option("Foraging: of the obstacles of scatter.", 0, 0.4)]
    nests: Annotated[int, Option("Foraging: competing colonies on a random map.", 1, 16)]
    patches: Annotated[int, Option("Foraging: of food, where the map shows none.", 1)]
    patch_loads: Annotated[int, Option("Foraging: loads in each such patch.", 1)]
    weight: Annotated[int, Option("Foraging: how many ants each of those needs.", 1, 10**6)]
    regrow: Annotated[bool, Option("Foraging: a load that is delivered grows again.")]
    collisions: Annotated[bool, Option("Foraging: ants stand in each other's way.")]
    trails: Annotated[
        Literal["shared", "private", "none"], Option("Foraging: who senses an ant's pheromone.")
    ]
    evaporation: Annotated[float, Option("Foraging: of a level from 0 to 1, in a step.", 1e-6, 1)]
    spread: Annotated[float, Option("Foraging: over how many cells fresh pheromone spreads.", 0, 1e6)]
    radius: Annotated[int, Option("Foraging: how far an ant sees.", 1, 100)]


class ForagingOptions(WorldOptions, total=False):
    task: Annotated[
        Literal["pair", "heavy", "field", "rivals", "bridge", "door"], Option("Foraging: a bundled world.")
    ]
    size: Annotated[int | Sequence[int], Option("Foraging: of a random map.", metavar="N|ROWS,COLS")]
    goals: Goals


class ForagingScore:
    delivered = Entry[int]("Foraging: the loads brought home, in the world where they are most.")
    delivered_by_nest = Entry[list[int]]("Foraging: the same for each competing colony.")
