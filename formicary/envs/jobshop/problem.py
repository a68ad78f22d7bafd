"""Jobs whose operations each need one machine, to be scheduled so that the last ends soonest."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from formicary import data
from formicary.core.checks import Array, InputError, PathLike, amounts, at_most
from formicary.core.registry import register
from formicary.envs.formats.numbers import whole_if_so
from formicary.envs.jobshop.rules import BY_JOB, ScheduleRules
from formicary.envs.problem import NONE, Problem, Terrain, share_out
from formicary.envs.scene import Bars, Names, Scene, Table, with_unit

MAX_JOBS, MAX_MACHINES, MAX_OPERATIONS = 1000, 1000, 100_000
_MOST_RANKS = 50


def tidy(time: float) -> int | float:
    """Without the rounding by which 0.1 + 0.2 is not 0.3."""
    return whole_if_so(float(time if time % 1 == 0 else f"{time:.14g}"))


def refuse_bad_machines(machines: Array, where: Callable[..., str], least: int, count: int) -> None:
    for place in np.argwhere(~((machines >= least) & (machines < count) & (machines == machines.round())))[
        :1
    ]:
        raise InputError(
            f"{where(*place)} is {machines[*place]:g}, but must be a whole number from 0 to {count - 1}"
        )


def _by_operation(machines: Any, durations: Any) -> tuple[Array, Array, Array]:
    """From a row for each job, in which -1 as the machine stands for no operation."""
    try:
        at_most("jobs", len(machines), MAX_JOBS)
        lengths = list(map(len, machines))
        if lengths != list(map(len, durations)):
            raise InputError("machines and durations must have rows of the same lengths")
        at_most(
            "operations",
            sum(lengths) - sum(int(np.equal(row, NONE).sum()) for row in machines),
            MAX_OPERATIONS,
        )
        flat = [np.concatenate([np.asarray(row, float) for row in table]) for table in (machines, durations)]
        used = flat[0] != NONE
        return flat[0][used], flat[1][used], np.repeat(np.arange(len(lengths)), lengths)[used]
    except InputError:
        raise
    except TypeError, ValueError, IndexError:
        raise InputError("machines and durations must each have a row of numbers for each job") from None


@register("jobshop")
@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class JobShop(Problem):
    """`machines` and `durations` have a row for each job, with its operations in order. Rows may differ in
    length, and a job may return to a machine.

    The problem keeps them flat, with the `jobs` that the operations belong to.
    """

    file_endings: ClassVar[tuple[str, ...]] = (".jsp", ".jss")
    default_algorithm: ClassVar[str] = "tabu"
    cost_label: ClassVar[str] = "makespan"
    optimum_label: ClassVar[str] = "best known"
    solutions_label: ClassVar[str] = "schedules"
    not_compared: ClassVar[tuple[str, ...]] = ("makespan", "unit")

    machines: Any
    durations: Any
    jobs: Any = None
    job_names: Sequence[str] = ()
    machine_names: Sequence[str] = ()
    unit: str | None = None
    notes: Sequence[tuple[str, Sequence[str]]] = ()  #: further columns, by operation, which answers repeat
    name: str = "jobs"

    def __post_init__(self) -> None:
        settle = functools.partial(object.__setattr__, self)
        if self.jobs is None:
            machines, durations, jobs = _by_operation(self.machines, self.durations)
            count = len(self.machines)
        else:
            machines, durations, jobs = (
                np.array(each, float) for each in (self.machines, self.durations, self.jobs)
            )
            if not machines.shape == durations.shape == jobs.shape == (jobs.size,):
                raise InputError("with jobs, machines and durations must be flat, and all of one length")
            if not np.isin(np.diff(jobs, prepend=0), (0, 1)).all():
                raise InputError("jobs must count up from 0, with each job's operations together")
            count = int(jobs.max(initial=0)) + 1
        at_most("operations", len(jobs), MAX_OPERATIONS)
        at_most("jobs", count, MAX_JOBS)
        settle("jobs", jobs.astype(np.int32))
        for job in np.flatnonzero(np.bincount(self.jobs, minlength=count) == 0):
            raise InputError(f"job {job} has no operations")
        refuse_bad_machines(machines, lambda each: f"a machine of job {self.jobs[each]}", 0, MAX_MACHINES)
        amounts(durations, lambda each: f"a duration of job {self.jobs[each]}")
        settle("machines", machines.astype(np.int32))
        settle("durations", durations)
        settle("notes", tuple((title, tuple(cells)) for title, cells in self.notes))
        for naming, count in (("job_names", self.job_count), ("machine_names", self.machine_count)):
            settle(naming, names := tuple(map(str, getattr(self, naming))))
            if names and not len(set(names)) == len(names) == count:
                raise InputError(f"{naming} must be {count} different names")

    def __repr__(self) -> str:
        return f"<JobShop {self.name}: {self.job_count:,} jobs, {self.machine_count:,} machines>"

    @classmethod
    def claim(cls, source: Any, options: Mapping[str, Any]) -> int:
        from formicary.envs.jobshop.reading import claim

        return super().claim(source, options) or claim(source, options.get("sheet"))

    @classmethod
    def read(cls, source: Any, sheet: str | None = None, ignore: str | Sequence[str] = ()) -> JobShop:
        from formicary.envs.jobshop.reading import read_problem

        return read_problem(
            source, sheet, list(ignore) if isinstance(ignore, list | tuple) else [str(ignore)]
        )

    @classmethod
    def environment_task(cls) -> Any:
        from formicary.envs.jobshop.task import ScheduleTask

        return ScheduleTask

    def is_like(self, other: Any) -> bool:
        return isinstance(other, JobShop) and self.fingerprint() == other.fingerprint()

    @property
    def job_count(self) -> int:
        return int(self.jobs[-1]) + 1

    @functools.cached_property
    def machine_count(self) -> int:
        return int(self.machines.max()) + 1

    @functools.cached_property
    def firsts(self) -> Array:
        return np.searchsorted(self.jobs, np.arange(self.job_count + 1))

    @functools.cached_property
    def steps(self) -> Array:
        """Each operation's place in its job."""
        return np.arange(len(self.jobs)) - self.firsts[self.jobs]

    def fingerprint(self) -> str:
        return data.fingerprint_of(self.jobs, self.machines, self.durations)

    @functools.cached_property
    def optimum(self) -> float | None:
        return data.published_optimum(len(self.jobs), self.fingerprint, "jobshop")

    def terrain(self, candidates: Any = None, spread: bool = False) -> Terrain:
        """A job looks the better, the more of its work is left and the sooner it can go on."""
        busiest = int(np.bincount(self.machines).max())
        ranks, total = min(busiest, _MOST_RANKS), np.append(0, np.cumsum(self.durations))
        left = total[self.firsts[self.jobs + 1]] - total[:-1] + (mean := self.durations.mean() or 1.0)
        return Terrain(
            ScheduleRules(self.machines, self.durations, self.firsts, ranks, ranks / busiest, 0.1 * mean),
            np.repeat(left / left.max(), ranks),
            self.job_count,
            len(self.jobs),
            memory=BY_JOB + 2 * (self.job_count + self.machine_count),
        )

    def zone(self, terrain: Terrain, colony: int, colonies: int) -> Array:
        return np.arange(terrain.rules.ranks, dtype=np.int32)

    def areas(self, terrain: Terrain, count: int, generator: np.random.Generator) -> list[Array]:
        """Windows of time: each is a run of ranks, the same on every machine."""
        ranks = self.zone(terrain, 0, 1)
        return share_out(np.roll(ranks, generator.integers(len(ranks))), count)

    def slots_at(self, terrain: Terrain, area: Array) -> Array:
        return np.tile(np.isin(self.zone(terrain, 0, 1), area), len(self.jobs))

    def describe_slots(self, terrain: Terrain) -> Array:
        operations, ranks = np.divmod(np.arange(terrain.slots), terrain.rules.ranks)
        return np.column_stack([self.jobs[operations], self.steps[operations], ranks])

    def starts_of(self, solution: Array) -> Array:
        """By operation; NaN for those that an unfinished solution has not reached."""
        machines, durations, waiting = self.machines.tolist(), self.durations.tolist(), self.firsts.tolist()
        starts, job_free, machine_free = (
            [np.nan] * len(machines),
            [0.0] * self.job_count,
            [0.0] * self.machine_count,
        )
        for job in solution[1:].tolist():
            operation, waiting[job] = waiting[job], waiting[job] + 1
            starts[operation] = max(job_free[job], machine_free[machines[operation]])
            job_free[job] = machine_free[machines[operation]] = starts[operation] + durations[operation]
        return np.array(starts)

    def labels(self) -> list[Sequence[str]]:
        """Of the jobs and of the machines: names, or else numbers from 0."""
        named = ((self.job_names, self.job_count), (self.machine_names, self.machine_count))
        return [names or list(map(str, range(count))) for names, count in named]

    def describe(self, starts: Array) -> dict[str, Any]:
        makespan = tidy((starts + self.durations).max())
        by_job = [list(map(tidy, own.tolist())) for own in np.split(starts, self.firsts[1:-1])]
        return {"makespan": makespan, "unit": self.unit, "gap": self.gap_of(makespan), "starts": by_job}

    def score(self, solution: Array, cost: float) -> dict[str, Any]:
        return self.describe(self.starts_of(solution))

    def exact_cost(self, solution: Array, cost: float) -> float:
        return float(tidy((self.starts_of(solution) + self.durations).max()))

    def as_answer(self, solution: Array) -> Array:
        return self.starts_of(solution)

    def _by_machine(self, starts: Array) -> Array:
        """The operations of each machine in turn, in the order in which they run."""
        return np.lexsort((self.durations, starts, self.machines))

    def listing(self, score: Mapping[str, Any]) -> dict[str, list[Any]]:
        (jobs, machines), listed = self.labels(), dict[str, list[Any]]()
        for operation in self._by_machine(np.concatenate(score["starts"])):
            title = "Machine " * (not self.machine_names) + machines[self.machines[operation]]
            listed.setdefault(title, []).append(jobs[self.jobs[operation]])
        return listed

    def slots_in_a_choice(self, terrain: Terrain) -> int:
        return terrain.rules.ranks

    def components(self, solution: Array) -> Array:
        """Operations that follow each other on a machine."""
        order = self._by_machine(self.starts_of(solution))
        return np.column_stack([order[:-1], order[1:]])[np.diff(self.machines[order]) == 0]

    def scene(self, terrain: Any, solution: Array) -> Scene:
        """The solution may be unfinished. Each operation shows the slot of the rank that it has."""
        starts, (jobs, machines) = self.starts_of(solution), self.labels()
        bottoms, shown = self.machine_count - 0.9 - self.machines, np.flatnonzero(~np.isnan(starts))
        boxes = np.column_stack([starts, bottoms, self.durations, np.full(len(starts), 0.8)])[shown]
        order, marked = self._by_machine(starts), None
        if terrain:
            marked = np.zeros(terrain.slots, bool)
            places = np.arange(len(order)) - np.searchsorted(self.machines[order], self.machines[order])
            marked[order * terrain.rules.ranks + (places * terrain.rules.rank_scale).astype(int)] = True

        def facts(operations: Array) -> Table:
            return {
                "machine": Names(self.machines[operations], machines),
                "job": Names(self.jobs[operations], jobs),
                "step": self.steps[operations],
                with_unit("start", self.unit): starts[operations],
                with_unit("end", self.unit): (starts + self.durations)[operations],
            }

        chart = Bars(boxes, self.jobs[shown], jobs, machines, facts=facts(shown))
        axes, tables = (with_unit("time", self.unit), "machine"), {"Schedule": facts(order)}
        return Scene(chart, chart, title="Best schedule", marked=marked, axes=axes, tables=tables)

    def answer_writer(self, path: PathLike) -> Callable[[dict[str, Any]], str]:
        from formicary.envs.jobshop.answers import writer_for

        return writer_for(self, path)

    def measure_answer(self, path: PathLike) -> dict[str, Any]:
        from formicary.envs.jobshop.answers import load_starts

        return self.describe(load_starts(path, self))
