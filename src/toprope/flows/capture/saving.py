"""Writes a skill into the project, after keeping whatever that replaces."""

import os
from pathlib import Path

from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.base.errors import UsageError
from toprope.base.files import write_atomically
from toprope.base.paths import path_from
from toprope.flows.capture.drafts import Draft
from toprope.flows.capture.library import folder_for, pin_notes
from toprope.harness.places import PLACES
from toprope.skills.layout import MANIFEST

Files = dict[str, bytes | None]
"""By path in the skill. None where there is no file."""


def save(draft: Draft, root: Path, run: str) -> str:
    """Gives the block that names the skill. It can be repeated after a crash."""
    _replace(draft.destination, {path: text.encode() for path, text in draft.files.items()}, run)
    lines = [
        f'🧩 Skill "{draft.name}" {"updated" if draft.replaces else "created"}',
        path_from(root, draft.destination / MANIFEST),
        _link_for_claude(draft.name, draft.destination, root),
        *pin_notes(draft.destination, root),
        f"`toprope learn restore {draft.name}` brings back the version before." if draft.replaces else "",
    ]
    return "\n   ".join(filter(None, lines))


def restore(name: str, root: Path) -> Path:
    """What this replaces is kept in turn, so a second restore undoes the first."""
    folder = folder_for(name, root)
    row = database().row("select files from skill_versions where folder = ? order by id desc", str(folder))
    if not (row and (files := decode(row[0], type=Files)).get(MANIFEST)):
        raise UsageError(f"No earlier version of `{name}` is kept.", "One is kept each time `learn` updates a skill.")
    _replace(folder, files, run=None)
    return folder / MANIFEST


def _replace(folder: Path, files: Files, run: str | None) -> None:
    before = {path: (folder / path).read_bytes() if (folder / path).is_file() else None for path in files}
    keep = "insert or ignore into skill_versions (folder, run, files) values (?, ?, ?)"
    database().write(keep, str(folder), run, encode(before))
    for path, content in files.items():
        file = folder / path
        if content is None:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, content)


def _link_for_claude(name: str, folder: Path, root: Path) -> str:
    """Claude Code reads no folder but its own. Gives a remark if something else has the name there."""
    link = PLACES["claude"].skills(root)[0].resolve() / name
    if not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(folder, link.parent))
    return "" if link.resolve() == folder else f"Claude Code loads {path_from(root, link)}, which was left as it is."
