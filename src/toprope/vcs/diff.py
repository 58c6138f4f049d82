"""What differs between two trees, for people and for agents."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from toprope.base import process
from toprope.vcs.git import GitError
from toprope.vcs.store import Store

LOCK_FILES = ("*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "go.sum")


class FileChange(Struct, frozen=True):
    path: str
    status: str
    added: int | None = None
    """None for a binary file."""
    removed: int | None = None

    def __str__(self) -> str:
        size = "binary" if self.added is None else f"+{self.added} -{self.removed}"
        return f"{self.status} {self.path} ({size})"


def changed_files(store: Store, old: str, new: str, prefix: str = "") -> list[FileChange]:
    if old == new:
        return []
    fields = store.git.fields("diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", old, new)
    count = len(fields) // 3
    files = []
    for meta, counts in zip(fields[: 2 * count : 2], fields[2 * count :], strict=True):
        added, removed, path = counts.split("\t", 2)
        sizes = (None, None) if added == "-" else (int(added), int(removed))
        files.append(FileChange(prefix + path, meta[-1], *sizes))
    return files


def stream_patch(
    store: Store,
    old: str,
    new: str,
    on_output: Callable[[bytes], object],
    prefix: str = "",
    options: Sequence[str] = (),
) -> None:
    command = ["git", "-c", "core.quotePath=false", "diff-tree", "-p", "-M", "--no-ext-diff"]
    command += [f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}", old, new, *options]
    done = process.run(command, store.repository.root, env=store.git.environment(), keep=4096, on_output=on_output)
    if not done.ok:
        raise GitError(f"git diff-tree failed: {done.stderr.strip()}")


def by_file(on_line: Callable[[str, str], None]) -> process.Lines:
    """Reads a patch, handing on each line after a file's header with that file's path."""
    path, in_header = "", False

    def read(raw: bytes) -> None:
        nonlocal path, in_header
        line = raw.decode(errors="replace")
        if line.startswith("diff --git "):
            path, in_header = line.rpartition(" b/")[2], True
        elif in_header and line.startswith(("--- ", "+++ ")):
            if not line.endswith("/dev/null"):
                path = line[4:].rstrip("\t").strip('"')[2:]
        elif not (in_header and line.startswith("index ")):
            in_header = in_header and not line.startswith("@@")
            on_line(path, line)

    return process.Lines(read)
