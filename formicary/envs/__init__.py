"""Problems, their file readers, and their Gymnasium and PettingZoo faces."""
