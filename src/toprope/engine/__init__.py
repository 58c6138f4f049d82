"""Durable runs: the journal, the context that workflows act through, and waiting."""
