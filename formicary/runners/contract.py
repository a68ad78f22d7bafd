"""`check`: whether a problem, an algorithm or its learner keeps the contract on which runs rely."""

import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from formicary.agents import catalogue
from formicary.agents.learner import Learner, flat_copy, nested
from formicary.core import registry
from formicary.core.checks import Array, InputError
from formicary.envs.loading import load
from formicary.envs.problem import HERE, NONE, STEPS, Problem, Terrain, Walk
from formicary.envs.scene import count_of
from formicary.runners.replay import Replay
from formicary.runners.solving import resume, solve
from formicary.runners.transport import Threads

_WALKS, _MOST_MOVES, _ITERATIONS = 20, 20_000, 4
_EXAMPLES = ("garden", "rooms", "foraging", "FrozenLake-v1")


class Findings(list[str]):
    """What was found to hold, a sentence each."""

    def __repr__(self) -> str:
        return "\n".join(self)


def _insist(condition: Any, fault: str) -> None:
    if not condition:
        raise InputError(fault)


def _in_python(owner: Any, method: Callable[..., Any], *arguments: Any) -> Any:
    """There NumPy checks every index, as compiled code does not."""
    try:
        return method(owner, *arguments)
    except IndexError as error:
        line = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{line.name}, line {line.lineno} of {Path(line.filename).name}"
        raise InputError(f"{place}, goes out of bounds: {error}") from None


def _walk(terrain: Terrain, start: int, choose: Callable[[Array], int]) -> tuple[Walk, float]:
    """`choose` takes the legal actions. A walk without a `longest_walk` is cut short."""
    walk, cost, kind = terrain.new_walk(), 0.0, type(terrain.rules)

    def ask(name: str, *arguments: Any) -> Any:
        return _in_python(terrain.rules, getattr(kind, name), walk, *arguments)

    walk.at[HERE] = start
    ask("begin", start)
    walk.path[0] = walk.at[HERE]
    while not ask("finished") and (terrain.longest_walk or walk.at[STEPS] < _WALKS):
        _insist(
            walk.at[STEPS] < terrain.longest_walk or not terrain.longest_walk,
            f"a walk has not finished after longest_walk, {terrain.longest_walk} moves",
        )
        options, offered = ask("options"), False
        _insist(
            0 <= options <= terrain.actions, f"options is {options}, but there are {terrain.actions} actions"
        )
        for option in range(options):
            action, slot = ask("action", option), ask("slot", option)
            _insist(
                0 <= action < terrain.actions,
                f"action gives {action}, but there are {terrain.actions} actions",
            )
            _insist(
                0 <= slot < terrain.slots, f"slot gives {slot}, but the heuristic has {terrain.slots} slots"
            )
            if walk.allowed[action] and callable(getattr(kind, "option_heuristic", None)):
                _insist(
                    0 <= ask("option_heuristic", option) < np.inf,
                    "option_heuristic is negative or not finite",
                )
            offered |= bool(walk.allowed[action])
        _insist(np.isin(walk.allowed, (0, 1)).all(), "allowed must hold only 0 and 1")
        _insist(walk.allowed.any(), "a walk has no legal move, but is not finished")
        if not offered:
            _insist(
                ask("fallback") in np.flatnonzero(walk.allowed), "fallback gives an action that is not legal"
            )
        walk.at[STEPS] += 1
        cost += ask("move", action := choose(np.flatnonzero(walk.allowed)))
        walk.path[min(walk.at[STEPS], len(walk.path) - 1)] = action
    _insist(0 <= cost < np.inf, f"a walk costs {cost:g}, but its total must be finite and not negative")
    return walk, cost


def _walked_again(terrain: Terrain, path: Array) -> float:
    actions = iter(path[1:].tolist())

    def follow(legal: Array) -> int:
        _insist(
            (action := next(actions, NONE)) in legal,
            "local_search leaves a path that is no legal and finished walk",
        )
        return action

    return _walk(terrain, path[0], follow)[1]


