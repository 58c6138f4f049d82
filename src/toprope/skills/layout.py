"""Where a skill's files are. Names match by exact case, also on file systems that ignore it."""

import os
import re
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.base.paths import upwards
from toprope.base.text import read_text
from toprope.skills.rules import Problems

MANIFEST, SPEC = "SKILL.md", "spec.md"
CASES, FIXTURES = "evals/cases", "evals/fixtures"
LEGACY_SPECS = ("SPEC.md", "spec.yaml")


def names_in(folder: str | Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def is_skill(folder: Path) -> bool:
    return not {MANIFEST, SPEC}.isdisjoint(names_in(folder))


def nearest_root(path: Path) -> Path | None:
    """The nearest folder at or above the path that holds SKILL.md or spec.md."""
    if not os.path.lexists(path):
        raise UsageError(f"{path} does not exist.", "Give a skill's folder, or a file in it.")
    return next(filter(is_skill, upwards(Path(os.path.abspath(path)))), None)


def find_root(path: Path) -> Path:
    if root := nearest_root(path):
        return root
    message = f"There is no {MANIFEST} or {SPEC} at or above {os.path.abspath(path)}."
    raise UsageError(message, "Give a skill's folder, or start one with `toprope skill new NAME`.")


def read(file: Path, problems: Problems) -> str | None:
    """The file's text, or None and a problem."""
    try:
        if not file.is_file():  # Reading a pipe would never end.
            kind = "a link that loops or leads to no file" if file.is_symlink() else "not a regular file"
            raise UsageError(f"{file} is {kind}.")
        return read_text(file)
    except UsageError as error:
        placed = re.fullmatch(r":(\d+): (.*)", error.message.removeprefix(str(file)))
        line, message = placed.groups() if placed else (1, error.message.replace(str(file), file.name))
        problems.add("unreadable", file, int(line), message, error.hint)
        return None


def slug(name: str) -> str:
    """Skillet's id for a name, or, where that would be empty, the name's own letters."""
    plain = re.sub("[`'\"]", "", name.lower())
    return re.sub("[^a-z0-9]+", "-", plain).strip("-") or letters(plain)


def letters(name: str) -> str:
    """The name in lower case, with a hyphen for each run of what is not a letter or digit in any script."""
    import unicodedata

    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", name.lower()))
    return "-".join("".join(kept).split())
