"""One batch of compiled episodes, seen as a Gymnasium env, a vector env or a PettingZoo env."""
