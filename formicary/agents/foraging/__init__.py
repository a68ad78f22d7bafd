"""Foraging worlds as the colonies of a run."""
