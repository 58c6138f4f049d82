"""What a project says about itself: config, checks, rules, and what the user trusts."""
