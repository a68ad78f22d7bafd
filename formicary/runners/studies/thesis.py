"""The experiments of the thesis's chapter 4."""

import time
from typing import Any

from formicary.core.checks import InputError
from formicary.envs.formats.files import find
from formicary.runners.run import Run
from formicary.runners.studies.plan import Trial
from formicary.runners.studies.statistics import Groups
from formicary.runners.studies.trials import Figures, set_up
from formicary.runners.transport import Threads
from formicary.sync.expertise import Parzen, expert_slots

SMALL, LARGE = ("ulysses22", "att48", "eil51", "berlin52", "st70"), ("eil101", "pr264", "pcb442")
SCHEDULED = ("ulysses22", "att48", "st70")
STEPS, SCHEDULE_STEPS, COLONIES = range(5, 51, 5), (10, 25, 50, 100, 200), (2, 5)
ALONE, DEFAULTS_ALONE = "1 colony", "defaults, 1 colony"
GRID_STEPS = 25
_THREE = {"colonies": 3, "schedule": f"once:{GRID_STEPS}", "iterations": GRID_STEPS + 1}
_ONE = {"colonies": 1, "iterations": GRID_STEPS + 1}
# Three ants in all, one sync after 25 iterations, and one more iteration to show its effect.
GRID: dict[str, dict[str, Any]] = {
    "thesis, 1 colony": {"preset": "thesis", **_ONE},
    "thesis, 3 with AOE": {"preset": "thesis", **_THREE},
    "defaults, 1 colony": {"ants": 3, **_ONE},
    "defaults, 3 with AOE": {"ants": 1, "sync": "aoe", **_THREE},
    "defaults, 3 with areas": {"ants": 1, **_THREE, "schedule": "every:1"},
    "Q-learning, 1 agent": {"algorithm": "q-learning", "ants": 3, **_ONE},
    "Q-learning, 3 with AOE": {"algorithm": "q-learning", "ants": 1, "sync": "aoe", **_THREE},
}


def tsp_configurations(name: str) -> dict[str, dict[str, Any]]:
    schedules = [f"once:{step}" for step in (STEPS if name in SMALL else [30])]
    if name in SCHEDULED:
        schedules += [f"{kind}:{step}" for kind in ("once", "every") for step in SCHEDULE_STEPS]
    preset: dict[str, dict[str, Any]] = {ALONE: {"colonies": 1}}
    for count in COLONIES:
        preset[f"{count} independent"] = {"colonies": count, "sync": "none"}
        preset |= {f"{count} AOE {each}": {"colonies": count, "schedule": each} for each in schedules}
    defaults = {
        DEFAULTS_ALONE: {"colonies": 1},
        **{f"defaults, {count} colonies": {"colonies": count} for count in COLONIES},
    }
    return {**{label: {"preset": "thesis", **own} for label, own in preset.items()}, **defaults}


def plan(quick: bool) -> list[Trial]:
    missing = []
    for name in SMALL + LARGE:
        try:
            find(name)
        except InputError:
            missing.append(name)
    if missing:
        raise InputError(
            "the thesis's study needs TSPLIB instances; name their folder in FORMICARY_DATA, "
            f"or get them with: formicary download {' '.join(missing)}"
        )
    trials, measured = [], {"distance": "euclidean"}
    for seed in range(3 if quick else 30):
        for name in SMALL + LARGE:
            for label, own in tsp_configurations(name).items():
                shortened = {"iterations": 60 if "preset" in own else 3} if quick else {}
                trials.append(Trial(name, label, seed, {**measured, **own, **shortened}))
        trials += [Trial("rooms", label, seed, own) for label, own in GRID.items()]
        for name in ("rooms", *SMALL):
            options = {"preset": "thesis", **(measured if name in SMALL else {})}
            trials += [
                Trial(name, f"Parzen {step}", seed, {**options, "iterations": step}, measure="parzen")
                for step in STEPS
            ]
    return trials


def run_for(trial: Trial, iterations: int) -> Run:
    run = Run(*set_up(trial), Threads(1))
    run.advance_to(iterations)
    return run


def measure_parzen(trial: Trial) -> Figures:
    """Tables 4.2 to 4.7: the classifier is judged on the values that it was trained on."""
    colony = run_for(trial, trial.options["iterations"]).colonies[0]
    expert = expert_slots(colony.visits)
    Parzen.train(colony.pheromone, expert, 1)  # loads the kernel
    began = time.perf_counter()
    classifier = Parzen.train(colony.pheromone, expert)
    seconds = time.perf_counter() - began
    right = (classifier.expertness(colony.pheromone) >= 0) == expert
    accuracies = {"accuracy": right, "on experts": right[expert], "on others": right[~expert]}
    percents = {name: 100 * float(each.mean()) if len(each) else None for name, each in accuracies.items()}
    return {"training seconds": seconds, "window": classifier.window, **percents}


MEASURES = {"parzen": measure_parzen}


def pairs(groups: Groups) -> list[tuple[str, str, str]]:
    """The comparisons on which the thesis's conclusions rest."""
    listed = []
    for name in SMALL + LARGE:
        for count in COLONIES:
            listed += [(name, f"{count} AOE once:30", rival) for rival in (ALONE, f"{count} independent")]
            if name in SCHEDULED:
                listed += [
                    (name, f"{count} AOE once:{step}", f"{count} AOE every:{step}") for step in SCHEDULE_STEPS
                ]
    labels = list(GRID)
    return listed + [("rooms", labels[a], labels[b]) for a, b in ((0, 1), (2, 3), (2, 4), (5, 6))]
