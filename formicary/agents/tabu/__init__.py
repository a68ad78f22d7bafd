"""Ants with a tabu search, for any family that supplies one."""
