"""What a training run takes, and what its result says."""

from typing import Annotated, Any, TypedDict

from formicary.core.options import Entry, Option


class EnvironmentOptions(TypedDict, total=False):
    env_options: Annotated[
        dict[str, Any] | str, Option("Keywords for gymnasium.make, as a dict or in JSON.", metavar="JSON")
    ]


class TrainingScore:
    policy = Entry[list[int]]("Training: a tabular learner's greedy action for each state.")
    mean_return = Entry[float]("Training: of that policy, over 100 episodes of their own.")
    training_return = Entry[float | None]("Training: the running mean over the learner's latest episodes.")
