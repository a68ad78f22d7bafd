"""The base of every ant algorithm, built in or not."""

import collections
import dataclasses
import functools
import inspect
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

from formicary.agents.aco.trail import Ants, Trail
from formicary.agents.learner import Algorithm, Context, Learner
from formicary.core.checks import Array, InputError, one_of
from formicary.core.compiled.decorators import expose
from formicary.core.registry import built_in, classes
from formicary.envs.problem import Problem

_COMPILED_ONLY = ("local_update", "after_walk", "reinforce")


def compiled[Method: Callable[..., Any]](method: Method) -> Method:
    """Have numba compile a method of an ant algorithm. Its `self` then has the fields and properties
    that are numbers, and the other compiled methods."""
    method.compiled = True  # type: ignore[attr-defined]
    return method


def is_compiled(method: Callable[..., Any]) -> bool:
    return getattr(method, "compiled", False)


def _colony_class(problem: Problem) -> Any:
    from formicary.agents.aco.colony import colony_class

    classes("algorithm")  # a family registers its colony with its algorithms
    return colony_class(problem)


@dataclasses.dataclass(frozen=True)
class AntAlgorithm(Algorithm):
    """Write `update`, and add fields for any further parameters. Ants walk by the shared transition rule."""

    default_sync: ClassVar[str] = "aoe-areas"
    keeps_walks: ClassVar[bool] = True  #: whether `update` needs every ant's walk, and not only the best

    ants: int = 25
    alpha: float = 1.0
    beta: float = 2.0
    rho: float = 0.5
    q0: float = 0.0
    tau0: float | Literal["1/L"] | None = None
    local_search: str | None = None

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return problem.walks_are_solutions

    def completed(self, problem: Any) -> Self:
        searches = _colony_class(problem).local_searches(problem)
        chosen = one_of("local_search", self.local_search or searches[0], searches) if searches else None
        return dataclasses.replace(self, local_search=chosen)

    def learner(self, context: Context) -> Learner:
        return _colony_class(context.problem)(self, context)

    def initial_pheromone(self, cost: float, moves: int) -> float:
        """The default of `tau0`, given the cost of a greedy walk and the most moves that a walk has."""
        return self.ants / cost

    def memory_size(self, slots: int) -> int:
        """The length of `Trail.memory`."""
        return 0

    @property
    def keeps_weights(self) -> bool:
        """Whether every change of pheromone goes through `Trail.blend`, so that no weight goes stale."""
        return False

    @property
    def own_weights(self) -> bool:
        return type(self).choice_weights is not AntAlgorithm.choice_weights

    @abstractmethod
    def update(self, trail: Trail, ants: Ants) -> None:
        """Change the pheromone at the end of an iteration."""

    @compiled
    def choice_weights(self, trail: Trail) -> None:
        """Change `trail.weights`, which hold the usual ones. It must depend on nothing but the trail."""

    @compiled
    def local_update(self, trail: Trail, slot: int) -> None:
        """For each move of an ant, once its walk is over and before local search."""

    @compiled
    def after_walk(self, trail: Trail, slots: Array, cost: float) -> None:
        """For each ant, after local search."""

    @compiled
    def reinforce(self, trail: Trail, slots: Array, cost: float) -> None:
        """Lay pheromone on one solution, such as a migrant."""
        trail.deposit(slots, trail.quality(cost))


def _left_to_python(self: Any, trail: Trail, ants: Any = None) -> None:
    pass


@functools.cache
def _bundle_type(kind: type, fields: tuple[str, ...]) -> Any:
    bundle: Any = collections.namedtuple(kind.__name__, fields, module=kind.__module__)  # type: ignore[misc]
    # The kernel cache finds the type again by this name.
    bundle.__qualname__, kind.Compiled = f"{kind.__qualname__}.Compiled", bundle  # type: ignore[attr-defined]
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if is_compiled(method):
            expose(bundle, name, method, allocating=not built_in(method))
        elif name in _COMPILED_ONLY:
            raise InputError(
                f"{kind.__name__}.{name} runs inside the ants' walk, so mark it @formicary.compiled"
            )
        elif name in ("update", "choice_weights"):
            expose(bundle, name, _left_to_python)
    return bundle


def bundle_of(algorithm: AntAlgorithm) -> Any:
    """The algorithm as kernels take it: a NamedTuple of its numbers, with its compiled methods."""
    properties = [
        name for name, _ in inspect.getmembers(type(algorithm), lambda each: isinstance(each, property))
    ]
    values = {name: getattr(algorithm, name) for name in (*vars(algorithm), *properties) if name[0] != "_"}
    numbers = {
        name: value for name, value in values.items() if isinstance(value, int | float) and name != "tau0"
    }
    return _bundle_type(type(algorithm), tuple(numbers))(**numbers)
