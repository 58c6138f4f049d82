"""Toprope takes a coding agent from a brief to a reviewed commit, through gates that code enforces."""
