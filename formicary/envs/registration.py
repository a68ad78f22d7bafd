"""The environment ids. Nothing behind them is imported until one is made."""

import gymnasium
import pettingzoo


def register_environment(name: str, family: str | None) -> None:
    """With every face. Without a `family`, it takes any problem."""
    if name in gymnasium.registry:
        return
    # The environments check order and input themselves; wrappers would halve their speed.
    gymnasium.register(
        name,
        entry_point="formicary.envs.faces.single:SingleEnv",
        vector_entry_point="formicary.envs.faces.vector:BatchEnv",
        kwargs={"family": family},
        order_enforce=False,
        disable_env_checker=True,
    )
    pettingzoo.register(
        "parallel", name, "formicary.envs.faces.parallel:make_parallel", kwargs={"family": family}
    )
    pettingzoo.register("aec", name, "formicary.envs.faces.turns:TurnsEnv", kwargs={"family": family})
