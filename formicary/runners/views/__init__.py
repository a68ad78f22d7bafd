"""Pictures and pages of saved runs."""
