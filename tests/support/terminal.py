"""A real terminal: tmux, on a socket of the test's own."""

import shutil
import tempfile
from pathlib import Path

import pytest
from support.user import eventually

PANE = "%0"
"""The first. A command that is typed in it may open other sessions on this server."""


class Terminal:
    def __init__(self, user, columns=100, rows=60):
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        self.user = user
        self.folder = Path(tempfile.mkdtemp())  # A socket's path must be short.
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", rows, "sh")

    def tmux(self, *arguments, **options):
        return self.user.run("tmux", "-S", self.folder / "socket", *arguments, **options).stdout

    def type(self, line):
        self.tmux("send-keys", "-t", PANE, "-l", line)
        self.press("Enter")

    def press(self, key):
        self.tmux("send-keys", "-t", PANE, key)

    @property
    def screen(self):
        return self.tmux("capture-pane", "-t", PANE, "-p", "-J", "-S", "-500")

    def wait_for(self, text, times=1, seconds=30):
        try:
            eventually(lambda: self.screen.count(text) >= times, seconds)
        except AssertionError:
            pytest.fail(f"{text!r} never appeared on:\n{self.screen}")
        return self.screen

    def wait_for_prompt(self, question):
        """What is typed between a question and its prompt is dropped."""
        self.wait_for(question)
        eventually(lambda: self.screen.rstrip().endswith((">", "later):")))

    def close(self):
        self.tmux("kill-server", expect=None)
        shutil.rmtree(self.folder)
