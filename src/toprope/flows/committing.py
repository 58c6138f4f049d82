"""Commits a change, and records what is true of it."""

from msgspec import Struct
from msgspec.json import decode, encode

from toprope.base.database import database
from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.change import Change, CheckResult, Raised
from toprope.flows.code_gate import await_approval
from toprope.flows.cycle import settle
from toprope.vcs.commit import CommitRejected, commit_candidate
from toprope.vcs.ledger import Trees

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


def approve_and_commit(context: Context, change: Change) -> list[Record]:
    rejection = ""
    while True:
        answer = await_approval(context, change, rejection)
        if answer.action == "waive":
            change.waivers[HOOKS] = answer.text
        committed = commit_change(context, change, approved_via=answer.via)
        if not isinstance(committed, str):
            return committed
        approved, change.snapshots, rejection = change.snapshots.candidate, context.look(), committed
        if change.snapshots.candidate != approved:
            change.note("A commit hook rewrote files of the change. They were checked and reviewed as they are now.")
            settle(context, change)
            rejection = ""


def commit_change(context: Context, change: Change, approved_via: str | None) -> list[Record] | str:
    """One commit in each repository that changed, or else git's reason for refusing."""
    context, records = context.child("commit"), []
    for prefix, trees in change.snapshots.trees.items():
        if trees.candidate != trees.base:
            outcome = _commit_one(context, change, prefix, trees, approved_via)
            if isinstance(outcome, str):
                return outcome
            records.append(outcome)
    context.step("close", context.tracker.close, None)
    return records


def records_of_run(run_id: str) -> list[Record]:
    rows = database().rows("select record from commits where run = ? order by rowid", run_id)
    return [decode(row[0], type=Record) for row in rows]


def committed_outcome(change: Change, records: list[Record]) -> Outcome:
    lines = [f"Committed {r.commit[:10]} on {r.branch or 'a detached HEAD'}: {r.subject}" for r in records]
    if left_out := change.snapshots.paths("left_out"):
        lines.append(f"Left out, and still in your files: {', '.join(left_out[:10])}{', …' * (len(left_out) > 10)}")
    return Outcome("\n".join(lines), {"commits": records})


def _commit_one(context: Context, change: Change, prefix: str, trees: Trees, approved_via: str | None) -> Record | str:
    store = context.workspace.stores[prefix]
    stash = context.step("stash", lambda: store.repository.resolve("refs/stash"), str | None)

    def commit() -> Record | str:
        try:
            made = commit_candidate(store, trees, change.message, stash=stash, hooks=HOOKS not in change.waivers)
        except CommitRejected as rejected:
            return str(rejected)
        checks = [
            CheckResult(c.command, c.status, c.exit_code, "", c.seconds, c.ran_on) for c in change.checks.values()
        ]
        subject = change.message.strip().splitlines()[0]
        evidence = (checks, change.reviewers, change.findings, change.waivers, approved_via)
        record = Record(made, prefix, trees.branch, trees.base, trees.candidate, subject, *evidence)
        database().write("insert or replace into commits values (?, ?, ?)", made, context.run.id, encode(record))
        return record

    return context.step("git", commit, Record | str, (trees.candidate, change.message))
