"""Improving whole tours: the tour structure, local search, and merging by components."""
