"""A user with an empty environment and a fresh home, who types commands in a folder."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"
TOOLS = Path(os.environ.get("TOPROPE_TEST_TOOLS") or Path.home() / ".cache/toprope-tests")
"""Where tests/tools/install puts the programs that tests drive."""

# Whatever of these the machine came with stays out of every test's PATH.
CLIENTS = {"claude", "codex", "pi", "opencode", "gemini", "gh", "skills", "docker", "toprope"}


def make_bin(folder):
    """The system's programs less the clients, and this checkout's `toprope`."""
    folder.mkdir(parents=True, exist_ok=True)
    launcher = f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(SOURCE)!r})\n"
    (folder / "toprope").write_text(launcher + "from toprope.__main__ import main\nmain()\n")
    (folder / "toprope").chmod(0o755)
    for system in ("/opt/homebrew/bin", "/usr/bin", "/bin"):
        for program in Path(system).glob("*"):
            if program.name not in CLIENTS and not os.path.lexists(folder / program.name):
                (folder / program.name).symlink_to(program)
    return folder


class Done(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def output(self):
        return self.stdout + self.stderr


class User:
    def __init__(self, folder, system_bin):
        self.folder, self.home, self.bin = folder, folder / "home", folder / "bin"
        self.cwd = folder
        for made in (self.home, self.bin, folder / "tmp"):
            made.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{system_bin}",
            "TMPDIR": str(folder / "tmp"),
            "TMUX_TMPDIR": str(folder),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONPATH": str(SOURCE),
        }
        self.write(
            self.home / ".gitconfig", "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        import psutil

        for process in self.processes():
            with suppress(psutil.Error):
                if process.pid != os.getpid():
                    process.kill()

    def run(self, *command, expect=0, cwd=None, env=None, stdin="", timeout=120):
        """`expect` is the exit code, or None for any."""
        done = subprocess.run(
            [*map(str, command)],
            cwd=cwd or self.cwd,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        said = " ".join(done.stdout.split())[:2000] + "\n" + done.stderr[-2000:]
        assert expect in (None, done.returncode), f"{command} exited {done.returncode}\n{said}"
        return Done(done.args, done.returncode, done.stdout, done.stderr)

    def toprope(self, *arguments, **options):
        return self.run("toprope", *arguments, **options)

    def spawn(self, *arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(["toprope", *arguments], cwd=self.cwd, env=self.env, text=True, **pipes)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout.rstrip("\n")

    def sh(self, script, **options):
        return self.run("sh", "-ec", script, **options).stdout.rstrip("\n")

    def write(self, path, text):
        file = self.cwd / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def read(self, path):
        return (self.cwd / path).read_text()

    def script(self, path, body):
        self.write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)

    def processes(self):
        """Those that are alive and descend from this user's commands."""
        import psutil

        found = psutil.process_iter(["environ", "name", "cmdline"])  # At once: a process may end at any moment.
        return [process for process in found if (process.info["environ"] or {}).get("HOME") == str(self.home)]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
