"""Many trials, compared."""
