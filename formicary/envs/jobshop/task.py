"""The job shop as an environment."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from formicary.core.checks import Array, InputError, amounts, at_most, whole_number
from formicary.core.compiled import compiled_methods, unsigned
from formicary.core.compiled.randomness import below
from formicary.envs.instances import UNBOUNDED, Instances, InstanceTask
from formicary.envs.jobshop.problem import (
    MAX_JOBS,
    MAX_MACHINES,
    MAX_OPERATIONS,
    JobShop,
    refuse_bad_machines,
)
from formicary.envs.jobshop.rules import BY_JOB, DONE, FREE, MAKESPAN, ScheduleRules
from formicary.envs.lanes import Lanes
from formicary.envs.problem import NONE, Walk, take_step


@compiled_methods
class _ScheduleWorld(NamedTuple):
    instances: Instances
    firsts: Array
    scale: float
    starts: Array  #: by lane and operation
    progress: Array  #: by lane and job
    free: Array  #: by lane, for each job and then each machine

    def rules_of(self, lane: int) -> ScheduleRules:
        row = self.instances.row(lane)
        return ScheduleRules(self.instances.first[row], self.instances.second[row], self.firsts, 1, 0.0, 0.0)

    def generate(self, lane: int, stream: Array) -> None:
        """As Taillard's, with durations in hundredths."""
        if not self.instances.renew(lane):
            return
        rules = self.rules_of(lane)
        for job in range(len(self.firsts) - 1):
            first = self.firsts[job]
            for operation in range(first, self.firsts[job + 1]):
                other = first + below(stream, operation - first + 1)
                rules.machines[operation] = rules.machines[other]
                rules.machines[other] = operation - first
                rules.durations[operation] = (1 + below(stream, 99)) / 100

    def draw_start(self, lane: int, stream: Array) -> int:
        return 0

    def price(self, lane: int, walk: Walk, action: int) -> float:
        rules = self.rules_of(lane)
        if walk.allowed[action]:
            self.starts[lane, rules.next_of(walk, action)] = rules.start_of(walk, action)
            return take_step(rules, walk, action)
        longest = 0.0
        for duration in rules.durations:
            longest = max(longest, duration)
        return longest or 1.0

    def look(self, lane: int, walk: Walk) -> None:
        for each in range(self.free.shape[1]):
            self.free[lane, each] = walk.memory[unsigned(BY_JOB + 2 * each + FREE)] * self.scale
        for job in range(len(walk.allowed)):
            self.progress[lane, job] = walk.memory[unsigned(BY_JOB + 2 * job + DONE)]


class ScheduleTask(InstanceTask):
    """Schedule the operations one by one, each as early as it can follow those on its machine.

    Observation: `machines` and `durations`, with a row for each job and -1 as the machine after its end; each
    job's `progress`, in operations; and when each job and machine is free, as `job_free` and `machine_free`.
    Action: the job whose next operation is scheduled. Reward: minus the growth of the makespan, on the scale
    of the observation. A masked action changes nothing, and costs the longest duration. The episode
    terminates with the last operation, and is truncated after twice as many steps as a table has entries.
    """

    options = ("problem", "jobs", "operations", "machines", "durations", "generator")
    instance_options = ("machines", "durations")
    family = JobShop
    sizes: ClassVar[dict[str, tuple[int, int]]] = {"jobs": (6, MAX_JOBS), "operations": (6, MAX_MACHINES)}
    kinds = (np.int32, np.float32)
    _machines = MAX_MACHINES  #: until the first problems are known

    def set_up(self, lanes: int) -> None:
        (jobs, width), instances = self.shape, self.instances
        if not self.problem:
            at_most("operations", jobs * width, MAX_OPERATIONS)
        used = instances.first if self.problem else instances.given_first
        self._machines = max(int(used.max(initial=0)) + 1, width * (not self.problem))
        self.actions, self.path_length, self.max_steps = jobs, jobs * width + 1, 2 * jobs * width
        self.memory = BY_JOB + 2 * (jobs + self._machines)
        self.world = _ScheduleWorld(
            instances,
            np.arange(jobs + 1) * width,
            float(self.reward_scale),
            np.zeros((lanes, jobs * width)),
            np.zeros((lanes, jobs), np.int32),
            np.zeros((lanes, jobs + self._machines), np.float32),
        )

    def shape_of(self, problem: JobShop) -> tuple[int, ...]:
        return problem.job_count, int(problem.steps.max()) + 1

    def tables_of(self, problem: JobShop) -> list[Array]:
        machines, durations = np.full(self.shape, NONE, np.int32), np.zeros(self.shape)
        machines[problem.jobs, problem.steps] = problem.machines
        durations[problem.jobs, problem.steps] = problem.durations
        return [machines, durations]

    def refuse_bad(self, first: Array, second: Array) -> None:
        refuse_bad_machines(first, lambda *place: f"machines{list(map(int, place))}", NONE, self._machines)
        amounts(second, lambda *place: f"durations{list(place)}")
        padding = first == NONE
        if padding[..., 0].any() or (padding[..., :-1] > padding[..., 1:]).any():
            raise InputError("in machines, -1 may only follow a job's operations")

    def problem_of(self, lane: int) -> JobShop:
        machines, durations = self.tables_in(lane)
        return self.problem or JobShop(machines, durations, name="random")

    def sights(self, lanes: Lanes) -> dict[str, tuple[spaces.Space[Any], Array]]:
        sights, (jobs, width), free = super().sights(lanes), self.shape, self.world.free
        return sights | {
            "machines": (spaces.Box(NONE, self._machines - 1, self.shape, np.int32), sights["machines"][1]),
            "progress": (spaces.Box(0, width, (jobs,), np.int32), self.world.progress),
            "job_free": (spaces.Box(0, UNBOUNDED, (jobs,), np.float32), free[:, :jobs]),
            "machine_free": (spaces.Box(0, UNBOUNDED, (self._machines,), np.float32), free[:, jobs:]),
        }

    def place(self, start: Any, lane: int = 0) -> int:
        return whole_number("start", start, 0, 0)

    def zones(self, count: int) -> list[Array]:
        return [np.zeros(1, int)] * count

    def outcome(self, lanes: Lanes, finished: Array) -> dict[str, Array]:
        padding = self.instances.first.take(finished, axis=0, mode="clip") == NONE
        starts = np.where(padding, NONE, self.world.starts[finished]).reshape(-1, *self.shape)
        return self.with_gap("makespan", lanes.memory[finished, MAKESPAN]) | {"starts": starts}
