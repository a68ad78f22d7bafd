"""Parameters that algorithms commonly have. A field of the same name takes its help and range from here."""

from typing import Annotated, Any, Literal, TypedDict

from formicary.core.options import Each, Option


class AlgorithmOptions(TypedDict, total=False):
    algorithm: Annotated[
        Each[str | Any],
        Option(
            "focused, acs, as, mmas or wolf; for routing annealing; for the QAP and the job shop tabu; "
            "on a grid acs or q-learning; in foraging foragers; in training q-learning or wolf-phc; "
            "or one that is registered.",
            metavar="NAME",
        ),
    ]
    ants: Annotated[Each[int], Option("For each colony and iteration.", 1, 100_000_000)]
    alpha: Annotated[Each[float], Option("Weight of pheromone.", 0, 20)]
    beta: Annotated[Each[float], Option("Weight of the heuristic; for Q-learning, of novelty.", 0, 20)]
    rho: Annotated[Each[float], Option("Evaporation, or the rate of learning.", 1e-6, 1)]
    q0: Annotated[Each[float], Option("How often an ant takes the best-looking move.", 0, 1)]
    tau0: Annotated[
        Each[float | Literal["1/L"]],
        Option("Initial pheromone; 1/L is one over a greedy walk's cost.", 1e-200, 1e200),
    ]
    local_search: Annotated[
        Each[str],
        Option("none; for a TSP 2opt, oropt, 3opt or lk; for routing ruin; tabu; or own, a problem's own."),
    ]
    area_size: Annotated[
        Each[int],
        Option("focused: cities in a subproblem, or 0 for none. Default: 8,000 above 12,000 cities.", 0),
    ]
    cooling: Annotated[
        Each[int],
        Option("annealing, tabu: iterations of each. Default: ever more, or to fit the seconds.", 1),
    ]
    moves: Annotated[Each[int], Option("tabu: of each ant's search.", 1, 10**9)]
    deposit: Annotated[Each[str], Option("mmas: iteration, best or alternate. Grid: distance or path.")]
    restart: Annotated[
        Each[int], Option("mmas: start afresh after this many idle iterations; 0 for never.", 0)
    ]
    evaporate_all: Annotated[Each[bool], Option("acs: also evaporate every slot.")]
    haste: Annotated[Each[float], Option("wolf, wolf-phc: how many times as fast a loser learns.", 1)]
    scouts: Annotated[Each[float], Option("Grid: the share of ants that start anywhere.", 0, 1)]
    max_steps: Annotated[Each[int], Option("Grid: where a walk is cut short.", 1, 10**9)]
    recovery: Annotated[Each[bool], Option("Foragers: try to get out of deadlocks.")]
    learning_rate: Annotated[Each[float], Option("Training: how far a value moves to its target.", 1e-9, 1)]
    discount: Annotated[Each[float], Option("Training: of the rewards of later steps.", 0, 1)]
    epsilon: Annotated[Each[float], Option("Training: how often a learner explores.", 0, 1)]
    delta: Annotated[Each[float], Option("wolf-phc: a winning policy's step.", 1e-9, 1)]
