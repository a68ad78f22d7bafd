"""What one colony is like."""

import dataclasses
from typing import Self

from formicary.agents.tours.local_search import LOCAL_SEARCHES
from formicary.envs.basics import number, one_of, whole_number

ALGORITHMS = ("focused", "acs", "as", "mmas", "q-learning")
DEPOSITS = ("iteration", "best", "alternate", "distance", "path")
MAX_ANTS = 100_000_000


@dataclasses.dataclass(frozen=True)
class Parameters:
    """A colony's settings. Those left as None take the algorithm's default for the problem."""

    algorithm: str | None = None
    ants: int | None = None  #: walks in each iteration
    alpha: float | None = None  #: weight of pheromone
    beta: float | None = None  #: weight of the heuristic
    rho: float | None = None  #: evaporation, or learning rate
    q0: float | None = None  #: how often an ant takes the best-looking move
    tau0: float | str | None = None  #: initial pheromone; "1/L" is one over a greedy walk's cost
    local_search: str | None = None
    deposit: str | None = None  #: who lays pheromone (MAX-MIN), or how much (gridworld)
    restart: int | None = None  #: MAX-MIN starts afresh after this many idle iterations; 0: never
    evaporate_all: bool | None = None  #: whether ACS also evaporates every slot
    scouts: float | None = None  #: share of gridworld ants that start anywhere on the map
    max_steps: int | None = None  #: where a gridworld walk is cut short

    def __post_init__(self) -> None:
        checks = {
            "algorithm": lambda name, value: one_of(name, value, ALGORITHMS),
            "ants": lambda name, value: whole_number(name, value, 1, MAX_ANTS),
            "alpha": lambda name, value: number(name, value, 0, 20),
            "beta": lambda name, value: number(name, value, 0, 20),
            "rho": lambda name, value: number(name, value, 1e-6, 1),
            "q0": lambda name, value: number(name, value, 0, 1),
            "tau0": lambda name, value: value if value == "1/L" else number(name, value, 1e-200, 1e200),
            "local_search": lambda name, value: one_of(name, value, ("none", *LOCAL_SEARCHES)),
            "deposit": lambda name, value: one_of(name, value, DEPOSITS),
            "restart": lambda name, value: whole_number(name, value, 0),
            "evaporate_all": lambda name, value: one_of(name, value, (True, False)),
            "scouts": lambda name, value: number(name, value, 0, 1),
            "max_steps": lambda name, value: whole_number(name, value, 1, 10**9),
        }
        for name, value in self.given().items():
            object.__setattr__(self, name, checks[name](name, value))

    def given(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, defaults: Self) -> Self:
        return dataclasses.replace(defaults, **self.given())  # type: ignore[arg-type]
