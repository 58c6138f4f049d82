"""Saves what a sandbox holds that is nowhere else, as plain files that can also be read by hand."""

import filecmp
import os
import shutil
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.files import write_atomically
from toprope.base.paths import state_dir
from toprope.base.text import plural
from toprope.project.loading import Project
from toprope.sandboxes.preparing import copy_whole, matching
from toprope.sandboxes.sandbox import Sandbox
from toprope.vcs.git import Git, path_text
from toprope.vcs.repository import USUAL_BASES, Repository
from toprope.vcs.worktrees import list_worktrees

MAX_IGNORED_BYTES = 20 << 20
MAX_IGNORED_FILES = 1000
REBUILT = {"node_modules", ".venv", "venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
"""Ignored folders that tools fill by themselves."""
BUILD_OUTPUT = {
    "build",
    "dist",
    "target",
    "coverage",
    "htmlcov",
    ".next",
    ".nuxt",
    ".turbo",
    ".gradle",
    ".tox",
    ".cache",
}
"""These are saved only while they are small."""


class Saved(Struct):
    """Beside this record are files/, deleted, staged.patch, commits.pack and modules/. It is a stored format."""

    folder: str
    repository: str
    name: str
    branch: str | None
    head: str | None
    removed: float
    commits: int = 0
    files: int = 0
    too_large: list[str] = []
    """Build output that was not saved."""

    @property
    def id(self) -> str:
        return Path(self.folder).name

    def __str__(self) -> str:
        counts = ((self.files, "file"), (self.commits, "unmerged commit"))
        return " and ".join(plural(count, noun) for count, noun in counts if count) or "nothing of its own"


def save(sandbox: Sandbox, project: Project) -> Saved:
    main, now = Git(Path(sandbox.repository)), time.time()
    folder = state_dir("removed", f"{sandbox.name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}")
    head = next((tree.head for tree in list_worktrees(main) if tree.path == sandbox.folder), None)
    saved = Saved(str(folder), sandbox.repository, sandbox.name, sandbox.branch, head, now)
    if head:
        saved.commits = _save_commits(main, head, folder)
    if sandbox.folder.exists():
        ignored, saved.too_large = _ignored(sandbox, project, Git(sandbox.folder))
        saved.files = _save_files(sandbox, ignored, folder)
    write_atomically(folder / "saved.json", encode(saved))
    return saved


def saved_sandboxes(repository: Path) -> list[Saved]:
    """Newest first."""
    records = (decode(file.read_bytes(), type=Saved) for file in state_dir("removed").glob("*/saved.json"))
    return sorted((one for one in records if one.repository == str(repository)), key=lambda one: -one.removed)


def bring_back_commits(saved: Saved, git: Git) -> None:
    if (pack := Path(saved.folder, "commits.pack")).exists():
        git("unpack-objects", "-q", stdin=pack.read_bytes())


def bring_back_files(saved: Saved, worktree: Repository) -> None:
    folder = Path(saved.folder)
    if (folder / "modules").exists():
        copy_whole(folder / "modules", worktree.git_dir / "modules")
    if (folder / "staged.patch").exists():
        worktree.git("apply", "--cached", "--allow-empty", "--whitespace=nowarn", str(folder / "staged.patch"))
    for path in _paths((folder / "deleted").read_bytes() if (folder / "deleted").exists() else b""):
        _delete(worktree.root / path)
    if (folder / "files").exists():
        _lay_over(folder / "files", worktree.root)


def _save_commits(main: Git, head: str, folder: Path) -> int:
    """Those that no base branch has, so that they outlast `git branch -D` and garbage collection."""
    bases = (*(f"refs/heads/{name}" for name in USUAL_BASES), "refs/remotes/*/HEAD")
    revisions = f"{head}\n{main('for-each-ref', '--format=^%(objectname)', *bases)}\n".encode()
    if count := int(main("rev-list", "--count", "--stdin", stdin=revisions)):
        pack = main.raw("pack-objects", "--revs", "--quiet", "--stdout", stdin=revisions)
        (folder / "commits.pack").write_bytes(pack)
    return count


def _save_files(sandbox: Sandbox, ignored: list[Path], folder: Path) -> int:
    worktree, root = Repository.at(sandbox.folder), sandbox.folder
    staged = ("diff-index", "--cached", "--binary", "--diff-filter=u", "--ignore-submodules=none", "HEAD", "--")
    (folder / "staged.patch").write_bytes(worktree.git.raw(*staged))
    if (worktree.git_dir / "modules").exists():
        copy_whole(worktree.git_dir / "modules", folder / "modules")
    paths = sorted({*_uncommitted(worktree), *ignored})
    deleted = [path for path in paths if not _is_there(root, path)]
    (folder / "deleted").write_bytes(b"\0".join(map(bytes, deleted)))
    for path in paths:
        if _is_there(root, path) and not os.path.lexists(folder / "files" / path):
            copy_whole(root / path, folder / "files" / path)
    return len(paths)


def _uncommitted(worktree: Repository) -> Iterator[Path]:
    """A nested repository or a changed submodule is one path, and is kept whole."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    yield from _paths(worktree.git.raw("status", *options), skip=3)
    # Git says nothing of edits to files that are marked skip-worktree or assume-unchanged.
    marked = b"\0".join(row for row in worktree.git.raw("ls-files", "-vz").split(b"\0") if row[:1] in b"Ssh")
    yield from (path for path in _paths(marked, skip=2) if os.path.lexists(worktree.root / path))


def _ignored(sandbox: Sandbox, project: Project, git: Git) -> tuple[list[Path], list[str]]:
    """What to save of the ignored paths, and what is left. A large one is saved whole, without being compared."""
    root, copied = sandbox.folder, matching(sandbox.folder, sandbox, project)
    files, too_large = [file for path in copied for file in _files_under(root / path)], []
    for path in _paths(git.raw("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")):
        if path.name not in REBUILT and path not in copied:
            found = list(islice(_files_under(root / path), MAX_IGNORED_FILES + 1))
            if len(found) <= MAX_IGNORED_FILES and sum(file.lstat().st_size for file in found) <= MAX_IGNORED_BYTES:
                files += found
            elif path.name in BUILD_OUTPUT:
                too_large.append(path_text(bytes(path)))
            else:
                files.append(root / path)
    paths = (file.relative_to(root) for file in files)
    changed = [path for path in paths if _is_there(root, path) and not _same(root / path, sandbox.repository / path)]
    return changed, too_large


def _files_under(path: Path) -> Iterator[Path]:
    if _is_folder(path):
        for child in path.iterdir():
            yield from _files_under(child)
    elif path.is_symlink() or path.is_file():
        yield path


def _same(one: Path, other: Path) -> bool:
    if one.is_symlink():
        return other.is_symlink() and one.readlink() == other.readlink()
    return other.is_file() and filecmp.cmp(one, other)


def _is_there(root: Path, path: Path) -> bool:
    """As git sees it: nothing lies beyond a link."""
    return os.path.lexists(root / path) and (root / path).parent.resolve() == (root / path).parent


def _lay_over(source: Path, target: Path) -> None:
    if _is_folder(source) and _is_folder(target):
        for child in source.iterdir():
            _lay_over(child, target / child.name)
    else:
        _delete(target)
        copy_whole(source, target)


def _delete(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _paths(listing: bytes, skip: int = 0) -> list[Path]:
    return [Path(os.fsdecode(row[skip:])) for row in listing.split(b"\0") if row]
