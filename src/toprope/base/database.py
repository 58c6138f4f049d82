"""The user's one SQLite database. Its schema grows by the files in `migrations/`, which never change once released."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from toprope.base.errors import TopropeError
from toprope.base.locks import slot
from toprope.base.paths import DATABASE, state_dir

MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        if not path.exists():
            path.touch(mode=0o600)
        self._connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._migrate()
        self._connection.execute("pragma synchronous = normal")

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(sql, values).fetchall()

    def row(self, sql: str, *values: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def write(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self.transaction():
            return self.rows(sql, *values)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Takes the write lock up front, so that busy writers queue instead of failing."""
        with self._lock:
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("begin immediate")
                yield self._connection

    def _migrate(self) -> None:
        scripts = sorted(os.listdir(MIGRATIONS))
        if self._version() == len(scripts):
            return
        with slot("migrate", 1):
            if (version := self._version()) > len(scripts):
                raise TopropeError(
                    f"{self.path} has format {version}, and this Toprope reads up to {len(scripts)}.",
                    "Upgrade Toprope. Nothing was changed.",
                )
            self._connection.execute("pragma journal_mode = wal")
            pending = "".join((MIGRATIONS / name).read_text() for name in scripts[version:])
            self._connection.executescript(f"begin immediate; {pending} pragma user_version = {len(scripts)}; commit;")

    def _version(self) -> int:
        return int(self.rows("pragma user_version")[0][0])


@cache
def database() -> Database:
    return Database(state_dir() / DATABASE)