def _problem_findings(problem: Problem) -> Iterator[str]:
    terrain, generator = problem.terrain(), np.random.default_rng(0)
    if terrain.rules is None:  # an environment has its own checkers
        return
    starts = problem.starts_in(terrain, problem.zone(terrain, 0, 1))
    search = getattr(type(terrain.rules), "local_search", None)
    for _ in range(int(np.clip(_MOST_MOVES // (terrain.longest_walk * terrain.actions + 1), 2, _WALKS))):
        walk, cost = _walk(terrain, int(generator.choice(starts)), lambda legal: int(generator.choice(legal)))
        if callable(search):
            _in_python(terrain.rules, search, walk)
            _insist(
                _walked_again(terrain, walk.path) <= cost * (1 + 1e-9), "local_search makes a walk cost more"
            )
    yield "Random walks stay within bounds, finish, and have a cost that is not negative."
    areas = problem.areas(terrain, 3, generator)
    _insist(
        len(areas) == 3 and all(map(len, areas)), "areas must give as many areas as are asked for, none empty"
    )
    _insist(
        len({area.tobytes() for area in areas}) > 1 or terrain.slots == 1,
        "areas gives every colony the same area",
    )
    for area in areas:
        inside = problem.starts_in(terrain, area)
        _insist(0 <= inside.min() <= inside.max() < terrain.places, "an area has a start that is no place")
        _insist(
            problem.slots_at(terrain, area).shape == (terrain.slots,),
            "slots_at must give a mask of all slots",
        )
    yield "Its areas differ, and fit its places and slots."


def _same(first: dict[str, Array], second: dict[str, Array], fault: str) -> None:
    for name in first | second:
        _insist(np.array_equal(first.get(name), second.get(name)), f"{fault}: {name} differs")  # type: ignore[arg-type]


def _hook_findings(colony: Any) -> Iterator[str]:
    """Each compiled method of an ant algorithm, once more in Python."""
    algorithm, trail, ants = colony.algorithm, colony.trail, colony.ants
    slots, cost = ants.best_so_far()
    calls = {
        "choice_weights": (),
        "local_update": (int(slots.max()),),
        "after_walk": (slots, cost),
        "reinforce": (slots, cost),
        "update": (ants,),
    }
    for name, arguments in calls.items():
        _in_python(algorithm, getattr(type(algorithm), name), trail, *arguments)
        _insist(
            0 <= trail.pheromone.min() <= trail.pheromone.max() < np.inf,
            f"{name} leaves pheromone that is negative or not finite",
        )
    yield "Its methods stay within bounds, and leave the pheromone finite and not negative."


def _learner_findings(problem: Problem, algorithm: Any) -> Iterator[str]:
    first, second, restored = (catalogue.make_colony(problem, algorithm) for _ in range(3))
    if hasattr(first, "trail"):  # before any compiled run, which could crash on what this would find
        rehearsal = catalogue.make_colony(problem, algorithm)
        rehearsal.rehearse()
        yield from _hook_findings(rehearsal)
    costs = np.asarray(first.iterate(_ITERATIONS))
    _insist(
        costs.shape == (_ITERATIONS,) and costs[-1] == first.cost,
        "iterate must return the cost after each iteration",
    )
    _insist(np.isfinite(first.cost) or not first.solutions, "the cost is not finite after some iterations")
    halfway = flat_copy(first.state())
    _insist(
        all(value.dtype.kind in "biufV" and not value.dtype.hasobject for value in halfway.values()),
        "state must hold only numbers and arrays of them",
    )
    restored.restore(nested(halfway))
    _same(halfway, flat_copy(restored.state()), "restore does not bring back what state gave")
    if first.algorithm.repeatable:
        for _ in range(_ITERATIONS):
            second.iterate(1)
        _same(
            halfway,
            flat_copy(second.state()),
            "two learners with one seed end unlike, one going an iteration at a time",
        )
        yield "One seed gives the same result twice."
        for learner in (first, restored):
            learner.iterate(_ITERATIONS)
        _same(
            flat_copy(first.state()),
            flat_copy(restored.state()),
            "a restored learner goes on differently, so state leaves something out",
        )
    yield "Its state can be saved and restored."


def _run_findings(problem: Problem, algorithm: Any) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {
            "algorithm": algorithm,
            "colonies": 2,
            "schedule": "every:2",
            "transport": Threads(1),
        }
        whole = solve(problem, iterations=_ITERATIONS, **options)
        solve(problem, iterations=1, out=(path := Path(folder, "run.h5")), **options)
        resumed = resume(path, iterations=_ITERATIONS, transport=Threads(1))
        with Replay(path) as replay:
            alike = not replay.config.colonies[0].repeatable or np.array_equal(
                resumed.solution, whole.solution
            )
            _insist(alike, "a run that is saved and resumed ends unlike an unbroken one")
            scene = problem.scene(replay.terrain, resumed.solution)
            marked = count_of(scene.slots) if scene.slots is not None and scene.marked is None else None
            _insist(marked is None or marked == replay.terrain.slots, "a scene needs one mark for each slot")
    yield "Two colonies run, save and resume, and the scene has a mark for each slot."


def check(thing: Any, problem: Any = None) -> Findings:
    """Try a problem, an algorithm (its name, class or an object) or a learner against the contract.

    A fault raises `InputError`, which says what is wrong. An algorithm is tried on `problem`, or on a
    bundled one that it suits. Keep the problem small, since parts of it run as plain Python.
    """
    if isinstance(thing, Learner):
        thing, problem = thing.algorithm, problem or thing.problem
    if isinstance(thing, type) and issubclass(thing, Problem):
        thing = thing.read(None)
    if isinstance(thing, Problem) or (isinstance(thing, str) and thing not in registry.names("algorithm")):
        problem = load(thing)
        name, algorithm, findings = problem.name, problem.default_algorithm, _problem_findings(problem)
    else:
        kind = thing if isinstance(thing, str | type) else type(thing)
        name, algorithm, findings = kind if isinstance(kind, str) else registry.name_of(kind), thing, iter(())
        suited = [
            each
            for each in map(load, [problem] if problem else _EXAMPLES)
            if name in catalogue.suited_to(each)
        ]
        _insist(suited, f"give check a problem that {name} suits")
        problem = suited[0]
    try:
        return Findings(
            [*findings, *_learner_findings(problem, algorithm), *_run_findings(problem, algorithm)]
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
