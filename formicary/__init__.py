"""Multi-colony ant simulation. Importing this registers the environments."""

import importlib
from typing import TYPE_CHECKING, Any

from formicary.envs.registration import register_environments

if TYPE_CHECKING:
    from formicary.agents.catalogue import make_colony as make_colony
    from formicary.envs.basics import InputError as InputError
    from formicary.envs.compiled import compiled_methods as compiled_methods
    from formicary.envs.grid.problem import Gridworld as Gridworld
    from formicary.envs.loading import load as load
    from formicary.envs.loading import load_tour as load_tour
    from formicary.envs.problem import Problem as Problem
    from formicary.envs.problem import Terrain as Terrain
    from formicary.envs.tsp.problem import TSP as TSP
    from formicary.runners.downloads import download as download
    from formicary.runners.replay import Replay as Replay
    from formicary.runners.result import Interrupted as Interrupted
    from formicary.runners.result import Result as Result
    from formicary.runners.solving import branch as branch
    from formicary.runners.solving import resume as resume
    from formicary.runners.solving import solve as solve
    from formicary.runners.studies.study import study as study
    from formicary.runners.views.report import report as report
    from formicary.runners.views.watch import watch as watch
    from formicary.sync.parts import register as register
    from formicary.sync.protocols import Lesson as Lesson

__version__ = "0.2.0.dev0"

# Imported on first use, so that an environment costs neither h5py, MPI nor matplotlib.
_MODULES = {
    "agents.catalogue": ["make_colony"],
    "envs.basics": ["InputError"],
    "envs.compiled": ["compiled_methods"],
    "envs.grid.problem": ["Gridworld"],
    "envs.loading": ["load", "load_tour"],
    "envs.problem": ["Problem", "Terrain"],
    "envs.tsp.problem": ["TSP"],
    "runners.downloads": ["download"],
    "runners.replay": ["Replay"],
    "runners.result": ["Interrupted", "Result"],
    "runners.solving": ["branch", "resume", "solve"],
    "runners.studies.study": ["study"],
    "runners.views.report": ["report"],
    "runners.views.watch": ["watch"],
    "sync.parts": ["register"],
    "sync.protocols": ["Lesson"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'formicary' has no attribute {name!r}")
    return getattr(importlib.import_module(f"formicary.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register_environments()
