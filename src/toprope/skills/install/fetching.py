"""Gets a source onto the disk: a local folder as it is, and a repository as one commit in a temporary folder."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from toprope.base.errors import TopropeError, UsageError
from toprope.skills.checkout import ignored_in, is_ignored
from toprope.skills.install.content import Package, read_package
from toprope.skills.install.sources import Source
from toprope.skills.layout import MANIFEST

if TYPE_CHECKING:
    from toprope.vcs.git import Git

# The same bytes on every machine, and nothing run on the way.
_CHECKOUT = ("-c", "core.autocrlf=false", "-c", "core.hooksPath=/dev/null", "checkout", "-q", "--detach")


class Checkout(NamedTuple):
    source: Source
    root: Path
    commit: str = ""

    @property
    def start(self) -> Path:
        """The folder that the source names."""
        folder = Path(os.path.realpath(self.root / self.source.path))
        if not (folder.is_relative_to(self.root) and folder.is_dir()):
            raise UsageError(f"{self.source.label} has no folder `{self.source.path}`.")
        return folder

    def package(self, folder: Path) -> Package:
        """Without what a local source's git ignores, such as `.env`, unless it ignores the skill itself."""
        return read_package(folder, set() if self.commit or is_ignored(folder / MANIFEST) else ignored_in(folder))

    def tree_id(self, folder: Path) -> str:
        return _git(self.root)("rev-parse", f"HEAD:{'/'.join(folder.relative_to(self.root).parts)}")


class Fetcher(ExitStack):
    """Fetches each revision of a repository once, and deletes the checkouts when it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self._fetched: dict[tuple[str, str], tuple[Path, str]] = {}

    def fetch(self, source: Source, commit: str = "") -> Checkout:
        if source.kind == "local":
            if not os.path.isdir(source.location):
                raise UsageError(f"There is no folder {source.location}.")
            return Checkout(source, Path(source.location))
        key = source.location, commit or source.ref or "HEAD"
        if key not in self._fetched:
            from tempfile import TemporaryDirectory

            folder = Path(self.enter_context(TemporaryDirectory(prefix="toprope-skills-"))).resolve()
            self._fetched[key] = folder, _check_out(source, key[1], _git(folder))
        return Checkout(source, *self._fetched[key])


def _git(folder: Path) -> "Git":
    from toprope.vcs.git import Git

    return Git(folder, {"GIT_LFS_SKIP_SMUDGE": "1"})


def _check_out(source: Source, revision: str, git: "Git") -> str:
    git("init", "-q", "--template=")
    done, wanted = git.attempt("fetch", "-q", "--depth=1", "--", source.location, revision), "FETCH_HEAD"
    if done.returncode and not revision.strip("0123456789abcdef"):
        # Not every server gives out a commit by its id, and none by a short one.
        done, wanted = git.attempt("fetch", "-q", "--tags", "--", source.location, "refs/heads/*:refs/all/*"), revision
    if done.returncode or not (commit := git.maybe("rev-parse", "--verify", "-q", f"{wanted}^{{commit}}")):
        said = done.stderr.decode(errors="replace").strip().replace(source.location, source.url).partition("\n")[0]
        hint = "Check the address, the ref and git's access to it. A local path starts with `./`."
        raise TopropeError(f"Cannot fetch {revision} from {source.url}: {said or 'there is no such commit.'}", hint)
    git(*_CHECKOUT, commit)
    return commit
