"""The quadratic assignment problem as an environment."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, amounts, at_most, whole_number
from formicary.core.compiled import compiled_methods
from formicary.core.compiled.randomness import uniform
from formicary.envs.instances import Instances, InstanceTask
from formicary.envs.lanes import Lanes
from formicary.envs.problem import HERE, NONE, Walk, share_out, take_step
from formicary.envs.qap.problem import MAX_FACILITIES, QAP
from formicary.envs.qap.rules import AssignmentRules


@compiled_methods
class _AssignmentWorld(NamedTuple):
    instances: Instances
    assignments: Array  #: by lane
    spots: Array  #: work space, for the locations of a random problem

    def rules_of(self, lane: int) -> AssignmentRules:
        row = self.instances.row(lane)
        return AssignmentRules(self.instances.first[row], self.instances.second[row], len(self.spots))

    def generate(self, lane: int, stream: Array) -> None:
        if not self.instances.renew(lane):
            return
        (flows, distances, size), spots = self.rules_of(lane), self.spots
        for one in range(size):
            spots[one, 0], spots[one, 1] = uniform(stream), uniform(stream)
            for other in range(one + 1):
                squared = (spots[one, 0] - spots[other, 0]) ** 2 + (spots[one, 1] - spots[other, 1]) ** 2
                flows[one * size + other] = flows[other * size + one] = uniform(stream) * (one != other)
                distances[one * size + other] = distances[other * size + one] = np.sqrt(squared)

    def draw_start(self, lane: int, stream: Array) -> int:
        return 0

    def price(self, lane: int, walk: Walk, action: int) -> float:
        rules = self.rules_of(lane)
        if walk.allowed[action]:
            return take_step(rules, walk, action)
        flow = farthest = 0.0
        for slot in range(len(rules.flows)):
            flow, farthest = flow + rules.flows[slot], max(farthest, rules.distances[slot])
        return flow * farthest / rules.size or 1.0

    def look(self, lane: int, walk: Walk) -> None:
        for facility in range(len(self.spots)):
            self.assignments[lane, facility] = walk.memory[facility]


class AssignmentTask(InstanceTask):
    """Put each facility at a location of its own, in the order of their numbers.

    Observation: the `flows` and `distances`; the facility to assign, as the `position`; and the `assignment`
    so far, with -1 for none. Action: its location. Reward: minus the flow times the distance to and from the
    facilities that are in place, on the scale of the observation. A masked action changes nothing, and costs
    a facility's mean flow times the longest distance. The episode terminates with the last facility, and is
    truncated after twice as many steps.
    """

    options = ("problem", "facilities", "flows", "distances", "generator")
    instance_options = ("flows", "distances")
    family = QAP
    sizes: ClassVar[dict[str, tuple[int, int]]] = {"facilities": (12, MAX_FACILITIES)}

    def set_up(self, lanes: int) -> None:
        size = self.actions = self.memory = self.shape[0]
        self.path_length, self.max_steps = size + 1, 2 * size
        self.world = _AssignmentWorld(self.instances, np.zeros((lanes, size), np.int32), np.zeros((size, 2)))

    def shape_of(self, problem: QAP) -> tuple[int, ...]:
        return problem.flows.shape

    def tables_of(self, problem: QAP) -> list[Array]:
        return [problem.flows, problem.distances]

    def refuse_bad(self, first: Array, second: Array) -> None:
        if first.shape[1] != first.shape[2]:
            raise InputError(f"flows and distances must be square, not of the shape {first.shape[1:]}")
        at_most("facilities", first.shape[1], MAX_FACILITIES)
        amounts(
            np.stack([first, second]), lambda table, *place: f"{self.instance_options[table]}{list(place)}"
        )

    def problem_of(self, lane: int) -> QAP:
        flows, distances = self.tables_in(lane)
        return self.problem or QAP(flows, distances, name="random")

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        size = self.actions
        return super().sights(lanes) | {
            "position": (spaces.Discrete(size), lanes.at[:, HERE]),
            "assignment": (spaces.Box(NONE, size - 1, (size,), np.int32), self.world.assignments),
        }

    def place(self, start: Any, lane: int = 0) -> int:
        return whole_number("start", start, 0, self.actions - 1)

    def zones(self, count: int) -> list[Array]:
        return share_out(np.arange(self.actions), count)

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        assignments, costs = self.world.assignments[finished], lanes.spent[finished]
        for row in np.flatnonzero(lanes.steps[finished] > self.actions):  # without the masked actions
            flows, distances = self.tables_in(finished[row])
            costs[row] = (flows.astype(float) * distances[np.ix_(assignments[row], assignments[row])]).sum()
        return self.with_gap("cost", costs) | {"assignment": assignments}
