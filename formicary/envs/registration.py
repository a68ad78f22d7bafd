"""The environment ids. Nothing behind them is imported until one is made."""

import gymnasium
import pettingzoo

_TASKS = {"formicary/TSP-v0": "tsp", "formicary/Gridworld-v0": "gridworld", "formicary/Problem-v0": "problem"}


def register_environments() -> None:
    for name, task in _TASKS.items():
        # The environments check order and input themselves; wrappers would halve their speed.
        gymnasium.register(
            name,
            entry_point="formicary.envs.faces.single:SingleEnv",
            vector_entry_point="formicary.envs.faces.vector:BatchEnv",
            kwargs={"task": task},
            order_enforce=False,
            disable_env_checker=True,
        )
        pettingzoo.register(
            "parallel", name, "formicary.envs.faces.parallel:ColoniesEnv", kwargs={"task": task}
        )
        pettingzoo.register("aec", name, "formicary.envs.faces.turns:TurnsEnv", kwargs={"task": task})
    gymnasium.register("formicary/DoubleBridge-v0", entry_point="formicary.envs.bridge:DoubleBridgeEnv")
