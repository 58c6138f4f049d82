"""What the user has agreed to, per repository: commands to run, and checks that may stay red."""

from collections.abc import Iterable
from typing import Literal

from toprope.base.database import database

Kind = Literal["command", "waiver", "unconfined"]
EVERYWHERE = "*"


class Consents:
    def __init__(self, repository: str, kind: Kind) -> None:
        self.scope = (repository, kind)

    def given(self) -> dict[str, str]:
        """Each text with the user's note on it."""
        rows = database().rows("select text, note from consents where repository = ? and kind = ?", *self.scope)
        return {row["text"]: row["note"] for row in rows}

    def missing(self, texts: Iterable[str]) -> list[str]:
        given = self.given()
        return [text for text in texts if text not in given]

    def give(self, texts: Iterable[str], note: str = "") -> None:
        with database().transaction() as connection:
            rows = [(*self.scope, text, note) for text in texts]
            connection.executemany("insert or replace into consents values (?, ?, ?, ?)", rows)

    def withdraw(self, texts: Iterable[str]) -> None:
        with database().transaction() as connection:
            rows = [(*self.scope, text) for text in texts]
            connection.executemany("delete from consents where repository = ? and kind = ? and text = ?", rows)
