"""Ant algorithms for any problem: the construction that all share, and one file an algorithm."""
