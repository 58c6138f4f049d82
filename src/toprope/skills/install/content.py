"""A skill's files in memory: read from a source or an installed copy, hashed as the `skills` CLI does, and written."""

import os
from collections.abc import Iterable, Iterator, Set
from pathlib import Path
from typing import NamedTuple

from toprope.base.errors import TopropeError
from toprope.base.paths import upwards
from toprope.skills.layout import leads_back

MAX_FILES, MAX_MEGABYTES, MAX_DEPTH = 20_000, 200, 40

_UNHASHED = {".git", "node_modules"}
_UNCOPIED = {".git", "__pycache__", "__pypackages__"}
_GENERATED = {"node_modules", "__pycache__", "__pypackages__", ".DS_Store"}
_ASCII_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = {ord(character): rank for rank, character in enumerate(_ASCII_ORDER)}


class File(NamedTuple):
    content: bytes
    executable: bool = False


Files = dict[str, File]


class Package(NamedTuple):
    files: Files
    """What gets installed."""
    hashed: Files
    """What the `skills` CLI hashes of the source folder, which may be more or less than that."""
    left_out: list[str]
    """Symbolic links that leave the folder, loop or lead nowhere."""

    @property
    def hash(self) -> str:
        return content_hash(self.hashed)


def read_package(folder: Path, without: Set[Path] = frozenset()) -> Package:
    reader = _Reader(folder, without)
    hashed: Files = {}
    files: Files = {}
    for name, file, through_link in reader.walk(reader.root, "", follow=True):
        *folders, base = name.split("/")
        if not through_link and _UNHASHED.isdisjoint(folders):
            hashed[name] = file
        if base not in ("metadata.json", ".git") and _UNCOPIED.isdisjoint(folders):
            files[name] = file
    return Package(files, hashed, reader.left_out)


def read_installed(folder: Path) -> Files:
    reader = _Reader(folder)
    return authored({name: file for name, file, _ in reader.walk(reader.root, "", follow=False)})


def authored(files: Files) -> Files:
    """Without what running a skill leaves behind, which is nobody's edit."""
    return {name: file for name, file in files.items() if _GENERATED.isdisjoint(name.split("/"))}


def plain(files: Files) -> Files:
    """With plain newlines in text. Git may check a file out with either kind, which is nobody's edit."""
    return {
        name: file if b"\0" in file.content else file._replace(content=file.content.replace(b"\r\n", b"\n"))
        for name, file in files.items()
    }


def installed_hash(files: Files) -> str:
    return content_hash(plain(authored(files)))


def has_hash(files: Files, known: Set[str]) -> bool:
    """As they are, or with plain newlines."""
    return content_hash(files) in known or content_hash(plain(files)) in known


class _Reader:
    def __init__(self, folder: Path, without: Set[Path] = frozenset()) -> None:
        self.root, self.without = os.path.realpath(folder), without
        self.left_out: list[str] = []
        self.entries = self.size = 0

    def walk(self, folder: str, prefix: str, follow: bool, linked: bool = False) -> Iterator[tuple[str, File, bool]]:
        for entry in list(os.scandir(folder)):
            if self.without and not self.without.isdisjoint([Path(entry), *upwards(Path(os.path.realpath(entry)))]):
                continue
            name, is_link = prefix + entry.name, entry.is_symlink()
            self._count(name, entry.stat(follow_symlinks=False).st_size)
            if is_link and not follow:
                yield name, File(b"link to " + os.fsencode(os.readlink(entry))), True
            elif is_link and not self._may_follow(entry.path):
                self.left_out.append(name)
            elif entry.is_dir():
                if entry.name != ".git" if follow else entry.name not in _GENERATED:
                    yield from self.walk(entry.path, f"{name}/", follow, linked or is_link)
            elif entry.is_file():
                self.size += entry.stat().st_size if is_link else 0
                with open(entry, "rb") as file:
                    yield name, File(file.read(), bool(entry.stat().st_mode & 0o100)), linked or is_link

    def _may_follow(self, link: str) -> bool:
        target = Path(os.path.realpath(link))
        inside = target.is_relative_to(self.root) and ".git" not in target.relative_to(self.root).parts
        return inside and os.path.exists(link) and not leads_back(link)

    def _count(self, name: str, size: int) -> None:
        self.entries, self.size = self.entries + 1, self.size + size
        if self.entries > MAX_FILES or self.size > MAX_MEGABYTES << 20 or name.count("/") > MAX_DEPTH:
            limits = f"{MAX_FILES:,} files, {MAX_MEGABYTES} MB and {MAX_DEPTH} levels"
            raise TopropeError(f"{self.root} is past the limits for one skill: {limits}.")


def content_hash(files: Files) -> str:
    import hashlib

    digest = hashlib.sha256()
    for name in _collated(files):
        digest.update(os.fsencode(name))
        digest.update(files[name].content)
    return digest.hexdigest()


def _collated(names: Iterable[str]) -> list[str]:
    """In the order of JavaScript's `localeCompare` in English. The full tables take long to load."""
    names = sorted(names)
    if all(name.isascii() and name.isprintable() for name in names):
        return sorted(names, key=lambda name: (name.lower().translate(_RANKS), name.swapcase()))
    from pyuca import Collator

    return sorted(names, key=Collator().sort_key)


def git_tree_id(files: Files) -> str:
    """The only hash that the `skills` CLI keeps of a skill from GitHub in user scope."""
    rows: dict[bytes, bytes] = {}
    folders: dict[str, Files] = {}
    for name, file in files.items():
        first, slash, rest = name.partition("/")
        if slash:
            folders.setdefault(first, {})[rest] = file
        else:
            mode = b"100755" if file.executable else b"100644"
            rows[os.fsencode(name)] = b"%s %s\0%s" % (mode, os.fsencode(name), _git_id(b"blob", file.content))
    for name, inner in folders.items():
        rows[os.fsencode(f"{name}/")] = b"40000 %s\0%s" % (os.fsencode(name), bytes.fromhex(git_tree_id(inner)))
    return _git_id(b"tree", b"".join(rows[key] for key in sorted(rows))).hex()


def _git_id(kind: bytes, content: bytes) -> bytes:
    import hashlib

    return hashlib.sha1(b"%s %d\0%s" % (kind, len(content), content)).digest()


def write_files(files: Files, folder: Path) -> None:
    for parent in sorted({os.path.dirname(name) for name in files}):
        os.makedirs(os.path.join(folder, parent), exist_ok=True)
    for name, file in files.items():
        mode = 0o777 if file.executable else 0o666
        with open(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as written:
            written.write(file.content)
