"""Tells, for each commit, whether it is still what was reviewed."""

from typing import Literal

from msgspec import Struct

from toprope.base.errors import UsageError
from toprope.flows.changes.committing import Record, record_of
from toprope.vcs.repository import Repository
from toprope.vcs.trailer import Trailer, patch_ids, trailers_in

Verdict = Literal["exact", "same change", "changed", "unreviewed"]


class Judged(Struct):
    commit: str
    subject: str
    verdict: Verdict
    notes: list[str]
    approved: bool
    """The user has seen this very change, or it adds nothing."""
    record: Record | None = None
    """Only on the machine that made the commit."""

    def passes(self, strict: bool = False) -> bool:
        return self.verdict == "exact" or (self.verdict == "same change" and not strict)

    def __str__(self) -> str:
        notes = f"  ({'; '.join(self.notes)})" if self.notes else ""
        return f"{self.commit[:10]}  {self.verdict:<11}  {self.subject}{notes}"


def judge(repository: Repository, *revisions: str) -> list[Judged]:
    """Oldest first."""
    options = ("-z", "--reverse", "--topo-order", "--no-show-signature", "--encoding=UTF-8", "--format=%H %T %P%n%B")
    entries = [entry.partition("\n") for entry in repository.git.fields("log", *options, *revisions, "--")]
    commits = [(ids.split(), message) for ids, _, message in entries]
    if any(len(ids) == 2 for ids, _ in commits) and (repository.common_dir / "shallow").exists():
        raise UsageError("This clone is shallow, and lacks commits that are needed.", "Run `git fetch --unshallow`.")
    patches = patch_ids(repository.git, [ids[0] for ids, _ in commits])
    return [
        _merge(repository, commit, tree, parents, message)
        if len(parents) > 1
        else _ordinary(commit, tree, patches.get(commit, ""), message)
        for (commit, tree, *parents), message in commits
    ]


def _merge(repository: Repository, commit: str, tree: str, parents: list[str], message: str) -> Judged:
    clean = repository.git.maybe("merge-tree", "--write-tree", *parents) == tree
    note = "a clean merge" if clean else "a merge with edits of its own"
    return Judged(commit, _subject(message), "same change" if clean else "unreviewed", [note], clean)


def _ordinary(commit: str, tree: str, patch: str, message: str) -> Judged:
    trailers = trailers_in(message)
    record = record_of(commit, patch, *(trailer.patch for trailer in trailers))
    trailers += [record.trailer] if record and record.trailer else []
    if not (trailer := next((found for found in trailers if found.patch == patch), None)):
        reviewed = any(found.review != "none" for found in trailers)
        return Judged(commit, _subject(message), "changed" if reviewed else "unreviewed", [], False)
    verdict: Verdict = "unreviewed" if trailer.review == "none" else "exact" if trailer.tree == tree else "same change"
    return Judged(commit, _subject(message), verdict, _notes(trailer), trailer.approved == "yes", record)


def _notes(trailer: Trailer) -> list[str]:
    if trailer.review == "bookkeeping":
        return ["bookkeeping"]
    notes = {
        "no agent reviewed it": trailer.review == "none",
        "no checks ran": trailer.checks == "none",
        "a red check was waived": trailer.checks == "waived",
        "checks ran beside uncommitted files": trailer.beside == "uncommitted",
        "committed without asking": trailer.approved == "no",
    }
    return [note for note, applies in notes.items() if applies]


def _subject(message: str) -> str:
    return message.strip().partition("\n")[0]
