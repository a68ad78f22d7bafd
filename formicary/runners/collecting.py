"""Colonies' episodes as a Minari data set, for offline learning."""

from typing import Any

from formicary.agents.catalogue import make_colony
from formicary.agents.stepping import SteppingColony
from formicary.core.checks import InputError, whole_number
from formicary.envs.faces.single import SingleEnv


def collect(
    env: Any,
    dataset_id: str,
    episodes: int,
    algorithm: Any = "acs",
    *,
    iterations: int = 0,
    seed: int = 0,
    **parameters: Any,
) -> Any:
    """Record ants in one of our Gymnasium environments, and return the new `MinariDataset`.

    Each problem of the environment gets a colony, which first makes `iterations` unrecorded ones and then
    goes on learning from its episodes. `parameters` are the algorithm's.
    """
    try:
        import minari
    except ImportError:
        raise InputError("collect needs Minari: pip install 'minari[create,hdf5]'") from None
    if not isinstance(getattr(env, "unwrapped", None), SingleEnv):
        raise InputError(f"env must be made by gymnasium.make('formicary/...'), not {env!r}")
    if dataset_id in minari.list_local_datasets():
        raise InputError(f"the data set {dataset_id} exists already, and is not overwritten")
    whole_number("iterations", iterations, 0)
    recorder, colony = minari.DataCollector(env, record_infos=True), None
    for episode in range(whole_number("episodes", episodes, 1)):
        # Minari would seed every episode, and a seed sends the environment back to its first problem.
        observation, info = recorder.reset(seed=None if episode else seed, options={"minari_autoseed": False})
        if (problem := env.unwrapped.problem) is not getattr(colony, "problem", None):
            colony = make_colony(problem, algorithm, seed=seed + episode, **parameters)
            if not isinstance(colony, SteppingColony):
                raise InputError(f"the ants of {algorithm} take no steps, so they have no episodes")
            colony.iterate(iterations)
        assert colony is not None
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, info = recorder.step(colony.act(observation, info))
            colony.learn(reward, terminated, truncated)
    return recorder.create_dataset(dataset_id, algorithm_name=f"Formicary {algorithm}")
