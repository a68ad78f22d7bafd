"""Learners that keep a table of values."""
