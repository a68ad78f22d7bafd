"""The PettingZoo AEC environment."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from formicary.envs.basics import whole_number
from formicary.envs.faces.parallel import ColoniesEnv


class TurnsEnv(parallel_to_aec_wrapper):
    """The colonies choose in turn, and all move when the last has chosen."""

    def __init__(self, task: str, **options: Any) -> None:
        super().__init__(ColoniesEnv(task, **options))

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            # Refused now, at the turn of the agent that chose it.
            plain = action.item() if getattr(action, "shape", None) == () else action
            whole_number("an action", plain, 0, self.env.arena.task.actions - 1)
        super().step(action)
