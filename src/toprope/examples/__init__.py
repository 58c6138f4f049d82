"""Workflows that come with Toprope, to run as they are or to copy."""
