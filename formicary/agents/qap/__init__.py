"""Colonies for the quadratic assignment problem."""
