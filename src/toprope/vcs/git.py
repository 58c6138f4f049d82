"""The one way that git is called."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from toprope.base.errors import TopropeError

# Inherited from a hook or an alias, these would aim git at another repository.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
}


class GitError(TopropeError):
    pass


def user_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


class Git:
    def __init__(self, directory: Path, env: Mapping[str, str] | None = None) -> None:
        self.directory = directory
        self.env = dict(env or {})

    def with_env(self, **env: str) -> "Git":
        return Git(self.directory, self.env | env)

    def environment(self) -> dict[str, str]:
        return user_environment() | {"GIT_TERMINAL_PROMPT": "0"} | self.env

    def attempt(self, *arguments: str, stdin: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        """Stays on the user's terminal, where a signing key may ask for its passphrase."""
        try:
            return subprocess.run(
                ["git", "-C", str(self.directory), *arguments],
                input=stdin,
                capture_output=True,
                env=self.environment(),
                check=False,
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH.", "Install git 2.38 or later.") from None

    def raw(self, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> bytes:
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode not in accept:
            raise GitError(f"git {arguments[0]} failed in {self.directory}: {complaint(done)}")
        return done.stdout

    def __call__(self, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> str:
        return os.fsdecode(self.raw(*arguments, stdin=stdin, accept=accept)).removesuffix("\n")

    def maybe(self, *arguments: str) -> str | None:
        """The output of a question to which git may say no."""
        done = self.attempt(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def fields(self, *arguments: str, accept: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command given `-z`."""
        return [path_text(field) for field in self.raw(*arguments, accept=accept).split(b"\0") if field]


def complaint(done: "subprocess.CompletedProcess[bytes]") -> str:
    return (done.stdout + done.stderr).decode(errors="replace").strip()[-4000:]


def path_text(path: bytes) -> str:
    """A path as text that can be stored and shown, even if its bytes are not UTF-8."""
    return path.decode(errors="backslashreplace")
