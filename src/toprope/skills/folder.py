"""Checks what lies in a skill's folder: its symbolic links, and the text of its Markdown files."""

import errno
import os
from collections.abc import Iterator
from pathlib import Path

from toprope.skills.hidden import check_hidden
from toprope.skills.layout import MANIFEST, Folder, listed, read
from toprope.skills.links import check_links
from toprope.skills.manifest import Manifest
from toprope.skills.rules import Problems

UNSEARCHED = {".git", "node_modules", "__pycache__", ".venv"}
VIRTUALENV_SIGN = "pyvenv.cfg"
_OTHERS = (MANIFEST, VIRTUALENV_SIGN)


def check_folder(root: Folder, manifest: Manifest, problems: Problems) -> None:
    texts = {manifest.path: manifest.text}
    for entry in _files(root, without="evals"):
        if entry.is_symlink():
            _check_symlink(Path(root.path), Path(entry.path), problems)
        elif entry.name.endswith(".md") and entry.path not in texts and (text := read(entry.path, Problems())):
            texts[entry.path] = text
    for file, text in texts.items():
        check_hidden(file, text, problems)
    check_links(manifest.path, texts, problems)


def _files(folder: Folder, without: str = "") -> Iterator[os.DirEntry[str]]:
    """A skill inside this one is left to its own report."""
    for name, entry in folder.entries.items():
        if name == without:
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif name not in UNSEARCHED and (inner := listed(entry.path)).entries.keys().isdisjoint(_OTHERS):
            yield from _files(inner)


def _check_symlink(root: Path, link: Path, problems: Problems) -> None:
    try:
        target = Path(os.path.realpath(link, strict=True))
    except OSError as error:
        loops = error.errno == errno.ELOOP
        message = f"this symbolic link {'loops' if loops else 'leads nowhere'}."
        problems.add("link-loop" if loops else "link-dead", link, 1, message)
        return
    if link.parent.resolve().is_relative_to(target):
        problems.add("link-loop", link, 1, "this symbolic link leads to a folder that holds it.")
    elif link == root / MANIFEST:
        problems.add("skill-linked", link, 1, "Codex does not load a SKILL.md that is a symbolic link.")
    elif not target.is_relative_to(root.resolve()):
        problems.add("link-outside", link, 1, f"this symbolic link leaves the skill, for {os.readlink(link)}.")
