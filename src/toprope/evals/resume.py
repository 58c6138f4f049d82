"""The folder of `--out`: one file for each case, used again only while its keys match."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import DecodeError
from msgspec.json import decode, encode, format

from toprope.base.files import write_atomically
from toprope.evals.materials import GENERATOR
from toprope.evals.records import Trial
from toprope.evals.results import Record
from toprope.evals.scheduler import Series
from toprope.skills.cases import Case


class CaseFile(Record):
    generator: str
    id: str
    behavior: str
    keys: list[str]
    trials: list[Trial]
    baseline_trials: list[Trial] | None = None


def case_file(folder: Path, case: Case) -> Path:
    return folder / f"{case.id}.json"


def read_trials(folder: Path, series: Series) -> list[Trial]:
    try:
        file = decode(case_file(folder, series.order.case).read_bytes(), type=CaseFile)
    except (OSError, DecodeError, UnicodeDecodeError, RecursionError):
        return []
    return dict(zip(file.keys, (file.trials, file.baseline_trials or []), strict=False)).get(series.key, [])


def write_case(folder: Path, arms: Sequence[Series]) -> None:
    case, trials = arms[0].order.case, [[*series.trials, *series.saved] for series in arms]
    file = CaseFile(
        generator=GENERATOR,
        id=case.id,
        behavior=case.behavior,
        keys=[series.key for series in arms],
        trials=trials[0],
        baseline_trials=trials[1] if trials[1:] else None,
    )
    write_atomically(case_file(folder, case), format(encode(file)) + b"\n")
