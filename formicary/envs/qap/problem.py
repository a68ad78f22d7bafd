"""Facilities to be put at locations, so that the sum of flow times distance is least."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from formicary import data
from formicary.core.checks import Array, InputError, PathLike, amounts, at_most
from formicary.core.registry import register
from formicary.envs import embedding
from formicary.envs.formats.numbers import whole_if_so
from formicary.envs.problem import Problem, Terrain
from formicary.envs.qap.rules import AssignmentRules
from formicary.envs.regions import split_plane
from formicary.envs.scene import Cells, Edges, Names, Points, Scene

MAX_FACILITIES = 1000
IF_NEGATIVE = "; adding one number to a whole matrix does not change which assignment is best"
_MOST_LISTED = 60
_FLOWS_SHOWN = 3  #: for each facility


def _matrix(what: str, given: Any) -> tuple[Array, Sequence[str]]:
    """With the names of its rows, if it is a data frame that has some."""
    names: Sequence[str] = ()
    if hasattr(given, "columns") and hasattr(given, "index") and list(given.index) != list(range(len(given))):
        if sorted(map(str, given.columns)) != sorted(names := list(map(str, given.index))):
            raise InputError(f"the rows and columns of the {what} have different names")
        if len(set(names)) < len(names):
            raise InputError(f"two rows of the {what} have one name")
        given = given.rename(columns=str)[names]
    at_most(
        "facilities",
        len(given) if isinstance(given, Sequence | np.ndarray) and np.iterable(given) else 0,
        MAX_FACILITIES,
    )
    try:
        matrix = np.array(given, float, order="C")
    except TypeError, ValueError:
        raise InputError(f"the {what} must be a square matrix of numbers") from None
    if matrix.ndim != 2 or not 0 < len(matrix) == matrix.shape[1]:
        raise InputError(f"the {what} must be a square matrix, not of the shape {matrix.shape}")
    at_most("facilities", len(matrix), MAX_FACILITIES)
    amounts(matrix, lambda row, column: f"{what}[{row}, {column}]", IF_NEGATIVE)
    return matrix, names


@register("qap")
@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class QAP(Problem):
    """Minimise the sum over all i and j of ``flows[i, j] * distances[assignment[i], assignment[j]]``."""

    file_endings: ClassVar[tuple[str, ...]] = (".qap", ".dat")
    default_algorithm: ClassVar[str] = "tabu"
    optimum_label: ClassVar[str] = "best known"
    solutions_label: ClassVar[str] = "assignments"

    flows: Array
    distances: Array
    facility_names: Sequence[str] = ()
    location_names: Sequence[str] = ()
    name: str = "facilities"

    def __post_init__(self) -> None:
        for what, naming in (("flows", "facility_names"), ("distances", "location_names")):
            matrix, labels = _matrix(what, getattr(self, what))
            names = tuple(map(str, getattr(self, naming))) or tuple(labels)
            if names and not len(set(names)) == len(names) == len(matrix):
                raise InputError(f"{naming} must be {len(matrix)} different names")
            object.__setattr__(self, what, matrix)
            object.__setattr__(self, naming, names)
        if len(self.distances) != self.size:
            advice = "; add facilities without flows for the locations to spare" * (
                self.size < len(self.distances)
            )
            raise InputError(f"there are {self.size} facilities, but {len(self.distances)} locations{advice}")

    def __repr__(self) -> str:
        return f"<QAP {self.name}: {self.size:,} facilities>"

    @classmethod
    def claim(cls, source: Any, options: Mapping[str, Any]) -> int:
        from formicary.envs.qap.reading import claim

        return claim(source)

    @classmethod
    def read(cls, source: Any) -> QAP:
        from formicary.envs.qap.reading import read_problem

        return read_problem(source)

    @classmethod
    def environment_task(cls) -> Any:
        from formicary.envs.qap.task import AssignmentTask

        return AssignmentTask

    @property
    def size(self) -> int:
        return len(self.flows)

    def fingerprint(self) -> str:
        return data.fingerprint_of(self.flows, self.distances)

    @functools.cached_property
    def optimum(self) -> float | None:
        return data.published_optimum(self.size, self.fingerprint, "qaplib")

    @functools.cached_property
    def plane(self) -> Array:
        """Where the locations are drawn."""
        return embedding.on_plane(self.distances)

    def terrain(self, candidates: Any = None, spread: bool = False) -> Terrain:
        """A facility looks good at a location that is as central as the facility is busy."""
        busy, remote = (
            np.argsort(np.argsort((matrix + matrix.T).sum(axis=1), kind="stable"))
            for matrix in (-self.flows, self.distances)
        )
        heuristic, size = 1 / (1 + abs(busy[:, None] - remote) / self.size), self.size
        rules = AssignmentRules(self.flows.ravel(), self.distances.ravel(), size)
        return Terrain(rules, heuristic.ravel(), size, size, memory=size, places=size)

    def areas(self, terrain: Terrain, count: int, generator: np.random.Generator) -> list[Array]:
        """Facilities whose flows go to the same others, and which therefore belong near each other."""
        traffic = self.flows + self.flows.T
        spots = generator.normal(size=(self.size, 2))
        for _ in range(2):
            spots += traffic @ spots / traffic.sum(axis=1, keepdims=True).clip(1e-300)
        return split_plane(spots, count, generator)

    def cost_of(self, assignment: Any) -> int | float:
        """Exact for whole numbers, however large."""
        flows, distances = self.flows, self.distances[np.ix_(assignment, assignment)]
        cost = math.fsum((flows * distances).ravel().tolist())
        if cost >= 2**53 and not (flows % 1).any() and not (distances % 1).any():
            return (flows.astype(int).astype(object) * distances.astype(int).astype(object)).sum()
        return whole_if_so(cost)

    def labels(self) -> list[Sequence[str]]:
        """Of the facilities and of the locations: names, or else numbers from 0."""
        return [
            names or list(map(str, range(self.size))) for names in (self.facility_names, self.location_names)
        ]

    def describe(self, assignment: list[int]) -> dict[str, Any]:
        cost, (facilities, locations) = self.cost_of(assignment), self.labels()
        named = {facility: locations[each] for facility, each in zip(facilities, assignment, strict=True)}
        score = {"cost": cost, "gap": self.gap_of(cost), "assignment": assignment}
        return score | ({"assignment_names": named} if self.facility_names or self.location_names else {})

    def as_answer(self, solution: Array) -> Array:
        return np.roll(solution[1:], solution[0])

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        return self.describe(self.as_answer(solution).tolist())

    def exact_cost(self, solution: Array, cost: float) -> float:
        return float(self.cost_of(self.as_answer(solution)))

    def listing(self, score: Mapping[str, Any]) -> dict[str, list[Any]]:
        facilities, locations = self.labels()
        places = [
            f"{name} at {locations[each]}" for name, each in zip(facilities, score["assignment"], strict=True)
        ]
        return {"Facilities": [", ".join(places)]} if self.size <= _MOST_LISTED else {}

    def describe_slots(self, terrain: Terrain) -> Array:
        return np.column_stack(np.divmod(np.arange(self.size**2), self.size))

    def slots_in_a_choice(self, terrain: Terrain) -> int:
        return self.size

    def scene(self, terrain: Any, solution: Array) -> Scene:
        """The solution may be unfinished. The slots have a row for each facility."""
        locations, (facilities, places) = solution[1:], self.labels()
        placed = (solution[0] + np.arange(len(locations))) % self.size
        order = np.argsort(placed)
        table = {"facility": Names(placed[order], facilities), "location": Names(locations[order], places)}
        shown, note = self, embedding.NOTE
        dense = np.count_nonzero(self.flows) >= self.size * (self.size - 1) > np.count_nonzero(self.distances)
        if dense and terrain and not self.facility_names and not self.location_names:
            # Many of QAPLIB's files have the distances first.
            shown, placed, locations = self._exchanged, locations, placed
            note += " The first matrix looks like the distances, and is drawn as those."
        traffic = np.triu((shown.flows + shown.flows.T)[np.ix_(placed, placed)], 1)
        heaviest = np.flatnonzero(traffic)
        heaviest = heaviest[np.argsort(traffic.flat[heaviest], kind="stable")[-_FLOWS_SHOWN * self.size :]]
        pairs, amounts = np.column_stack(np.divmod(heaviest, len(placed) or 1)), traffic.flat[heaviest]
        facts = {
            "facility": Names(placed[pairs[:, 0]], facilities),
            "and": Names(placed[pairs[:, 1]], facilities),
            "flow, both ways": amounts,
            "distance": shown.distances[*locations[pairs].T],
        }
        flows = Edges(
            shown.plane, locations[pairs], widths=amounts / amounts.max(initial=1e-300), facts=facts
        )
        names = dict(zip(locations.tolist(), np.array(facilities)[placed].tolist(), strict=True))
        spots = Points(
            shown.plane,
            [names.get(location, "") for location in range(self.size)],
            facts={"location": Names(np.arange(self.size), places)},
        )
        rows, columns = np.divmod(np.arange(self.size**2, dtype=np.int32), self.size)
        slots = Cells(
            np.ones(self.flows.shape, bool),
            facts={"facility": Names(rows, facilities), "location": Names(columns, places)},
        )
        return Scene(
            flows, slots, spots, "Facilities and their largest flows", note=note, tables={"Assignment": table}
        )

    @functools.cached_property
    def _exchanged(self) -> QAP:
        return QAP(self.distances, self.flows)

    def answer_writer(self, path: PathLike) -> Callable[[dict[str, Any]], str]:
        from formicary.envs.qap.answers import writer_for

        return writer_for(self, path)

    def measure_answer(self, path: PathLike) -> dict[str, Any]:
        from formicary.envs.qap.answers import load_assignment

        return self.describe(load_assignment(path, self))
