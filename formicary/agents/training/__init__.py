"""Reinforcement learners, ours or anyone's, as the learners of a run."""
