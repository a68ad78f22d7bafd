"""Gridworld: find the way to a goal from every open cell."""
