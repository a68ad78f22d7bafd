"""Which kind of colony serves which problem and algorithm, and with what defaults."""

from collections.abc import Sequence
from typing import Any

from formicary.agents.colony import Colony
from formicary.agents.constructive import ConstructiveColony
from formicary.agents.grid.colonies import GridColony, QLearner
from formicary.agents.parameters import Parameters
from formicary.agents.tours.colonies import ClassicTourColony
from formicary.agents.tours.focused import FocusedColony
from formicary.envs.basics import InputError, known_names, one_of, whole_number
from formicary.envs.grid.problem import Gridworld
from formicary.envs.loading import load
from formicary.envs.problem import Problem
from formicary.envs.tsp.problem import DEFAULT_CANDIDATES, TSP

_CLASSIC = ("acs", "as", "mmas")


def colony_kinds(problem: Problem) -> dict[str, type[Colony]]:
    """By algorithm, the default first."""
    if isinstance(problem, TSP):
        return {"focused": FocusedColony, **dict.fromkeys(_CLASSIC, ClassicTourColony)}
    if isinstance(problem, Gridworld):
        return {"acs": GridColony, "q-learning": QLearner}
    return dict.fromkeys(_CLASSIC, ConstructiveColony)


def thesis_parameters(problem: Problem, index: int, count: int) -> Parameters:
    """Table 4.1. The ants of one large colony are divided among the colonies."""
    if isinstance(problem, Gridworld):
        total, own = int(problem.goals.sum()), Parameters(beta=0, deposit="path", scouts=0)
    elif isinstance(problem, TSP):
        total, own = problem.cities, Parameters(tau0="1/L", evaporate_all=True)
    else:
        raise InputError("the thesis has settings only for the TSP and the gridworld")
    return own.over(Parameters("acs", max(1, (total + count - 1 - index) // count)))


def complete(problem: Problem, given: Sequence[Parameters]) -> tuple[Parameters, ...]:
    """Fill in each colony's defaults. A parameter that no colony would use is an error."""
    kinds = colony_kinds(problem)
    completed = []
    for wishes in given:
        name = one_of(
            f"algorithm for a {type(problem).__name__}", wishes.algorithm or next(iter(kinds)), kinds
        )
        defaults = kinds[name].defaults(problem, Parameters(name).over(wishes))
        usable: dict[str, Any] = {
            key: value for key, value in wishes.given().items() if key in defaults.given()
        }
        completed.append(Parameters(**usable).over(defaults))
    unused = {key for wishes in given for key in wishes.given()}.difference(
        *(each.given() for each in completed)
    )
    if unused:
        algorithms = " or ".join(sorted({str(each.algorithm) for each in completed}))
        raise InputError(f"{', '.join(sorted(unused))} has no meaning for {algorithms} on this problem")
    if len({each.algorithm == "q-learning" for each in completed}) > 1:
        raise InputError("q-learning and ant colonies cannot run together: their tables have different slots")
    return tuple(completed)


def default_candidates(problem: Problem, colonies: Sequence[Parameters]) -> int | None:
    if not isinstance(problem, TSP):
        return None
    if all(each.algorithm == "focused" for each in colonies):
        return 10
    return DEFAULT_CANDIDATES


def needs_spread(colonies: Sequence[Parameters]) -> bool:
    """Local search can add only candidate edges, so it needs some that lead out of clusters."""
    return any(each.local_search not in (None, "none") for each in colonies)


def make_colony(
    problem: Any,
    algorithm: str = "acs",
    *,
    seed: int = 0,
    index: int = 0,
    colonies: int = 1,
    candidates: int | None = None,
    **parameters: Any,
) -> Any:
    """One colony, number `index` of `colonies`, to iterate by hand or to step through an environment."""
    problem = load(problem)
    whole_number("index", index, 0, whole_number("colonies", colonies, 1) - 1)
    known_names(parameters, vars(Parameters()))
    own = complete(problem, [Parameters(algorithm, **parameters)])
    count = (
        default_candidates(problem, own) if candidates is None else whole_number("candidates", candidates, 1)
    )
    terrain = problem.terrain(count, needs_spread(own))
    colony = colony_kinds(problem)[str(own[0].algorithm)](
        problem, terrain, own[0], whole_number("seed", seed, 0), index, colonies
    )
    colony.begin()
    return colony
