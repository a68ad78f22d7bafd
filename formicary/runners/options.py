"""The options of a run."""

from typing import Annotated, Any, Literal, TypedDict

from formicary.agents.options import AlgorithmOptions
from formicary.core.options import Option
from formicary.envs.families import LoadOptions
from formicary.envs.training.options import EnvironmentOptions


class ColonyOptions(TypedDict, total=False):
    colonies: Annotated[int, Option("Default: one for each MPI rank, or else for each core.", 1, 4096)]
    seed: Annotated[int, Option("Default: 0.", 0)]
    candidates: Annotated[int, Option("Edges that carry pheromone, for each city.", 1)]
    preset: Annotated[Literal["thesis"], Option("The thesis's own settings.")]


class SyncOptions(TypedDict, total=False):
    sync: Annotated[
        str | Any,
        Option(
            "aoe-areas, aoe-recent, aoe, aoe-visits, mean, mean-visits, "
            "migrants, vector, weighted, matrix or none.",
            metavar="STRATEGY",
        ),
    ]
    topology: Annotated[str | Any, Option("full, master, ring, biring, hypercube or random.", metavar="NAME")]
    schedule: Annotated[
        str | Any,
        Option(
            "every:K, growing:K, once:T, each:K,K,..., improvement, stagnation:K, "
            "plateau:K, ratio:R or touch.",
            metavar="WHEN",
        ),
    ]


class StopOptions(TypedDict, total=False):
    iterations: Annotated[int, Option("Stop after this many in all.", 1)]
    steps: Annotated[
        int, Option("Stop after this many: of a foraging world, or of each learner in hundreds.", 1)
    ]
    seconds: Annotated[float, Option("Stop after this long in all.", 0)]
    target: Annotated[float, Option("Stop at this cost or below.", metavar="COST")]
    solutions: Annotated[
        int, Option("Stop after the iteration in which all colonies have made this many.", 1)
    ]
    patience: Annotated[int, Option("Stop after this many iterations without improvement.", 1)]
    stop: Annotated[str | Any, Option("A stop rule of your own.", metavar="RULE")]


class SessionOptions(TypedDict, total=False):
    """They do not change the result."""

    checkpoint_every: Annotated[int, Option("In iterations. Default: by the clock.", 1)]
    tour: Annotated[
        str | Any,
        Option(
            "Write the answer to a new .csv, .tsv, .json, .geojson, .gpx, TSPLIB .tour or CVRPLIB .sol file.",
            metavar="FILE",
        ),
    ]
    comm: Annotated[
        Any, Option("The mpi4py communicator of the run. Default: all that was launched.", flag="")
    ]
    observer: Annotated[
        Any, Option("Called on rank 0 with the configuration and the progress, often.", flag="")
    ]
    transport: Annotated[Any, Option("Threads or ranks that are connected already.", flag="")]


class ResumeOptions(StopOptions, SessionOptions, total=False):
    pass


class BranchOptions(SyncOptions, StopOptions, SessionOptions, total=False):
    pass


class SolveOptions(
    ColonyOptions, AlgorithmOptions, SyncOptions, StopOptions, LoadOptions, SessionOptions, total=False
):
    pass


class TrainOptions(
    ColonyOptions, AlgorithmOptions, SyncOptions, StopOptions, EnvironmentOptions, SessionOptions, total=False
):
    pass
