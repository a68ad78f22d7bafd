"""Colonies for the job shop."""
