"""Worktrees with their tmux sessions and ports, and the tasks that run in them."""
