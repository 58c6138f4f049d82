"""Toprope inside an agent's chat: installing the skill suite, and the rules and hooks that go with it."""
