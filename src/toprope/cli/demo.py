"""`demo`."""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click

from toprope.cli.driving import start
from toprope.cli.options import Driving, driving_options
from toprope.cli.output import echo
from toprope.engine.driver import Request
from toprope.project.consent import Consents
from toprope.project.loading import load_project
from toprope.vcs.git import Git
from toprope.vcs.workspace import Workspace

FILES = Path(__file__).with_name("demo_files")
BRIEF = "Add a --json flag to export"


@click.command(epilog="Example: toprope demo --harness claude")
@driving_options
def demo(driving: Driving) -> int:
    """Take a sample repository from a brief to the gate, with a scripted agent or your own."""
    root = _make_sample(Path(tempfile.mkdtemp(prefix="toprope-demo-")))
    agent = driving.overrides.harness or "a script bundled with Toprope, which calls no model"
    echo(f'In a sample repository, {root}:\n  toprope work "{BRIEF}"', err=True)
    echo(f"The engine, git and the checks are real. The agent is {agent}.\n", err=True)
    Consents(Workspace.at(root).identity, "command").give(load_project(root, root).commands)
    code = start(Request("work", BRIEF, {"brief": BRIEF}, writes=True, roles=("builder",)), driving, root)
    return 0 if code == 3 else code


def _make_sample(root: Path) -> Path:
    shutil.copytree(FILES / "sample", root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    (root / ".gitignore").write_text("__pycache__/\n")
    (root / ".toprope").mkdir()
    config = {
        "harness": {"name": "scripted", "command": shlex.join([sys.executable, str(FILES / "agent.py")])},
        "checks": ["python3 -m unittest -q"],
    }
    (root / ".toprope/config.yaml").write_text(json.dumps(config, indent=2))
    git = Git(root)
    git("init", "--quiet", "--initial-branch=main")
    settings = {"user.name": "Toprope demo", "user.email": "demo@localhost", "commit.gpgsign": "false"}
    for key, value in (settings | {"core.hooksPath": str(root / ".git/hooks")}).items():
        git("config", key, value)
    git("add", "--all")
    git("commit", "--quiet", "--message", "Export the climbing log as text")
    return root.resolve()
