"""How an ant or an agent builds a schedule: it picks a job, whose next operation goes last on its machine."""

from typing import NamedTuple

import numpy as np

from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods, unsigned
from formicary.envs.problem import NONE, Walk

#: Entries of `Walk.memory`. From `BY_JOB` on, each job and then each machine has two: when it is free, and
#: how many of its operations are scheduled.
MAKESPAN, OPEN_JOBS, EARLIEST, BY_JOB = range(4)
FREE, DONE = range(2)


@compiled_methods
class ScheduleRules(NamedTuple):
    """Slot ``operation * ranks + rank`` is an operation at that rank among those of its machine."""

    machines: Array  #: by operation; -1 pads a job
    durations: Array
    firsts: Array  #: each job's first operation, and last their number
    ranks: int
    rank_scale: float  #: below 1 where several places on a machine have one rank
    patience: float  #: the wait that halves the appeal of a job; 0 if no ant will ask

    def next_of(self, walk: Walk, job: int) -> int:
        """For a job that is finished, its last operation or one that pads it."""
        return min(
            self.firsts[job] + int(walk.memory[unsigned(BY_JOB + 2 * job + DONE)]), self.firsts[job + 1] - 1
        )

    def entry_of(self, operation: int) -> int:
        """That of its machine, in the memory."""
        return BY_JOB + 2 * (len(self.firsts) - 1 + self.machines[unsigned(operation)])

    def start_of(self, walk: Walk, job: int) -> float:
        machine = self.entry_of(self.next_of(walk, job))
        return max(walk.memory[unsigned(BY_JOB + 2 * job + FREE)], walk.memory[unsigned(machine + FREE)])

    def begin(self, walk: Walk, start: int) -> None:
        for entry in range(len(walk.memory)):
            walk.memory[entry] = 0
        for job in range(len(walk.allowed)):
            walk.allowed[job] = self.machines[self.firsts[job]] != NONE
            walk.memory[OPEN_JOBS] += walk.allowed[job]

    def options(self, walk: Walk) -> int:
        return len(walk.allowed)

    def action(self, walk: Walk, option: int) -> int:
        return option

    def slot(self, walk: Walk, option: int) -> int:
        operation = self.next_of(walk, option)
        rank = int(walk.memory[unsigned(self.entry_of(operation) + DONE)] * self.rank_scale)
        return operation * self.ranks + min(rank, self.ranks - 1)

    def option_heuristic(self, walk: Walk, option: int) -> float:
        return 1 / (1 + (self.start_of(walk, option) - walk.memory[EARLIEST]) / self.patience) ** 2

    def fallback(self, walk: Walk) -> int:
        return 0

    def move(self, walk: Walk, action: int) -> float:
        memory, operation, job = walk.memory, self.next_of(walk, action), BY_JOB + 2 * action
        machine, end = self.entry_of(operation), self.start_of(walk, action) + self.durations[operation]
        memory[job + FREE] = memory[machine + FREE] = end
        memory[job + DONE] += 1
        memory[machine + DONE] += 1
        if operation + 1 == self.firsts[action + 1] or self.machines[operation + 1] == NONE:
            memory[OPEN_JOBS] -= 1
            walk.allowed[action] = self.finished(walk)  # libraries want some action
        if self.patience:
            earliest = np.inf
            for other in range(len(walk.allowed)):
                earliest = min(earliest, self.start_of(walk, other) if walk.allowed[other] else np.inf)
            memory[EARLIEST] = earliest
        before, memory[MAKESPAN] = memory[MAKESPAN], max(memory[MAKESPAN], end)
        return memory[MAKESPAN] - before

    def finished(self, walk: Walk) -> bool:
        return walk.memory[OPEN_JOBS] == 0
