"""A CLI without a sandbox of its own. As a builder, the whole of it runs under bubblewrap."""

from abc import abstractmethod
from collections.abc import Collection
from pathlib import Path

from toprope.base.confinement import has_bubblewrap, write_confined
from toprope.harness.cli import Harness


class Unsandboxed(Harness):
    @classmethod
    def missing_for_confinement(cls) -> str | None:
        return None if has_bubblewrap() else "a working bubblewrap"

    @abstractmethod
    def own_mounts(self) -> list[str]:
        """Opens the folders that the CLI itself must write to."""

    def confinement(self) -> list[str]:
        job = self.job
        if not (job.role.writes and job.confined):
            return []
        return [*write_confined([job.directory, self.scratch, *job.writable], job.protected), *self.own_mounts()]


def shadowed(folder: Path, lasting: Collection[str] = (), hidden: Collection[str] = ()) -> list[str]:
    """Whatever is written to the folder, such as a plugin, vanishes, except in `lasting`. A name/ is made first."""
    for made in (folder, *(folder / name for name in lasting if name.endswith("/"))):
        made.mkdir(parents=True, exist_ok=True)
    folder = folder.resolve()
    mounts = ["--tmpfs", str(folder)]
    for entry in folder.iterdir():
        if entry.exists() and entry.suffix != ".lock" and entry.name not in hidden:
            lasts = entry.name in lasting or f"{entry.name}/" in lasting
            mounts += ["--bind" if lasts else "--ro-bind", str(entry), str(entry)]
    return mounts
