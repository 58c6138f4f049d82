"""What one command leaves for the next: Markdown, with a scout's record, a spec, a plan or a diagnosis in it."""

from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.json import decode

from toprope.base.database import database
from toprope.base.text import write_text
from toprope.engine.context import Context
from toprope.engine.launch import Launch
from toprope.engine.pruning import DOCUMENT_STEPS
from toprope.flows.changes.branching import name_from


class Document(Struct):
    text: str
    path: str | None = None
    """The file that holds it, if one does: from the run's checkout, unless it lies outside."""


def keep(context: Context, text: str, path: str | None = None) -> None:
    """Makes this what the run's id, or `--last`, stands for."""
    context.step("document", lambda: Document(text, path), Document)


def document_of(run_id: str) -> Document | None:
    latest = f"select result from steps where run = ? and {DOCUMENT_STEPS} order by rowid desc limit 1"
    row = database().row(latest, run_id)
    return decode(row[0], type=Document) if row else None


def account_of(run_id: str) -> Document | None:
    """Its result or, failing that, the brief that it was given."""
    if document := document_of(run_id):
        return document
    return Document(brief) if (brief := Launch.of(run_id).arguments.get("brief")) else None


def write_document(folder: Path, title: str, text: str) -> Path:
    """Under a name that is free, or that holds this very text already. `title` serves if the text has none."""
    from toprope.project.plans.outline import outline, title_of  # A plain brief does not pay for this.

    stem = name_from(title_of(outline(text)) or title)
    files = (folder / f"{stem}{f'-{number}' * (number > 1)}.md" for number in count(1))
    return next(file for file in files if write_new(file, text))


def write_new(file: Path, text: str) -> bool:
    """False if something else is there."""
    text = text if text.endswith("\n") else f"{text}\n"
    if file.is_symlink() or file.exists():
        return file.is_file() and file.read_bytes() == text.encode()
    write_text(file, text)
    return True
