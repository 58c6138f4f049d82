"""What only this user's database says about a repository: the opt-in, and which tasks were judged."""

import time
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.json import decode, encode

from toprope.base.database import database

DAILY_CAP = 20
NOT_JUDGED = "The latest task was not judged."


class Judgement(Struct):
    recurs: bool
    name: Annotated[str, Meta(description="The skill to create or update. Empty if the procedure will not recur.")] = ""
    reason: Annotated[str, Meta(description="One sentence.")] = ""


class Memory:
    def __init__(self, repository: str) -> None:
        self.repository = repository

    @property
    def daily_cap(self) -> int | None:
        """None unless the user has opted in."""
        row = database().row("select daily_cap from learn_switches where repository = ?", self.repository)
        return row[0] if row else None

    def switch(self, daily_cap: int | None) -> None:
        if daily_cap is None:
            database().write("delete from learn_switches where repository = ?", self.repository)
        else:
            database().write("insert or replace into learn_switches values (?, ?)", self.repository, daily_cap)

    def is_on_elsewhere(self) -> bool:
        return bool(database().row("select 1 from learn_switches where repository != ?", self.repository))

    def judged_today(self) -> int:
        count = "select count(*) from judged_tasks where repository = ? and automatic_on = ?"
        return int(database().rows(count, self.repository, _today())[0][0])

    def claim(self, task: str) -> bool:
        """Whether a task may be judged unasked: once, and within the day's cap."""
        claim = "insert or ignore into judged_tasks values (?, ?, ?, null) returning task"
        with database().transaction():
            has_room = self.judged_today() < (self.daily_cap or 0)
            return has_room and bool(database().write(claim, task, self.repository, _today()))

    def judgement(self, task: str) -> Judgement | None:
        where = "repository = ? and task = ? and judgement is not null"
        row = database().row(f"select judgement from judged_tasks where {where}", self.repository, task)
        return decode(row[0], type=Judgement) if row else None

    def remember(self, task: str, judgement: Judgement) -> None:
        database().write(
            "insert into judged_tasks values (?1, ?2, null, ?3) on conflict do update set judgement = ?3",
            *(task, self.repository, encode(judgement)),
        )


def _today() -> str:
    return time.strftime("%Y-%m-%d")
