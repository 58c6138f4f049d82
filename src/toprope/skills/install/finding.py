"""Finds a locked skill in its source again."""

from contextlib import suppress

from toprope.base.errors import TopropeError, UsageError
from toprope.skills.install.content import Files, Package, authored, has_hash, read_package
from toprope.skills.install.discovery import Found, discover
from toprope.skills.install.fetching import Checkout, Fetcher
from toprope.skills.install.lock import Entry, source_hash
from toprope.skills.install.scope import Scope
from toprope.skills.install.sources import recorded_source


class Finder(Fetcher):
    """Finds locked skills in their sources, searching each source once."""

    def __init__(self) -> None:
        super().__init__()
        self._searched: dict[tuple[str, bool], dict[str, Found]] = {}

    def find(self, checkout: Checkout, name: str) -> Found:
        """Where the lock says that it is or, if it has moved, anywhere in the source."""
        for whole, full_depth in ((False, False), (True, False), (True, True)):
            with suppress(UsageError):
                start = checkout.root if whole else checkout.start
                if (key := (str(start), full_depth)) not in self._searched:
                    self._searched[key] = discover(start, full_depth).skills
                if found := self._searched[key].get(name):
                    return found
        raise TopropeError(f"{checkout.source.label} no longer has a loadable skill `{name}`.", "Your copy is kept.")

    def local_files(self, scope: Scope, name: str, entry: Entry) -> Files | None:
        """What a local source gives, if that is still what the lock pins."""
        if entry.get("sourceType") != "local":
            return None
        try:
            checkout = self.fetch(recorded_source(entry, scope))
            package = locked_package(checkout, self.find(checkout, name), entry)
        except TopropeError:
            return None
        return authored(package.files) if package else None


def locked_package(checkout: Checkout, found: Found, entry: Entry) -> Package | None:
    """The source's skill, if it is what the entry pins. The `skills` CLI pins ignored files too."""
    if _is_locked(checkout, found, package := checkout.package(found.folder), entry):
        return package
    with suppress(TopropeError):  # With those, it may be past the limits.
        if not checkout.commit and _is_locked(checkout, found, package := read_package(found.folder), entry):
            return package
    return None


def _is_locked(checkout: Checkout, found: Found, package: Package, entry: Entry) -> bool:
    """The source's hash leaves out symbolic links, so the hash of what gets installed must match too."""
    recorded, installed = source_hash(entry), entry.get("installedHash")
    if installed and not has_hash(authored(package.files), {installed}):
        return False
    if not checkout.commit:  # A local source has whichever line ends its checkout gave it.
        return has_hash(package.hashed, {recorded})
    return recorded == (checkout.tree_id(found.folder) if len(recorded) == 40 else package.hash)
