"""Sees a pull request through: reruns and fixes what fails, answers reviews, and merges if told to."""

from dataclasses import dataclass, field
from functools import partial

from toprope.engine.context import Context
from toprope.engine.gates import Gate, Outcome, Section
from toprope.flows.shipping.hooks import Hook, find_hooks
from toprope.flows.shipping.mending import mend
from toprope.flows.shipping.merging import ask_for_merge, delete_merged_branch, facts_for_hooks, run_merge_hooks
from toprope.flows.shipping.orders import Mode, Switch, is_on, may_merge
from toprope.flows.shipping.watching import Sight, Watch, next_need, patiently
from toprope.vcs.github import GitHub
from toprope.vcs.pull_status import Status

FIXES, UPDATES = 5, 10


def babysit(
    context: Context,
    url: str,
    mode: Mode = "manual",
    merge: Switch = None,
    delete_branch: Switch = None,
    hours: float = 24,
    plan: str | None = None,
    background: bool = True,
) -> Outcome:
    """With no hours it is a checkpoint, which deals with what it finds and waits for nothing.

    `background` is read by the command that drives the run.
    """
    settings = context.config.pr
    merging = may_merge(context.launch, merge)
    sitter = Sitter(context, Watch(GitHub(context.workspace.root, url), url, settings.bots), mode == "auto", plan)
    while True:
        sight = next_need(context, sitter.watch, hours)
        if sight.need == "merged":
            return sitter.after_merge(sight, is_on(delete_branch, settings.delete_branch))
        if sight.need == "closed":
            return _outcome(url, sight, "closed", "was closed without being merged.")
        if sight.need == "ready" and not merging:
            checks = "is green" if sight.pull.checks else "has no checks"
            return _outcome(url, sight, "ready", f"{checks}, and is ready to merge.")
        if sight.need == "time" and not hours:
            return _outcome(url, sight, "waiting", f"is waiting for {sight.waiting_for}.")
        if merging and sitter.hooks is None:
            sitter.hooks = find_hooks(context, sight.pull.head_ref_name, "before_merge", "after_merge")
        sitter.attend(sight)


@dataclass
class Sitter:
    context: Context
    watch: Watch
    auto: bool
    plan: str | None
    fixes: int = 0
    updates: int = 0
    hooks: list[Hook] | None = None
    facts: dict[str, str] = field(default_factory=dict)
    """What hooks are told, for each head whose before_merge hooks have run."""
    merging: str | None = None
    """The head that this run had merged or queued."""

    def attend(self, sight: Sight) -> None:
        status, url = sight.pull, self.watch.url
        if sight.need == "ready":
            self._merge(status)
        elif sight.need == "behind":
            self._catch_up(sight)
        elif sight.need == "conflict":
            advice = f"Merge {status.base_ref_name} into {status.head_ref_name}, and push."
            self._block(sight, f"{url} conflicts with {status.base_ref_name}.", advice)
        elif sight.need == "dequeued":
            self._block(sight, f"{url} was taken out of the merge queue.", "Its page says why.")
            self.watch.enqueued = self.merging = None
        elif sight.need == "time":
            self._block(sight, f"Out of time. {url} is still waiting for {sight.waiting_for}.")
        elif not (sight.need == "checks" and self._rerun(sight)):
            self._fix(sight)

    def after_merge(self, sight: Sight, delete_branch: bool) -> Outcome:
        status, lines = sight.pull, ["is merged."]
        if self.merging == status.head_ref_oid:
            run_merge_hooks(self.context, self.watch, status, self.hooks or [], "after_merge", self.facts[self.merging])
        if delete_branch:
            lines.append(delete_merged_branch(self.context, self.watch))
        return _outcome(self.watch.url, sight, "merged", " ".join(lines))

    def _rerun(self, sight: Sight) -> bool:
        """A job gets one more try, in case it is flaky, before any agent is paid."""
        jobs = [check.job for check in sight.failed if check.job]
        again = partial(patiently, self.context, lambda: [job for job in jobs if self.watch.github.rerun_once(job)])
        if rerun := self.context.step("rerun", again, list[int]):
            self.context.say("A check failed. It is run once more, in case it is flaky.")
        self.watch.rerun.update(rerun)
        return bool(rerun)

    def _fix(self, sight: Sight) -> None:
        self.fixes += 1
        if self.fixes % (FIXES + 1):
            mend(self.context.child("mend"), self.watch, sight, self.auto)
        else:
            self._block(sight, f"{self.watch.url} needs yet another fix, after {FIXES}.")

    def _catch_up(self, sight: Sight) -> None:
        """GitHub merges the base into the branch, so nothing is forced."""
        status, self.updates = sight.pull, self.updates + 1

        def update() -> None:
            if (now := self.watch.status()).head_ref_oid == status.head_ref_oid and not now.stale:
                which = {"pullRequestId": status.id, "expectedHeadOid": status.head_ref_oid}
                self.watch.github.mutate("updatePullRequestBranch", **which)

        if not self.updates % (UPDATES + 1):
            return self._block(sight, f"{self.watch.url} is behind again, after {UPDATES} updates.")
        self.context.step("update-branch", lambda: patiently(self.context, update), None, status.head_ref_oid)
        self.watch.superseded.add(status.head_ref_oid)
        return self.context.say(f"Merged {status.base_ref_name} into {status.head_ref_name}, which was behind.")

    def _merge(self, status: Status) -> None:
        context, head = self.context, status.head_ref_oid
        if head not in self.facts:
            self.facts[head] = facts_for_hooks(context, self.watch, status, self.plan) if self.hooks else ""
            run_merge_hooks(context, self.watch, status, self.hooks or [], "before_merge", self.facts[head])
        if ask_for_merge(context, self.watch, status):
            self.merging, self.watch.enqueued = head, head if status.is_merge_queue_enabled else None

    def _block(self, sight: Sight, title: str, *advice: str) -> None:
        sections = [Section("", [*advice]), Section("Comments", sight.ignored)]
        self.context.gate(Gate("babysit", title, {"resume": "go on watching"}, True, sections))


def _outcome(url: str, sight: Sight, ending: str, text: str) -> Outcome:
    data = {"url": url, "ending": ending, "head": sight.pull.head_ref_oid, "ignored": sight.ignored}
    return Outcome("\n".join([f"{url} {text}", *sight.ignored]), data)
