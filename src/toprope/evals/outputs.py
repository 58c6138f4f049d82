"""Before any trial is paid for, makes sure that the results can be written, and replace only earlier ones."""

import json
from contextlib import suppress
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.evals.materials import GENERATOR
from toprope.evals.resume import case_file
from toprope.skills.cases import Case

# Near the start of each kind of report. The last is also in Skillet's.
_SIGNS = {
    "--html": f'<meta name="generator" content="{GENERATOR}"',
    "--junit": f'<testsuites name="{GENERATOR}"',
    "--report": '"numTotalTest',
}


def prepare_report(option: str, file: Path) -> None:
    if file.is_file():
        with file.open("rb") as opened:
            if (start := opened.read(1000)) and _SIGNS[option].encode() not in start:
                raise _refusal(option, file)
    file.parent.mkdir(parents=True, exist_ok=True)


def prepare_out(folder: Path, cases: list[Case]) -> None:
    """As in Skillet, a damaged result is redone."""
    for file in (case_file(folder, case) for case in cases):
        with suppress(OSError, ValueError, RecursionError):
            data = json.loads(file.read_bytes())
            if data and not (isinstance(data, dict) and data.keys() & {"behavior", "trials"}):
                raise _refusal("--out", file)
    folder.mkdir(parents=True, exist_ok=True)


def _refusal(option: str, file: Path) -> UsageError:
    return UsageError(f"{option} would overwrite {file}, which it did not write.", f"Give {option} another path.")
