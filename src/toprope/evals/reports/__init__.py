"""Results as text, as files for CI, and as a page."""
