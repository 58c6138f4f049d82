"""Installs skills in the layout, and with the lock files, of the `skills` CLI."""
