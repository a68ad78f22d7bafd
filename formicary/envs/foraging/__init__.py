"""A world in which ants need each other: foraging and cooperative transport."""
