"""Colonies: the transition rule, pheromone updates, local search and the compiled iterations."""
