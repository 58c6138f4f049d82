"""What outlasts an evaluation: trials that can be used again, how long cases take, and the last verdict."""

import time
from collections.abc import Iterable
from pathlib import Path

from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.text import digest
from toprope.evals.records import Trial
from toprope.evals.statistics import Estimate
from toprope.skills.layout import MANIFEST

KEPT_DAYS = 7
"""A model can change behind an unchanged name."""


def expire() -> None:
    database().write("delete from eval_trials where created < ?", time.time() - KEPT_DAYS * 86400)


def saved_trials(key: str) -> list[Trial]:
    rows = database().rows("select trial from eval_trials where key = ? order by rowid", key)
    return [decode(row[0], type=Trial) for row in rows]


def save_trial(key: str, trial: Trial) -> None:
    database().write("insert into eval_trials values (?, ?, ?)", key, time.time(), encode(trial))


def forget(keys: Iterable[str]) -> None:
    with database().transaction() as connection:
        connection.executemany("delete from eval_trials where key = ?", [(key,) for key in keys])


def known_seconds(subject: str) -> float | None:
    row = database().row("select seconds from eval_durations where subject = ?", subject)
    return row[0] if row else None


def save_seconds(seconds: dict[str, float]) -> None:
    with database().transaction() as connection:
        connection.executemany("insert or replace into eval_durations values (?, ?)", seconds.items())


def manifest_digest(skill: Path) -> str:
    return digest((skill / MANIFEST).read_text(encoding="utf-8", errors="replace"))


def save_verdict(skill: Path, estimate: Estimate) -> None:
    row = str(skill.resolve()), time.time(), encode(estimate), manifest_digest(skill)
    database().write("insert or replace into eval_verdicts values (?, ?, ?, ?)", *row)


def last_verdict(skill: Path) -> Estimate | None:
    """Of the last evaluation that compared all of the skill's cases with a baseline, until SKILL.md changes."""
    query = "select estimate from eval_verdicts where skill = ?1 and coalesce(manifest, ?2) = ?2"
    row = database().row(query, str(skill.resolve()), manifest_digest(skill))
    return decode(row[0], type=Estimate) if row else None
