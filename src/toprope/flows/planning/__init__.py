"""Specs, plans and their phases, and the documents that one flow leaves for the next."""
