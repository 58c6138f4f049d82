"""Where a skill's files are. Names match by exact case, also on file systems that ignore it."""

import errno
import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from toprope.base.errors import UsageError
from toprope.base.paths import upwards
from toprope.base.text import MAX_FILE_BYTES
from toprope.skills.rules import Problems

MANIFEST, SPEC = "SKILL.md", "spec.md"
CASES, FIXTURES = "evals/cases", "evals/fixtures"
LEGACY_SPECS = ("SPEC.md", "spec.yaml")
BOM = "\ufeff"

_SPEC_SECTION = r"(?m)^ {0,3}(?:## +)?(intent|triggers|behaviou?rs)[ #]*$"


class Folder(NamedTuple):
    """A folder, listed once. Its path is a string because making a Path takes as long as reading a small file."""

    path: str
    entries: dict[str, os.DirEntry[str]]


def names_in(folder: str | Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def listed(path: str) -> Folder:
    try:
        return Folder(path, {entry.name: entry for entry in os.scandir(path)})
    except OSError:
        return Folder(path, {})


def leads_back(link: str) -> bool:
    """Whether a link leads to a folder that holds it, or that holds any on the way to it."""
    target = os.path.realpath(link)
    return any(Path(os.path.realpath(parent)).is_relative_to(target) for parent in Path(link).parents)


def is_skill(folder: Folder, is_named: bool = False) -> bool:
    """A spec.md or a skill.md may be any other document, so its content decides where its place does not."""
    if MANIFEST in folder.entries:
        return True
    if not (files := [entry for name, entry in folder.entries.items() if name == SPEC or name.lower() == "skill.md"]):
        return False
    return is_named or os.path.dirname(folder.path).endswith("/skills") or any(map(_starts_a_skill, files))


def _starts_a_skill(file: os.DirEntry[str]) -> bool:
    if not (text := read(file.path, Problems())):
        return False
    if file.name == SPEC:
        return len(set(re.findall(_SPEC_SECTION, text.plain.lower()))) > 1
    return text.plain.lstrip().startswith("---")


def nearest_root(path: Path) -> Path | None:
    """The nearest folder at or above the path that holds SKILL.md or a skill's spec.md."""
    if not os.path.lexists(path):
        raise UsageError(f"{path} does not exist.", "Give a skill's folder, or a file in it.")
    start = Path(os.path.abspath(path))
    for above in upwards(start):
        folder, is_named = listed(str(above)), start in (above, above / SPEC)
        if not {MANIFEST, SPEC}.isdisjoint(folder.entries) and is_skill(folder, is_named):
            return above
    return None


def find_root(path: Path) -> Path:
    if root := nearest_root(path):
        return root
    message = f"There is no {MANIFEST}, or {SPEC} of a skill, at or above {os.path.abspath(path)}."
    raise UsageError(message, "Give a skill's folder, or start one with `toprope skill new NAME`.")


class Text(NamedTuple):
    saved: bytes
    plain: str
    """Without a BOM, and with plain newlines."""

    @classmethod
    def of(cls, saved: bytes) -> "Text":
        text = saved.decode().removeprefix(BOM)
        return cls(saved, text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def read(file: str | Path, problems: Problems) -> Text | None:
    """None, and a problem, if it is no text."""
    line, hint = 1, ""
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe would never end.
            message = "this is not a regular file."
        elif status.st_size > MAX_FILE_BYTES:
            message, hint = f"this is larger than the limit of {MAX_FILE_BYTES >> 20} MB.", "Shorten it."
        else:
            return Text.of(_content(file, status.st_size))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message, hint = "this is not UTF-8 text.", "Save the file as UTF-8."
    except OSError as error:
        message = "this is a link that loops." if error.errno == errno.ELOOP else f"cannot read it: {error.strerror}."
    problems.add("unreadable", file, line, message, hint)
    return None


def _content(file: str | Path, size: int) -> bytes:
    """With fewer system calls than `open` makes."""
    descriptor = os.open(file, os.O_RDONLY)
    try:
        return os.read(descriptor, size)
    finally:
        os.close(descriptor)


def slug(name: str) -> str:
    """Skillet's id for a name, or, where that would be empty, the name's own letters."""
    plain = re.sub("[`'\"]", "", name.lower())
    return re.sub("[^a-z0-9]+", "-", plain).strip("-") or letters(plain)


def letters(name: str) -> str:
    """The name in lower case, with a hyphen for each run of what is not a letter or digit in any script."""
    if name.isascii():
        return re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")
    import unicodedata

    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", name.lower()))
    return "-".join("".join(kept).split())
