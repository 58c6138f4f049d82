"""Takes a coding agent from an idea or a bug to a reviewed pull request, through gates that code enforces."""
