"""What an agent did to its workspace. Files are read without git, whose config the agent could have written."""

import difflib
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toprope.base.text import clip, plural, printable

MAX_FILE_BYTES, MAX_TEXT_BYTES = 256 << 10, 16 << 20
MAX_DIFF, MAX_FILES = 32_000, 100
_GENERATED = {".git", "node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox"}
_GENERATED_MARKS = {"pyvenv.cfg", "CACHEDIR.TAG"}

Snapshot = dict[str, str]
"""Each file's text, or a line that describes it."""


def snapshot(workspace: Path) -> Snapshot:
    found, room = Snapshot(), MAX_TEXT_BYTES
    for folder, subfolders, files in os.walk(workspace):
        place = os.path.relpath(folder, workspace)
        if place != "." and (os.path.basename(folder) in _GENERATED or _GENERATED_MARKS.intersection(files)):
            subfolders.clear()
            found |= {} if place.endswith(".git") else {f"{place}/": "[a generated folder, not shown]\n"}
            continue
        subfolders.sort()
        for name in (*sorted(files), *(name for name in subfolders if os.path.islink(f"{folder}/{name}"))):
            with suppress(OSError):
                text = found[os.path.normpath(f"{place}/{name}")] = _content(Path(folder, name))
                room -= len(text)
        if room < 0:
            return found | {"…": "[the workspace is too large to read further]\n"}
    return found


def _content(file: Path) -> str:
    status = file.lstat()
    if stat.S_ISLNK(status.st_mode):
        return f"[a link to {os.readlink(file)}]\n"
    if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES and b"\0" not in (data := file.read_bytes()):
        return ("[executable]\n" if status.st_mode & stat.S_IXUSR else "") + data.decode(errors="replace")
    return f"[{status.st_size:,} bytes, written at {status.st_mtime:.3f}]\n"


def diff(before: Snapshot, after: Snapshot) -> str:
    """Short changes are shown whole, and long ones share the room that is left."""
    names = [name for name in before | after if before.get(name) != after.get(name)]
    names.sort(key=lambda name: (name.count("/"), name))
    patches = ["\n".join(_patch(name, before.get(name), after.get(name))) for name in names[:MAX_FILES]]
    room = MAX_DIFF
    for done, index in enumerate(sorted(range(len(patches)), key=lambda index: len(patches[index]))):
        patches[index] = clip(patches[index], max(200, room // (len(patches) - done)))
        room -= len(patches[index])
    if rest := names[MAX_FILES:]:
        patches.append(clip(f"[{plural(len(rest), 'more file')} changed: {printable(', '.join(rest))}]", 2000))
    return "\n".join(patches)


def _patch(name: str, before: str | None, after: str | None) -> Iterator[str]:
    name = printable(name).replace("\n", "\\n")
    yield f"--- {'/dev/null' if before is None else f'a/{name}'}"
    yield f"+++ {'/dev/null' if after is None else f'b/{name}'}"
    lines = list(difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), lineterm=""))
    yield from (line.encode(errors="replace").decode() for line in lines[2:])
