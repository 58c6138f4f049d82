"""A trial's own home: empty, but for the harness's login and the user's toolchains."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from toprope.evals.login import Login
from toprope.evals.records import Rig
from toprope.evals.toolchains import MANAGED
from toprope.harness.cli import HomeFile
from toprope.harness.places import PLACES, Places
from toprope.harness.registry import harness_for


def home_files(rig: Rig) -> list[tuple[HomeFile, Path, bytes]]:
    """Those that the user has, each with where it is and what of it a trial gets."""
    if not rig.agent:
        return []
    found = []
    for file in harness_for(rig.agent).home_files:
        original = _original(file, PLACES[rig.agent.harness])
        with suppress(OSError, ValueError, AttributeError):
            content = original.read_bytes()
            if file.keys:
                content = json.dumps({k: v for k, v in json.loads(content).items() if k in file.keys}).encode()
            found.append((file, original, content))
    return found


def _original(file: HomeFile, places: Places) -> Path:
    path = Path(file.path)
    return (
        places.folder() / path.relative_to(places.home_name)
        if path.is_relative_to(places.home_name)
        else Path.home() / path
    )


def shared_paths(rig: Rig) -> dict[str, Path]:
    """What a trial may change outside itself, by its name in the trial's home."""
    shared = {path.name: path for path in (Path(os.path.expanduser(given)) for given in rig.shared)}
    if sys.platform == "darwin" and rig.agent and rig.confinement != "docker":
        shared["Library/Keychains"] = Path.home() / "Library/Keychains"
    return {name: path.resolve() for name, path in shared.items() if path.exists()}


def furnish(home: Path, rig: Rig) -> list[Login]:
    logins = []
    for file, original, content in home_files(rig):
        (home / file.path).parent.mkdir(parents=True, exist_ok=True)
        (home / file.path).write_bytes(content)
        (home / file.path).chmod(0o600)
        logins += [Login(original, home / file.path, content)] if file.is_login else []
    users_home = str(Path.home())
    tools = {name: f"{users_home}/{name}" for name in MANAGED if rig.confinement != "docker"}
    for name, target in (tools | shared_paths(rig)).items():
        if os.path.exists(target) and not (home / name).exists():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).symlink_to(target)
    return logins
