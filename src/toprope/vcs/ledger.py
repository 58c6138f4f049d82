"""Tells a run's edits from everyone else's, in one repository."""

from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from toprope.base.errors import TopropeError
from toprope.vcs.store import Edit, Store


class Trees(Struct, frozen=True, omit_defaults=True):
    head: str | None
    branch: str | None
    base: str
    """The tree of `head`."""
    start: str
    """The working tree without the run's edits."""
    current: str
    """The working tree."""
    candidate: str
    """`base` with the run's edits: what a commit would hold."""
    conflicts: tuple[str, ...] = ()
    """Where the run's edits cannot be told from the user's."""
    included: tuple[str, ...] = ()
    """Where the user's edits count as the run's, at their wish."""
    left_out: tuple[str, ...] = ()
    """What others edited during the run, outside the change."""
    artifacts: tuple[str, ...] = ()
    """What a check created."""
    retouched: tuple[str, ...] = ()
    """Files of the change that were edited by hand."""
    stashed: tuple[str, ...] = ()
    """Those of them that the user has stashed. They are the change's again when they come back."""


class Ledger:
    """Each method takes the trees as last recorded, and gives them as they are now."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.repository = store.repository

    def open(self) -> Trees:
        head, branch = self.repository.position()
        base, current = self.repository.tree_of(head), self.store.snapshot()
        return Trees(head, branch, base, start=current, current=current, candidate=base)

    def outside_edits(self, trees: Trees, *, by_tool: bool = False) -> Trees:
        """Edits to files of the change join it, and all others stay out. A tool is a check, a hook or Toprope."""
        before, current = trees, self.store.snapshot()
        trees = self._follow_head(trees, current)
        if (trees.head, current) == (before.head, before.current):
            return trees
        self.repository.require_merged()
        edits = self.store.edits(trees.current, current)
        own = edits.keys() & {*self.store.edits(trees.start, trees.current), *trees.included, *trees.stashed}
        others = edits.keys() - own - self._new_names(trees, current, edits, own)
        if by_tool:
            trees = replace(trees, artifacts=_union(trees.artifacts, (p for p in others if edits[p].status == "A")))
        elif own:
            gone = {*own, *trees.stashed}.difference(self.store.edits(trees.base, current))
            stashed = _union(gone and gone & self.repository.stashed_paths())
            trees = replace(trees, retouched=_union(trees.retouched, edits.keys() - others), stashed=stashed)
        return self._leave_out(trees, current, others)

    def own_edits(self, trees: Trees, since: float, until: float | None) -> tuple[Trees, list[str]]:
        """Counts edits up to `until` as the run's. Also gives the files where it wiped the user's work, now back."""
        trees = self._follow_head(trees, current := self.store.snapshot())
        edits = self.store.edits(trees.current, current)
        not_own = [path for path in trees.artifacts if path in edits and path not in trees.included]
        if any(path.endswith(".gitignore") for path in edits):
            not_own += [path for path, edit in edits.items() if self._only_changed_visibility(path, edit, since)]
        if until:
            others = edits.keys() - self.store.edits(trees.start, trees.current).keys()
            not_own += [path for path in others if (self._changed_at(path) or 0) > until]
        trees = self._leave_out(trees, current, not_own)
        with_users_work, unclear = self.store.merge(trees.base, trees.candidate, self._users(trees))
        wiped = sorted(self.store.edits(current, with_users_work).keys() - {*unclear, *trees.conflicts})
        if wiped:
            self.store.write_files(current, with_users_work, wiped)
            trees = self._settle(replace(trees, current=self.store.snapshot()))
        return trees, wiped

    def include(self, trees: Trees, paths: Collection[str]) -> Trees:
        left_out = tuple(path for path in trees.left_out if path not in paths)
        return self._settle(replace(trees, included=_union(trees.included, paths), left_out=left_out))

    def require_on(self, branch: str | None, head: str | None, *, instead: str | None) -> None:
        """`instead` is the branch that is checked out. A new name for the run's own will do."""
        if instead == branch or (branch and instead and self.repository.is_renamed(branch, instead)):
            return
        raise TopropeError(
            f"The checkout is on {instead or 'no branch'}, and this run works on {branch or head}.",
            f"Go back with `{self.repository.way_back(branch, head)}` in {self.repository.root}, then go on.",
        )

    def _new_names(self, trees: Trees, current: str, edits: Mapping[str, Edit], own: set[str]) -> set[str]:
        """Of files of the change that were only renamed."""
        if not (deleted := [path for path in own if edits[path].status == "D"]):
            return set()
        blobs = self.store.edits(current, trees.current)
        contents = {blobs[path].blob for path in deleted}
        return {path for path, edit in edits.items() if edit.status == "A" and edit.blob in contents}

    def _follow_head(self, trees: Trees, current: str) -> Trees:
        head, branch = self.repository.position()
        self.require_on(trees.branch, trees.head, instead=branch)
        if head == trees.head:
            return replace(trees, branch=branch)
        base = self.repository.tree_of(head)
        return replace(self._carried(trees, base, current), head=head, branch=branch, base=base)

    def _carried(self, trees: Trees, base: str, current: str) -> Trees:
        """What a pull or a commit has brought into HEAD is nobody's edit. What a reset left in the files is."""
        store = self.store
        expected, _ = store.merge(trees.base, base, current)
        paths = store.edits(trees.base, base).keys() - store.edits(expected, current).keys()

        def carry(tree: str) -> str:
            merged, conflicts = store.merge(trees.base, base, tree)
            committed = set(conflicts).difference(store.edits(base, current))
            return store.overlay(tree, store.overlay(merged, base, committed), paths)

        return replace(trees, start=carry(trees.start), current=carry(trees.current))

    def _leave_out(self, trees: Trees, current: str, paths: Collection[str]) -> Trees:
        start = self.store.overlay(trees.start, current, paths)
        differing = self.store.edits(trees.base, start) if paths or trees.left_out else {}
        left_out = tuple(path for path in _union(trees.left_out, paths) if path in differing)
        return self._settle(replace(trees, start=start, current=current, left_out=left_out))

    def _settle(self, trees: Trees) -> Trees:
        candidate, conflicts = self.store.merge(self._users(trees), trees.base, trees.current)
        return replace(trees, candidate=candidate, conflicts=tuple(conflicts))

    def _users(self, trees: Trees) -> str:
        return self.store.overlay(trees.start, trees.base, trees.included)

    def _only_changed_visibility(self, path: str, edit: Edit, since: float) -> bool:
        """A file that comes or goes with an ignore rule, while nobody touched it, is still the user's."""
        return edit.status in "AD" and (self._changed_at(path) or since) < since

    def _changed_at(self, path: str) -> float | None:
        file = self.repository.root / path
        return file.lstat().st_ctime if file.exists() else None


def _union(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({path for group in groups for path in group}))
