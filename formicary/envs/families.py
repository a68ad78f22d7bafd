"""The built-in families. Each is a folder here and one in `agents`, and neither is imported until needed."""

from typing import Annotated

import gymnasium

from formicary.core import registry
from formicary.core.options import Option
from formicary.envs.cvrp.options import RoutingOptions, RoutingScore
from formicary.envs.foraging.options import ForagingOptions, ForagingScore
from formicary.envs.grid.options import GridOptions, GridScore
from formicary.envs.jobshop.options import ScheduleScore
from formicary.envs.qap.options import AssignmentScore
from formicary.envs.registration import register_environment
from formicary.envs.training.options import EnvironmentOptions, TrainingScore
from formicary.envs.tsp.options import TourOptions, TourScore

ENVIRONMENTS = {
    "tsp": "formicary/TSP-v0",
    "cvrp": "formicary/CVRP-v0",
    "qap": "formicary/QAP-v0",
    "jobshop": "formicary/JobShop-v0",
    "grid": "formicary/Gridworld-v0",
    "foraging": "formicary/Foraging-v0",
}


class LoadOptions(TourOptions, RoutingOptions, GridOptions, ForagingOptions, EnvironmentOptions, total=False):
    """For editors. What a family takes at run time is what its `read` does."""

    kind: Annotated[
        str,
        Option(
            "If a file does not say: tsp, cvrp, qap, jobshop, grid, foraging, env or a registered family."
        ),
    ]


class Scores(
    TourScore, RoutingScore, AssignmentScore, ScheduleScore, GridScore, ForagingScore, TrainingScore
):
    """For editors."""


def register_built_in() -> None:
    for family, environment in ENVIRONMENTS.items():
        registry.provided_by("family", f"formicary.envs.{family}.problem")
        registry.provided_by("algorithm", f"formicary.agents.{family}.algorithms")
        register_environment(environment, family)
    registry.provided_by("family", "formicary.envs.training.problem")
    for module in (
        "aco.acs",
        "aco.ant_system",
        "aco.max_min",
        "aco.wolf",
        "tabular.q_learning",
        "tabular.wolf_phc",
    ):
        registry.provided_by("algorithm", f"formicary.agents.{module}")
    register_environment("formicary/Problem-v0", None)
    gymnasium.register("formicary/DoubleBridge-v0", entry_point="formicary.envs.bridge:DoubleBridgeEnv")
