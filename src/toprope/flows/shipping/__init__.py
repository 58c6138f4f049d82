"""All that `ship`, `babysit` and `verify` are made of."""
