"""Foraging as an environment."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, number, one_of, whole_number
from formicary.core.options import options_of
from formicary.envs.foraging import senses
from formicary.envs.foraging.batch import new_worlds
from formicary.envs.foraging.forager import Traits
from formicary.envs.foraging.options import ForagingOptions
from formicary.envs.foraging.problem import Foraging
from formicary.envs.foraging.world import ACTIONS, CHANNELS, CROWD, NEST, NESTMATES, World
from formicary.envs.grid.rules import WALL
from formicary.envs.lanes import Lanes
from formicary.envs.loading import load
from formicary.envs.problem import NONE
from formicary.envs.task import Controls, Task


class ForagingTask(Task):
    """Bring loads to the nest.

    Observation: `local` and `trails`, of the cells within the radius, and `body`, what the ant feels; or,
    with ``view="senses"``, one number that sums them up. Action: a move (north, east, south, west,
    wait, take hold, let go), plus 7 to lay home pheromone or 14 to lay food pheromone. A masked action does
    not move the ant, though a holder's pull counts. Reward: the weight of each load delivered, for every
    ant of the colony or shared among its holders. The episode terminates when no load is left or will grow.
    """

    render_modes: ClassVar[list[str]] = ["rgb_array", "human"]
    options = ("problem", *options_of(ForagingOptions), "ants", "learners", "view", "reward", "shaping")
    team_defaults: ClassVar[dict[str, Any]] = {"learners": "all"}
    table_defaults: ClassVar[dict[str, Any]] = {"view": "senses", "shaping": 0.5}
    # Many situations look alike in a table, so it must average more, and look less far ahead.
    table_learning: ClassVar[dict[str, float]] = {"learning_rate": 0.05, "discount": 0.7, "epsilon": 0.1}

    def __init__(
        self,
        lanes: int,
        shared: bool,
        problem: Any = None,
        ants: int | None = None,
        learners: int | str | None = None,
        view: str = "local",
        reward: str = "team",
        shaping: float = 0.0,
        **others: Any,
    ) -> None:
        model = load(problem, kind="foraging", **others)
        assert isinstance(model, Foraging)
        self.model = model = model if ants is None else model.replace(ants=ants)
        everyone = model.colonies * model.ants
        if learners is not None:
            self.team = everyone if learners == "all" else whole_number("learners", learners, 1, everyone)
        self.summarised = one_of("view", view, ("local", "senses")) == "senses"
        for_the_team = one_of("reward", reward, ("team", "own")) == "team"
        bonus = number("shaping", shaping, 0)
        self.world = new_worlds(
            model, lanes, Traits(1.0, True), self.team, for_the_team, bonus, self.summarised
        )
        self.actions, self.path_length, self.max_steps = ACTIONS, 1, model.duration

    def problem_of(self, lane: int) -> Foraging:
        return self.model

    def _of_learners(self, by_ant: Array) -> Array:
        return by_ant[:, : self.team] if self.team else by_ant[:, 0]

    def controls(self, lanes: Lanes) -> Controls:
        world, own = self.world, self._of_learners
        return Controls(
            own(world.actions) if self.team else lanes.actions,
            own(world.stacked.rewards),
            own(world.sights.masks),
        )

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        local, trails, body = map(self._of_learners, self.world.sights.seen)
        if self.summarised:
            return {"senses": (spaces.Discrete(senses.SENSES), self._of_learners(self.world.sights.senses))}
        local, most = local[..., None].view(np.int8), np.ones((*trails.shape[-3:-1], CHANNELS), np.int8)
        most[..., NESTMATES:] = CROWD + 1, CROWD
        return {
            "local": (spaces.Box(0 * most, most, dtype=np.int8), local),
            "trails": (spaces.Box(0, 1, trails.shape[-3:], np.float32), trails),
            "body": (spaces.Box(-1, 1, body.shape[-1:], np.float32), body),
        }

    def positions(self, lanes: Lanes) -> Array:
        return self._of_learners(self.world.sights.positions)

    def facts(self, lanes: Lanes) -> dict[str, Array]:
        return super().facts(lanes) | {"delivered": self._of_learners(self.world.sights.delivered)}

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        return {}

    def place(self, start: Any, lane: int = 0) -> int:
        raise InputError("ants start in their nest, so foraging takes no start")

    def zones(self, count: int) -> list[Array]:
        return [np.zeros(0, np.int32)] * count

    def state(self) -> Array:
        """Planes over the map, and then each ant's row, column and grip; all from 0 to 1."""
        model, world = self.model, self.world.stacked
        weights = np.take_along_axis(world.loads["weight"], world.load_at, 1) * (world.load_at != NONE)
        planes = [
            (world.ground == WALL)[:, None],
            world.ground[:, None] == NEST + np.arange(model.colonies)[:, None],
            weights[:, None] / model.load_table[:, 4].max(),
            world.crowd / model.ants,
            model.by_kind(world.pheromone).reshape(len(world.ground), -1, world.ground.shape[1]),
        ]
        spots = model.cells_of(world.ants["place"]) / model.cells.shape
        ants = np.dstack([spots, world.ants["load"] != NONE])
        parts = [*map(model.on_map, planes), ants]
        return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)

    def draw(self, lanes: Lanes, shown: range, mode: str, trail: Array | None, colony: Any) -> Array:
        from formicary.envs.foraging.drawing import draw_world

        return draw_world(self.model, World(*(array[shown[0]] for array in self.world.stacked)))
