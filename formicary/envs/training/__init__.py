"""Any Gymnasium environment, as a problem for learners."""
