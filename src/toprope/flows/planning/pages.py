"""Documents that a flow drafts, shows, and only then writes into the project."""

import codecs
import difflib
import re
from pathlib import Path

from msgspec import Struct

from toprope.base.errors import TopropeError
from toprope.base.names import words_of
from toprope.base.text import digest, read_text, write_text
from toprope.engine.context import Context
from toprope.engine.gates import Section


class Page(Struct):
    path: str
    """From the project's root."""
    before: str | None
    """None for a new file."""
    text: str

    def __str__(self) -> str:
        if self.text == self.before:
            return f"{self.path} is up to date."
        return f"{'Wrote' if self.before is None else 'Updated'} {self.path}."


def slug(title: str, fallback: str = "page") -> str:
    return "-".join(words_of(title))[:60].strip("-") or fallback


def read_page(root: Path, path: str) -> str | None:
    file = root / path
    if not file.resolve().is_relative_to(root.resolve()):
        raise TopropeError(f"{path} leads out of {root}, and nothing is written there.", "Mend it, or `artifacts`.")
    return read_text(file) if file.exists() else None


def page_sections(pages: list[Page]) -> list[Section]:
    """A new page whole, and of an old one what would change."""
    return [
        Section(f"{page.path} (new)", page.text.splitlines())
        if page.before is None
        else Section(page.path, list(difflib.unified_diff(page.before.splitlines(), page.text.splitlines()))[2:])
        for page in pages
    ]


def write_pages(context: Context, pages: list[Page], root: Path | None = None) -> bool:
    """Writes all, or nothing if one was edited after it was drafted. What they replace is kept in the run's folder."""
    folder = root or context.project_root

    def write() -> bool:
        if any(read_page(folder, page.path) not in (page.before, page.text) for page in pages):
            return False
        for page in pages:
            _replace(folder / page.path, page.text, context.run.folder)
        return True

    return context.step("write", write, bool, pages)


def _replace(file: Path, text: str, keep_in: Path) -> None:
    """The file keeps its BOM and its line ends."""
    old = file.read_bytes() if file.exists() else b""
    if old:
        (keep_in / f"replaced-{digest(old)[:8]}-{file.name}").write_bytes(old)
    mark = "\ufeff" if old.startswith(codecs.BOM_UTF8) else ""
    write_text(file, mark + (re.sub("\r?\n", "\r\n", text) if b"\r\n" in old else text))
