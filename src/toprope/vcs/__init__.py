"""Git: repositories, snapshots, the run's share of a working tree, and commits."""
