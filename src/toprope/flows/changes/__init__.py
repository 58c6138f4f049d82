"""The cycle, and all that takes one change from its branch to its commit."""
