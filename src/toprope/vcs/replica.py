"""A throwaway checkout of any snapshot, to run a command on without touching the user's files."""

import os
import shutil
from pathlib import Path

from toprope.vcs.git import Git
from toprope.vcs.repository import Repository
from toprope.vcs.store import Store

# Shared with the real checkout. Build outputs are not: a build of older sources would poison them.
DEPENDENCY_FOLDERS = {"node_modules", ".venv", "venv", "vendor", ".bundle"}
MAX_COPIED_BYTES = 1 << 20


def make_replica(store: Store, tree: str, head: str | None, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    git = Git(folder)
    git("init", "--quiet", "--template=", f"--object-format={'sha1' if len(tree) == 40 else 'sha256'}")
    (folder / ".git/objects/info/alternates").write_bytes(bytes(store.objects) + b"\n")
    if head:
        git("update-ref", "HEAD", head)
    git("read-tree", "--reset", "-u", tree)
    share_untracked(store.repository, folder)


def share_untracked(source: Repository, folder: Path) -> None:
    """What a fresh checkout lacks to run checks: dependencies, small ignored files such as `.env`, submodules."""
    ignored = source.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    submodules = source.git.maybe("config", "--file=.gitmodules", "--get-regexp", r"\.path$") or ""
    for path in ignored:
        _share(source.root / path, folder / path)
    for path in (line.partition(" ")[2] for line in submodules.splitlines()):
        if (folder / path).is_dir() and not os.listdir(folder / path):
            (folder / path).rmdir()
            (folder / path).symlink_to(source.root / path)


def _share(original: Path, copy: Path) -> None:
    if os.path.lexists(copy) or not copy.parent.is_dir():
        return
    if original.name in DEPENDENCY_FOLDERS and original.is_dir():
        copy.mkdir()  # An ignore rule for a folder does not cover a link to one.
        for entry in original.iterdir():
            (copy / entry.name).symlink_to(entry)
    elif original.is_file() and original.stat().st_size <= MAX_COPIED_BYTES:
        shutil.copy2(original, copy)


def replica_variables(folder: Path) -> dict[str, str]:
    """An editable install points at the real checkout, and must neither win over the replica nor be repointed."""
    search = [folder / "src", folder, *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(map(str, search)), "UV_NO_SYNC": "1"}
