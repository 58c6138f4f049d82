"""Agent CLIs behind one interface: a job in, a reply out."""
