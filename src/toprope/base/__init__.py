"""Errors, child processes, confinement, paths, the database and the reading of users' files."""
