"""A folder's files as a value: it can be hashed, sent to a worker, and unpacked with no tie to the original."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.msgpack import encode

from toprope.base.confinement import SYSTEM_FOLDERS
from toprope.base.errors import UsageError

MAX_BYTES = 256 << 20


class Entry(Struct, frozen=True):
    content: bytes | None = None
    """None for a folder or a link."""
    executable: bool = False
    link: str | None = None


Bundle = dict[str, Entry]


def fingerprint(bundle: Bundle) -> str:
    hashed = hashlib.sha256()
    for name, entry in sorted(bundle.items()):
        hashed.update(encode((ascii((name, entry.executable, entry.link)), entry.content)))
    return hashed.hexdigest()


def pack(folder: Path, within: Path, skip: Callable[[str, Path], bool] = lambda name, path: False) -> Bundle:
    """A link that leaves the folder is replaced by a copy of its target, which must lie `within`."""
    bundle, size, folder = Bundle(), 0, folder.resolve()
    for name, path, link in _walk(folder, "", (folder,), within.resolve(), skip):
        if link or path.is_dir():
            bundle[name] = Entry(link=link)
        elif path.is_file():
            if (size := size + path.stat().st_size) > MAX_BYTES:
                hint = "Have the case's `setup` fetch or make large files."
                raise UsageError(f"{folder} holds more than the limit of {MAX_BYTES >> 20} MB.", hint)
            bundle[name] = Entry(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return bundle


def _walk(
    folder: Path, prefix: str, roots: tuple[Path, ...], within: Path, skip: Callable[[str, Path], bool]
) -> Iterator[tuple[str, Path, str | None]]:
    for path in sorted(folder.iterdir()):
        name, target = prefix + path.name, Path(os.path.realpath(path))
        if skip(name, target):
            continue
        if not path.is_symlink():
            yield name, path, None
            yield from _walk(path, f"{name}/", roots, within, skip) if path.is_dir() else ()
        elif target.is_relative_to(roots[-1]):
            yield name, path, os.path.relpath(target, folder)
        elif target.is_relative_to(within) and not any(root.is_relative_to(target) for root in roots):
            yield name, target, None
            yield from _walk(target, f"{name}/", (*roots, target), within, skip) if target.is_dir() else ()
        elif not target.is_relative_to(within) and str(target).startswith(tuple(f"{f}/" for f in SYSTEM_FOLDERS)):
            yield name, path, str(target)
        else:
            message = f"{path} is a link to {target}, which a trial may not see."
            raise UsageError(message, "Replace the link with a copy of what is needed.")


def unpack(bundle: Bundle, folder: Path) -> None:
    """Leaves alone whatever is already there."""
    folder.mkdir(parents=True, exist_ok=True)
    passed_over: set[PurePosixPath] = set()
    for name, entry in sorted(bundle.items()):
        path = folder / name
        if passed_over and not passed_over.isdisjoint(PurePosixPath(name).parents):
            continue
        if os.path.lexists(path):
            passed_over |= {PurePosixPath(name)} if path.is_symlink() or path.is_file() else set()
        elif entry.link:
            path.symlink_to(entry.link)
        elif entry.content is None:
            path.mkdir()
        else:
            path.write_bytes(entry.content)
            path.chmod(0o755 if entry.executable else 0o644)
