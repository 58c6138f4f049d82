"""Commits a change, and records what is true of it."""

import dataclasses

from msgspec import Struct
from msgspec.json import decode, encode
from msgspec.structs import replace

from toprope.base.database import database
from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.changes.change import Change, CheckResult, Raised
from toprope.flows.changes.code_gate import await_approval
from toprope.flows.changes.cycle import settle
from toprope.flows.roles import VERIFIER
from toprope.vcs.commit import CommitRejected, commit_candidate
from toprope.vcs.ledger import Trees
from toprope.vcs.trailer import Trailer, patch_id, with_trailer

HOOKS = "the commit hooks"


class Record(Struct):
    """The evidence for one commit. This is a stored format."""

    commit: str
    repository: str
    """Its prefix in the workspace."""
    branch: str | None
    parent_tree: str
    tree: str
    subject: str
    checks: list[CheckResult]
    reviewers: dict[str, str]
    findings: list[Raised]
    waivers: dict[str, str]
    approved_via: str | None
    """None if the user was not asked."""
    evidence: dict[str, list[str]] = {}
    trailer: Trailer | None = None
    """Kept here even if the config keeps it out of the message."""
    private: bool = False
    """For files outside git, whose commit is only a snapshot of Toprope's."""


def approve_and_commit(context: Context, change: Change, *, bookkeeping: bool = False) -> list[Record]:
    """An unattended change comes to the gate only if git refuses it, or its hooks go on rewriting it."""
    rejection, unasked = "", 2 * change.policy.unattended
    while True:
        answer = await_approval(context, change, rejection) if rejection or unasked <= 0 else None
        unasked -= 1
        if answer and answer.action == "waive":
            change.waivers[HOOKS] = answer.text
        if answer and change.task.qa:
            change.evidence["QA"] = [f"{row} passed: {check}" for row, check in change.task.qa.items()]
        committed = commit_change(context, change, answer.via if answer else None, bookkeeping=bookkeeping)
        if not isinstance(committed, str):
            return committed
        approved, change.snapshots, rejection = change.snapshots.candidate, context.look(by_tool=True), committed
        if change.snapshots.candidate != approved:
            change.note("A commit hook rewrote files of the change. They were checked and reviewed as they are now.")
            settle(context, change)
            rejection = ""


def commit_unasked(context: Context, change: Change, *, bookkeeping: bool = False) -> list[Record]:
    change.policy = dataclasses.replace(change.policy, unattended=True)
    return approve_and_commit(context, change, bookkeeping=bookkeeping)


def commit_change(
    context: Context, change: Change, approved_via: str | None, *, bookkeeping: bool = False
) -> list[Record] | str:
    """One commit in each repository that changed, or else git's reason for refusing.

    `bookkeeping` is for a change of Toprope's own files, such as a learning, which `verify` passes unreviewed.
    """
    context, records = context.child("commit"), list[Record]()
    if change.paperwork.paths and change.paperwork.lacks_work(context, change.snapshots):
        bookkeeping = True
        if not change.policy.may_be_empty:  # The user has committed the work that the message speaks of.
            change.message = f"Finish {change.task.title}"
    for prefix, trees in change.paperwork.sign_off(context, change, approved=approved_via is not None).trees.items():
        if trees.candidate != trees.base:
            outcome = _commit_one(context, change, prefix, trees, approved_via, bookkeeping)
            if isinstance(outcome, str):
                change.paperwork.withdraw(context)
                return "\n".join([outcome, *map(_committed_line, records)])
            records.append(outcome)
    context.step("close", context.tracker.close, None)
    return records


def records_of_run(run_id: str) -> list[Record]:
    rows = database().rows("select record from commits where run = ? order by rowid", run_id)
    return [decode(row[0], type=Record) for row in rows]


def record_of(commit: str, *patches: str) -> Record | None:
    """By the commit's id or, after a rebase, by a patch id."""
    marks = ", ".join("?" * len(patches))
    row = database().row(
        f"select record from commits where id = ?1 or patch in ({marks}) order by id = ?1 desc, rowid desc",
        *(commit, *patches),
    )
    return decode(row[0], type=Record) if row else None


def committed_outcome(change: Change, records: list[Record]) -> Outcome:
    lines = [_committed_line(record) for record in records]
    if not (records or change.policy.may_be_empty):
        lines.append("HEAD already holds this change, so Toprope made no commit, and `verify` finds no record of it.")
    if left_out := change.snapshots.paths("left_out"):
        lines.append(f"Left out, and still in your files: {', '.join(left_out[:10])}{', …' * (len(left_out) > 10)}")
    return Outcome("\n".join(lines), {"commits": [record for record in records if not record.private]})


def _committed_line(record: Record) -> str:
    if record.private:
        return "The change to files outside git is in place. There is no repository to commit it to."
    place = f"{record.branch or 'a detached HEAD'}{f' in {record.repository}' * bool(record.repository)}"
    return f"Committed {record.commit[:10]} on {place}: {record.subject}"


def _commit_one(
    context: Context, change: Change, prefix: str, trees: Trees, approved_via: str | None, bookkeeping: bool
) -> Record | str:
    store = context.workspace.stores[prefix]

    def commit() -> Record | str:
        patch = patch_id(store.git, trees.base, trees.candidate)
        trailer = _trailer(change, trees.candidate, patch, approved_via is not None, bookkeeping)
        message = with_trailer(change.message, trailer if context.config.commit.trailer else None)
        try:
            made = commit_candidate(store, trees, message, folder=context.run.folder, hooks=HOOKS not in change.waivers)
        except CommitRejected as rejected:
            return str(rejected)
        checks = [replace(result, output="") for result in change.checks.values()]
        place = (made, prefix, trees.branch, trees.base, trees.candidate, change.message.strip().splitlines()[0])
        evidence = (checks, change.reviewers, change.findings, change.waivers, approved_via, change.evidence)
        record = Record(*place, *evidence, trailer, store.repository.private)
        row = (made, context.run.id, encode(record), patch)
        database().write("insert or replace into commits values (?, ?, ?, ?)", *row)
        return record

    return context.step("git", commit, Record | str, (trees.candidate, change.message))


def _trailer(change: Change, tree: str, patch: str, approved: bool, bookkeeping: bool) -> Trailer:
    ran, candidate = [c for c in change.checks.values() if c.status != "skipped"], change.snapshots.candidate
    reviewed = change.reviewers.keys() - {VERIFIER.name} and change.reviewed == candidate
    return Trailer(
        tree,
        patch,
        "bookkeeping" if bookkeeping else "agents" if reviewed else "none",
        "none" if not ran else "passed" if all(c.status in ("passed", "flaky") for c in ran) else "waived",
        "uncommitted" if any(result.ran_on != candidate for result in ran) else "nothing",
        "yes" if approved else "no",
    )
