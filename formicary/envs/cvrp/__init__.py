"""The capacitated vehicle routing problem with one depot."""
