"""Colonies that learn a policy for a whole map."""
