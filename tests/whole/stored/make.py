"""Saves a used state folder and its repository as VERSION.tar.gz, which every later version must open and finish.

Paths are part of what is stored, so it all happens at /mnt. For a release that changes a stored format, run:

    PYTHONPATH=tests bwrap --dev-bind / / --tmpfs /mnt .venv/bin/python tests/whole/stored/make.py
"""

import tarfile
from importlib.metadata import version
from pathlib import Path

from support.planning import ready_to_plan
from support.scripted import Repo, found
from support.user import make_bin

repo = Repo(Path("/mnt"), make_bin(Path("/mnt/system")))
repo.write(".toprope/config.yaml", "checks: [test -s hello.txt]\n")
repo.sh("rm -r .git/hooks; git add -A; git commit -qm Configure")
repo.work("--trust")
repo.approve()
repo.write("notes.txt", "mine\n")
repo.agent("reviewer", found("warning", "suggestion"))
repo.work()
ready_to_plan(repo).drive("plan", "Greet twice", expect=3)
repo.toprope("task", "create", "Say goodbye")

with tarfile.open(Path(__file__).with_name(f"{version('toprope')}.tar.gz"), "w:gz") as archive:
    for name in ("home", "repo", "agents"):
        archive.add(repo.folder / name, name, filter=lambda entry: entry.replace(uname="", gname="", deep=False))
