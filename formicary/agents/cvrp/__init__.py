"""Colonies for vehicle routing."""
