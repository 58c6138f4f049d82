"""Agent Skills: their files, validation, and installing them under a lock."""
