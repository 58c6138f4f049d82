"""Keeps a trial's copy of the harness's login in step with the user's own."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from toprope.base.files import write_atomically
from toprope.base.locks import slot

MAX_LOGIN_BYTES = 1 << 20
HEAD_START_SECONDS = 30
# No refresh changes an API key. pi may run one as a command, with the `env` beside it.
_FIXED = re.compile(r"/(\w*key|env/.*)$", re.I | re.S)
_TOKEN_KEY = re.compile(r"/((access|refresh)(_?token)?|token)$", re.I)

_first_answers: dict[str, threading.Event] = {}


class Login:
    """Refreshing a token may revoke the one before."""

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
        if users != self.agreed and _tokens(users) is not None:
            write_atomically(self.copy, users)
            self.agreed = users
        elif users == self.agreed and _is_refresh(trials, users):
            write_atomically(self.original, trials)
            self.agreed = trials


def _is_refresh(new: bytes, old: bytes) -> bool:
    """A logout or a half-written file lacks a token."""
    after, before = _tokens(new), _tokens(old)
    if after is None or before is None or not after.keys() >= before.keys():
        return False
    return all(before.get(path) == value for path, value in after.items() if _FIXED.search(path))


def _tokens(login: bytes) -> dict[str, str] | None:
    """By where in the login they are. None if it cannot be read."""
    try:
        return dict(_tokens_below(json.loads(login), ""))
    except (ValueError, RecursionError):
        return None


def _tokens_below(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _tokens_below(inner, f"{path}/{key}")
    elif value and isinstance(value, str) and (_TOKEN_KEY.search(path) or _FIXED.search(path)):
        yield path, value


@contextmanager
def head_start(mark: str, logins: list[Login]) -> Iterator[Callable[[], None]]:
    """An evaluation's first agent runs alone until it calls what this gives, when its model has answered.

    Agents that start together with an expired login would each spend the same refresh token.
    """
    own = threading.Event()
    first = _first_answers.setdefault(mark, own) if logins else own
    if first is not own:
        first.wait(HEAD_START_SECONDS)
    try:
        yield first.set
    finally:
        first.set()
