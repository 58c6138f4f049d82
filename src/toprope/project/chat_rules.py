"""What a chat's agent may do with `toprope`. A subcommand that is in neither list gets the agent's usual treatment."""

ALLOWED = (
    *("scout", "spec", "plan", "handoff", "work", "implement", "lfg", "debug"),
    *("review", "simplify", "validate", "commit", "ship", "babysit", "compound", "handbook"),
    *("status", "wait", "diff", "log", "verify", "revise", "resume", "submit", "cancel", "doctor"),
)
"""These pass no gate, and run only what the user has trusted."""

CONFIRMED = ("approve", "answer", "waive", "trust", "setup", "persist", "learn")
"""These speak for the user, or write outside the project."""
