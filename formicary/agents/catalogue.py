"""From options to algorithms with nothing left open."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from formicary.agents.learner import Algorithm, Context
from formicary.agents.options import AlgorithmOptions
from formicary.core import registry
from formicary.core.checks import Array, InputError, one_of, whole_number
from formicary.core.compiled.clock import Deadline
from formicary.core.options import Declared, given, options_of
from formicary.envs.loading import load, problem_options
from formicary.envs.problem import Problem, Terrain


def parameters_of(kind: type) -> dict[str, Declared]:
    return options_of(kind, AlgorithmOptions)


def algorithm_options() -> dict[str, Declared]:
    """Those of every algorithm that is registered. Ours have no others than `AlgorithmOptions`."""
    found = dict(options_of(AlgorithmOptions))
    for _, kind in registry.registered("algorithm"):
        found |= {
            name: each._replace(listed=True)
            for name, each in parameters_of(kind).items()
            if name not in found
        }
    return found


def introduce(algorithms: Any) -> None:
    """Register any that are given as classes or objects, so that their options are known."""
    for each in algorithms if isinstance(algorithms, list | tuple) else [algorithms]:
        kind = each if isinstance(each, type) else type(each)
        if issubclass(kind, Algorithm):
            registry.name_of(kind)


def take_shaping(options: dict[str, Any]) -> dict[str, Any]:
    """Remove and return the problem's options. One that a chosen algorithm has too is the algorithm's."""
    introduce(chosen := options.get("algorithm"))
    kinds = [
        kind
        for each in (chosen if isinstance(chosen, list | tuple) else [chosen])
        if each is not None
        for name, kind in registry.classes("algorithm")
        if each in (name, kind) or type(each) is kind
    ]
    kept = {name for kind in kinds for name in parameters_of(kind)}
    return {name: options.pop(name) for name in problem_options() if name in options and name not in kept}


def suited_to(problem: Problem) -> dict[str, type[Algorithm]]:
    suited: dict[str, type[Algorithm]] = {}
    for name, kind in registry.classes("algorithm"):
        if kind.suits(problem):
            suited.setdefault(name, kind)
    return suited


def settings_of(algorithm: Algorithm) -> dict[str, Any]:
    """Its name and the parameters that it uses, as options and run files have them."""
    settings = {"algorithm": registry.name_of(type(algorithm)), **dataclasses.asdict(algorithm)}
    return {name: value for name, value in settings.items() if value is not None}


def make_algorithm(problem: Problem, settings: Mapping[str, Any]) -> Algorithm:
    """From the settings that it has fields for. In place of a name, a class or an object will do."""
    chosen = settings.get("algorithm", problem.default_algorithm)
    if isinstance(chosen, Algorithm):
        settings, chosen = settings_of(chosen) | dict(settings), type(chosen)
    name = registry.name_of(chosen) if isinstance(chosen, type) else chosen
    kind = registry.first("algorithm", lambda known, each: known == name and each.suits(problem))
    if kind is None:
        if isinstance(name, str):
            registry.find("algorithm", name)
        one_of(f"algorithm for a {type(problem).__name__}", name, suited_to(problem))
    values = {
        field: declared.checked(settings.get(field, default))
        for field, declared in parameters_of(kind).items()
        if (default := getattr(kind, field, None)) is not None or field in settings
    }
    try:
        return kind(**values)
    except TypeError as error:
        raise InputError(f"{name}: {error}") from None


def complete(problem: Problem, wishes: Sequence[Mapping[str, Any]]) -> tuple[Algorithm, ...]:
    """Each colony's algorithm. A parameter that no colony would use is an error."""
    distinct = {repr(own): own for own in wishes}
    made = {
        key: make_algorithm(problem, own).among(problem, len(wishes)).completed(problem)
        for key, own in distinct.items()
    }
    used = [settings_of(algorithm) for algorithm in made.values()]
    algorithms = " or ".join(sorted({each["algorithm"] for each in used}))
    if unused := {name for own in wishes for name in own}.difference(*used):
        raise InputError(f"{', '.join(sorted(unused))} has no meaning for {algorithms} on this problem")
    if len({algorithm.values_per_slot for algorithm in made.values()}) > 1:
        raise InputError(
            f"{algorithms.replace(' or ', ' and ')} cannot run together: their tables have different slots"
        )
    return tuple(made[repr(own)] for own in wishes)


def default_candidates(problem: Problem, algorithms: Sequence[Algorithm]) -> int | None:
    usual = problem.default_candidates
    return usual and max(each.default_candidates or usual for each in algorithms)


def terrain_for(problem: Problem, algorithms: Sequence[Algorithm], candidates: int | Array | None) -> Terrain:
    # Local search can add only candidate edges, so it needs some that lead out of clusters.
    return problem.terrain(candidates, any(each.searches_locally for each in algorithms))


def make_colony(
    problem: Any,
    algorithm: Any = "acs",
    *,
    seed: int = 0,
    index: int = 0,
    colonies: int = 1,
    candidates: int | None = None,
    **parameters: Any,
) -> Any:
    """One colony, number `index` of `colonies`, to iterate by hand or to step through an environment.

    `parameters` are the algorithm's and the problem's, as in `solve`.
    """
    parameters["algorithm"] = algorithm
    problem = load(problem, **take_shaping(parameters))
    whole_number("index", index, 0, whole_number("colonies", colonies, 1) - 1)
    own = complete(problem, [given(parameters, algorithm_options())])
    count = (
        default_candidates(problem, own) if candidates is None else whole_number("candidates", candidates, 1)
    )
    terrain = terrain_for(problem, own, count)
    colony = own[0].learner(
        Context(problem, terrain, whole_number("seed", seed, 0), index, colonies, Deadline())
    )
    colony.begin()
    return colony
