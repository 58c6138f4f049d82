"""A trial's own home: empty, but for the harness's login and the user's toolchains."""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from toprope.base.files import write_atomically
from toprope.base.locks import slot
from toprope.evals.records import Rig
from toprope.evals.toolchains import MANAGED
from toprope.harness.cli import HomeFile
from toprope.harness.places import PLACES, Places
from toprope.harness.registry import harness_for

MAX_LOGIN_BYTES = 1 << 20
_TOKEN_KEY = re.compile(r"/((access|refresh)(_?token)?|token|\w*key)$", re.I)


class Login:
    """A copy that is kept in step with the user's file. Refreshing a token may revoke the one before."""

    def __init__(self, original: Path, copy: Path, content: bytes) -> None:
        self.original, self.copy, self.agreed = original.resolve(), copy, content

    def reconcile(self) -> None:
        with suppress(OSError):
            if (
                self.copy.resolve() != self.copy
                or not self.copy.is_file()
                or self.copy.stat().st_size > MAX_LOGIN_BYTES
            ):
                return
            if self.copy.read_bytes() == self.agreed == self.original.read_bytes():
                return
            with slot("eval-login", 1):
                self._carry_over(self.original.read_bytes(), self.copy.read_bytes())

    def _carry_over(self, users: bytes, trials: bytes) -> None:
        if users != self.agreed and _could_succeed(users, b"{}"):
            write_atomically(self.copy, users)
            self.agreed = users
        elif users == self.agreed and _could_succeed(trials, users):
            write_atomically(self.original, trials)
            self.agreed = trials


def _could_succeed(new: bytes, old: bytes) -> bool:
    """A logout, a half-written file or an agent's scribble lacks a token that the login had."""
    try:
        return _tokens(json.loads(new)) >= _tokens(json.loads(old))
    except (ValueError, RecursionError):
        return False


def _tokens(value: object, path: str = "") -> set[str]:
    """Where in a login its tokens are."""
    if isinstance(value, dict):
        return {found for key, inner in value.items() for found in _tokens(inner, f"{path}/{key}")}
    return {path} if value and isinstance(value, str) and _TOKEN_KEY.search(path) else set()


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
    shared = {path.name: path for path in (Path(given).expanduser() for given in rig.shared)}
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
