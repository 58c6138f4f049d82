"""The record of a run's steps, and of every attempt that an agent made at one."""

import time
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.paths import state_dir
from toprope.engine.gates import Answer
from toprope.harness.job import Agent, Conversation, Reply, Usage

StepState = Literal["started", "waiting", "done"]


class Step(Struct):
    key: str
    subject: str
    state: StepState | None = None
    """None for a step that has never begun."""
    answer: Answer | None = None
    result: bytes | None = None
    updated: float = 0


class Attempt(Struct):
    id: int
    run: str
    step: str
    role: str
    harness: str
    model: str | None
    session: str | None
    outcome: str
    tokens_in: int
    tokens_out: int
    usd: float | None
    seconds: float
    response: bytes | None

    @property
    def folder(self) -> Path:
        return state_dir("runs", self.run, f"{self.id}-{self.role}")

    def finish(self, outcome: str, reply: Reply, seconds: float, response: bytes | None = None) -> None:
        usage = reply.usage
        database().write(
            "update attempts set outcome = ?, session = ?, model = ?, tokens_in = ?, tokens_out = ?, usd = ?,"
            " seconds = ?, response = ? where id = ?",
            *(outcome, reply.session, reply.model, usage.tokens_in, usage.tokens_out, usage.usd),
            *(seconds, response, self.id),
        )


class Journal:
    def __init__(self, run_id: str) -> None:
        self.run_id = run_id

    def steps(self, key: str | None = None) -> list[Step]:
        where, values = ("and key = ?", [key]) if key else ("", [])
        rows = database().rows(
            f"select key, subject, state, answer, result, updated from steps where run = ? {where} order by rowid",
            *(self.run_id, *values),
        )
        return [Step(**{**row, "answer": row["answer"] and decode(row["answer"], type=Answer)}) for row in rows]

    def step(self, key: str, subject: str) -> Step:
        """What was recorded about another subject counts for nothing."""
        return next((step for step in self.steps(key) if step.subject == subject), Step(key, subject))

    def record(self, step: Step, state: StepState, result: bytes | None = None) -> None:
        answer = encode(step.answer) if step.answer and state != "waiting" else None
        database().write(
            "insert into steps values (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
            " on conflict do update set state = ?3, subject = ?4, answer = ?5, result = ?6, updated = ?7",
            *(self.run_id, step.key, state, step.subject, answer, result, time.time()),
        )

    def answer(self, key: str, answer: Answer) -> None:
        database().write("update steps set answer = ? where run = ? and key = ?", encode(answer), self.run_id, key)

    def attempts(self, step: str | None = None) -> list[Attempt]:
        where, values = ("and step = ?", [step]) if step else ("", [])
        rows = database().rows(f"select * from attempts where run = ? {where} order by id", self.run_id, *values)
        return [Attempt(**row) for row in rows]

    def begin_attempt(self, step: str, role: str, agent: Agent) -> Attempt:
        rows = database().write(
            "insert into attempts (run, step, role, harness, model, outcome) values (?, ?, ?, ?, ?, ?) returning *",
            *(self.run_id, step, role, agent.harness, agent.model, "started"),
        )
        return Attempt(**rows[0])

    def conversation(self, session: str) -> Conversation:
        sums = "coalesce(sum(tokens_in), 0), coalesce(sum(tokens_out), 0), sum(usd)"
        spent = database().rows(f"select {sums} from attempts where run = ? and session = ?", self.run_id, session)[0]
        return Conversation(session, Usage(*spent))

    def known_cost(self) -> float:
        return float(database().rows("select total(usd) from attempts where run = ?", self.run_id)[0][0])
