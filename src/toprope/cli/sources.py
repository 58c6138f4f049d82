"""What a command starts from: words, or an earlier result named by a run id, a file or `--last`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from toprope.base.errors import UsageError
from toprope.base.paths import path_from
from toprope.base.text import read_text
from toprope.cli.options import given_text, names_document
from toprope.cli.output import echo
from toprope.engine.driver import Driver
from toprope.engine.runs import Run, get_run, select_runs
from toprope.flows.planning.documents import account_of, document_of
from toprope.project.topology import workspace_at

last_option = click.option("--last", is_flag=True, help="Start from the latest scout's record, spec or plan here.")


class Source(NamedTuple):
    words: str
    earlier: str = ""
    title: str = ""
    plan_file: Path | None = None
    """Set if `earlier` is a plan, and has a file in which to track its phases."""

    @property
    def path(self) -> str | None:
        return path_from(_checkout(), self.plan_file) if self.plan_file else None


def given_source(words: Sequence[str], file: str | None, last: bool, example: str) -> Source:
    first, rest = (words[0] if words else ""), given_text(words[1:], None)
    if last and file:
        raise UsageError("Both --last and --file were given.", "Give one of them.")
    if last:
        source = _from_run(given_text(words, None), latest_with_document())
    elif file:
        source = _from_text(given_text(words, None), *_content(file))
    elif run := run_named(first, alone=not rest):
        source = _from_run(rest, run)
    elif not (source := _from_argument(first, rest) or Source("")).earlier:
        source = Source(text := given_text(words, None), title=text)
    if not (source.words or source.earlier.strip("\ufeff \t\r\n")):
        raise UsageError("There is no brief.", f"Say what you want: {example}")
    return source


def latest_with_document() -> Run:
    runs = select_runs("checkout = ?", str(_checkout()), limit=200)
    if run := next((run for run in runs if document_of(run.id)), None):
        return run
    raise UsageError("No run here has left a scout's record, a spec or a plan.", 'Make one: toprope plan "the task"')


def close_pickers(source: Source) -> None:
    """Building a plan answers its run's picker, which would otherwise make every later `approve` ambiguous."""
    for run in select_runs("state = 'waiting' and checkout = ?", str(_checkout())) if source.earlier else []:
        if run.summary.gate and run.summary.gate.kind == "picker" and (document := document_of(run.id)):
            file = document.path and Path(run.checkout, document.path)
            if document.text == source.earlier or (file and file == source.plan_file):
                driver = Driver.take(run)
                driver.cancel("Its plan is being built by another run.")
                driver.release()


def _checkout() -> Path:
    return workspace_at(Path.cwd()).root


def run_named(word: str, *, alone: bool) -> Run | None:
    """Fewer than eight digits, or one of several words, may just as well be a brief."""
    if not re.fullmatch(r"[0-9a-f]{4,8}" if alone else r"[0-9a-f]{8}", word):
        return None
    return get_run(word) if (alone and len(word) == 8) or select_runs("id glob ?", f"{word}*", limit=1) else None


def _from_run(words: str, run: Run) -> Source:
    if not (document := account_of(run.id)):
        problem = f"Run {run.id} ({run.workflow}) is {run.state}, and has left no scout's record, spec or plan."
        raise UsageError(problem, f"`toprope status {run.id}` shows it.")
    echo(f"From run {run.id}, {run.workflow}: {run.title}", err=True, dim=True)
    if document.path and (file := Path(run.checkout, document.path)).is_file():
        return _from_text(words, *_content(str(file)))
    return _from_text(words, document.text, None)


def _from_argument(word: str, rest: str) -> Source | None:
    """Among other words, a file's name is part of a brief, unless that file is a plan."""
    if not rest and re.fullmatch(r"[^\s:]*/[^\s:]*", word) and not os.path.exists(word):
        raise UsageError(f"There is no file `{word}`.", "Give the whole name of a plan, or a brief in words.")
    if not names_document(word) or (rest and not os.path.isfile(word)):
        return None
    source = _from_text(rest, *_content(word))
    if not (rest or source.earlier.strip("\ufeff \t\r\n")):
        raise UsageError(f"{word} is empty.", "Give a plan, a spec or a brief.")
    return source if source.plan_file or not rest else None


def _content(file: str) -> tuple[str, str | None]:
    return (given_text([], file), None) if file == "-" else (read_text(Path(file), exact=True), file)


def _from_text(words: str, text: str, file: str | None) -> Source:
    from toprope.flows.planning.plan_file import parsed  # A plain brief does not pay for this.

    plan = parsed(text, file or "the text given").plan
    if plan.phases and file and os.path.isfile(file):
        return Source(words, text, plan.title or file, Path(file).resolve())
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    return Source(words, text, plan.title or words or text)
