"""Measures what a skill is worth: trials with it and without, graded, and compared with an interval."""
