"""The parts of `learn`: from a finished task to a saved, and perhaps proven, skill."""
