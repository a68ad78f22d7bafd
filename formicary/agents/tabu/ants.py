"""A family's tabu search as the local search of any ant algorithm."""

from typing import Any, NamedTuple

from formicary.agents.aco.colony import AntColony
from formicary.agents.aco.construction import NoSearch, retrace
from formicary.agents.aco.trail import Ants
from formicary.agents.tabu.colony import WithTabuSearch
from formicary.core.checks import Array
from formicary.core.compiled import compiled_methods
from formicary.envs.problem import Rules, Walk


@compiled_methods
class _AfterTheWalk(NamedTuple):
    search: Any
    path: Array
    moves: int

    def improve(self, rules: Rules, walk: Walk, ants: Ants) -> bool:
        for step in range(len(self.path)):
            self.path[step] = walk.path[step]
        self.search.improve(self.path, self.moves)
        return retrace(rules, walk, ants, self.path, False)


class TabuAntColony(WithTabuSearch, AntColony):
    @classmethod
    def local_searches(cls, problem: Any) -> tuple[str, ...]:
        return ("tabu", "none")

    def local_search(self) -> Any:
        if not self.algorithm.searches_locally:
            return NoSearch()
        return _AfterTheWalk(self.new_search(), self.best.copy(), self.moves_after_a_walk())
