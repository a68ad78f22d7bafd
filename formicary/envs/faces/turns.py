"""The PettingZoo AEC environment."""

from typing import Any

from gymnasium.error import ResetNeeded
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from formicary.core.checks import Array, whole_number
from formicary.envs.faces.common import WithUnlisted
from formicary.envs.faces.parallel import make_parallel
from formicary.envs.problem import Problem


class TurnsEnv(parallel_to_aec_wrapper):
    """The agents choose in turn, and all move when the last has chosen."""

    def __init__(self, family: str | None, **options: Any) -> None:
        super().__init__(make_parallel(family, **options))
        self.agents: list[str] = []
        self._observations: dict[str, Any] = {}

    @property
    def problem(self) -> Problem:
        return self.env.problem

    def action_masks(self) -> Array:
        """That of the agent whose turn it is."""
        self._insist_on_episode(self.agents)
        return self.env.action_masks()[self.possible_agents.index(self.agent_selection)]

    def _insist_on_episode(self, going: Any) -> None:
        if not going:
            raise ResetNeeded("call reset first, and again when every agent is done")

    def observe(self, agent: str) -> Any:
        self._insist_on_episode(self._observations)
        if (seen := self._observations.get(agent)) is None:  # an agent that is done still sees where it ended
            seen = self.env.observations_by_agent()[self.possible_agents.index(agent)]
        if self.env.arena.form != "dict":
            return seen
        # Tianshou takes the mask only from an observation that has the rest under this key.
        observation = WithUnlisted(seen)
        observation.unlisted = {"observation": {name: seen[name] for name in seen if name != "action_mask"}}
        return observation

    def last(self, observe: bool = True) -> Any:
        self._insist_on_episode(self.agents)
        return super().last(observe)

    def step(self, action: Any) -> None:
        self._insist_on_episode(self.agents)
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            action = None  # it could change nothing, and TorchRL sends one
        else:
            # Refused now, at the turn of the agent that chose it.
            plain = action.item() if getattr(action, "shape", None) == () else action
            whole_number("an action", plain, 0, self.env.arena.task.actions - 1)
        super().step(action)
        if len(self.agents) < len(self.possible_agents):
            self._remember_the_done()

    def _remember_the_done(self) -> None:
        """PettingZoo lists only the agents that remain, but TorchRL looks up all."""
        ended = self.env.arena.ended_by_agent().T.tolist()
        last = {"rewards": [0.0] * len(ended[0]), "terminations": ended[0], "truncations": ended[1]}
        for name, values in (last | {"infos": self.env.infos_by_agent()}).items():
            setattr(self, name, remaining := WithUnlisted(getattr(self, name)))
            remaining.unlisted = dict(zip(self.possible_agents, values, strict=True))
