"""The built-in workflows, the cycle and its roles."""
