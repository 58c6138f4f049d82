"""Users' own workflows: finding them, and running them in Python or under bun."""
