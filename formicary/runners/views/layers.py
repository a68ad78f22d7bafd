"""The pictures of one moment of a run: a layer of one colony, or of all."""

import functools
from typing import Any

import numpy as np

from formicary.core.checks import Array, one_of, whole_number
from formicary.envs.problem import Terrain
from formicary.envs.scene import Edges, Scene, in_rows, tidied
from formicary.runners.replay import Replay
from formicary.runners.result import Result
from formicary.runners.views import pictures
from formicary.runners.views.pictures import Picture

OF_SYNCS = ("shared", "brought")
_WHEN = {"expertise": "before the sync of ", "shared": "after the sync of "}
_MOST_EDGES = 120_000  #: of slots; with more, a page grows too large and too slow


def layers_of(replay: Replay) -> dict[str, str]:
    """What the run can show, with the titles."""
    layers, syncing = {"solution": "Solution"}, replay.colonies > 1 and len(replay.syncs) > 0
    if replay.checkpoints and replay.has_table:
        layers |= {"pheromone": replay.problem.table_label, "visits": "Visits", "expertise": "Expertise"}
        if syncing:
            layers |= {"expertise": "Expertise before a sync", "shared": "Expertise after a sync"}
    return layers | ({"brought": "What a sync brought"} if syncing else {})


def answer(result: Result) -> Picture:
    return pictures.solution(answer_scene(result))


def answer_scene(result: Result, terrain: Terrain | None = None) -> Scene:
    """A terrain with few candidates is soon made, and will do for a solution."""
    problem = result.problem
    return tidied(
        problem.scene(terrain or problem.terrain(problem.default_candidates and 1), result.solution)
    )


class Moment:
    """It reads no more of the run than a picture needs."""

    def __init__(self, replay: Replay, iteration: int) -> None:
        self.replay, self.iteration = replay, whole_number("iteration", iteration, 0, replay.iterations)
        self.synced = replay.colonies > 1 and iteration in replay.syncs
        self.layers = [layer for layer in layers_of(replay) if self.synced or layer not in OF_SYNCS]
        self._state = functools.cache(
            lambda name, colony, synced=False: replay.state(name, iteration, colony, synced)
        )
        self._pictures: dict[tuple[str, int | None], Picture] = {}
        self._scene = functools.cache(self._new_scene)
        self._with_slots = functools.cache(self._new_scene_with_slots)
        self._expertise = functools.cache(
            lambda synced: np.array(
                [replay.expertise(iteration, each, synced) for each in range(replay.colonies)]
            )
        )

    @functools.cached_property
    def leader(self) -> int:
        history = self.replay.file.history
        costs = history.cost[history.iteration == self.iteration]
        if not len(costs):
            costs = np.array([self._state("cost", colony) for colony in range(self.replay.colonies)])
        return int(costs.argmin())

    @property
    def moving(self) -> bool:
        return bool(self._scene(self.leader).movers)

    def _new_scene(self, colony: int, synced: bool = False) -> Scene:
        return tidied(self.replay.problem.scene(self.replay.terrain, self._state("best", colony, synced)))

    def _new_scene_with_slots(self, colony: int) -> Scene:
        scene, replay = self._scene(colony), self.replay
        if scene.slots is None:
            count = len(self._state("pheromone", colony)) if replay.has_table else 1
            return scene._replace(slots=in_rows(count)._replace(facts={"slot": np.arange(count)}))
        if not isinstance(scene.slots, Edges) or len(scene.slots.ends) <= _MOST_EDGES or not replay.has_table:
            return scene
        rows, width = self._strongest, replay.config.colonies[colony].values_per_slot
        slots = rows if scene.marked is None else scene.marked[rows]
        note = f"Only the leader's {len(rows):,} strongest of {len(scene.slots.ends):,} edges are shown. "
        marked = (width * slots[:, None] + np.arange(width)).ravel()
        return scene._replace(slots=pictures.taken(scene.slots, rows), marked=marked, note=note + scene.note)

    @functools.cached_property
    def _strongest(self) -> Array:
        """Rows of the slots' edges, by the leader's pheromone, and not both ways of one edge."""
        scene, twins = self._scene(self.leader), self.replay.terrain.twins
        levels = pictures.by_mark(self._state("pheromone", self.leader), scene)
        single = np.ones(self.replay.terrain.slots, bool) if twins is None else twins >= np.arange(len(twins))
        rows = np.flatnonzero(single if scene.marked is None else single[scene.marked])
        spread = np.random.default_rng(0).permutation(rows)  # so that equals are taken from everywhere
        return np.sort(
            spread[np.argpartition(-levels[spread], min(_MOST_EDGES, len(rows) - 1))[:_MOST_EDGES]]
        )

    def picture(self, layer: str, colony: int | None = None) -> Picture:
        """By default of the leader; for expertise, of all; and for a sync, of the colony that gained most."""
        one_of(f"the layer at iteration {self.iteration}", layer, self.layers)
        colonies = range(self.replay.colonies)
        if colony is not None:
            whole_number("colony", colony, 0, len(colonies) - 1)
        elif layer == "brought":
            colony = max(
                colonies, key=lambda each: self._state("cost", each) - self._state("cost", each, True)
            )
        elif layer not in ("expertise", "shared") or len(colonies) == 1:
            colony = self.leader
        if (layer, colony) not in self._pictures:
            picture = self._draw(layer, colony)
            whose = "" if colony is None or len(colonies) == 1 else f"colony {colony}, "
            when = _WHEN.get(layer, "") * self.synced
            title = f"{picture.title}: {whose}{when}iteration {self.iteration:,}"
            self._pictures[layer, colony] = picture._replace(title=title)
        return self._pictures[layer, colony]

    def _draw(self, layer: str, colony: Any) -> Picture:
        replay, state = self.replay, self._state
        if layer == "solution":
            scene = self._scene(colony)
            return pictures.solution(scene, state("pheromone", colony) if scene.movers else None)
        scene = self._with_slots(self.leader if colony is None else colony)
        if layer == "pheromone":
            return pictures.values(scene, replay.problem.table_label, state("pheromone", colony))
        if layer == "visits":
            return pictures.values(scene, "Visits", state("visits", colony), pictures.BLUE)
        if layer == "brought":
            tables = (
                (state("pheromone", colony), state("pheromone", colony, True)) if replay.has_table else None
            )
            picture = pictures.changes(scene, tables, self._scene(colony, True).solution)
            before, after = state("cost", colony), state("cost", colony, True)
            note = (
                f"Its cost stayed {before:z,.8g}."
                if before == after
                else f"Its cost went from {before:z,.8g} to {after:z,.8g}."
            )
            return picture._replace(note=f"{note} {picture.note}")
        masks, earlier = self._expertise(False), None
        if layer == "shared":
            history = replay.file.history
            merged = history.synced[history.iteration == self.iteration].T
            masks, earlier = np.where(merged, self._expertise(True), masks), masks
        if colony is None:
            return pictures.expertise(scene, masks, earlier)
        return pictures.expertise_of(scene, colony, masks, earlier)
