"""All that one `ship` is about to send out, and the gate that shows it."""

from dataclasses import dataclass, field

from toprope.base.text import plural, shortened
from toprope.engine.context import Context
from toprope.engine.gates import ONLY_TO_INCLUDE, Answer, Awaiting, Choices, Gate, Section
from toprope.engine.journal import Step
from toprope.flows.changes.branching import Positions
from toprope.flows.planning.pages import Page, page_sections
from toprope.flows.shipping.describing import Description, ends
from toprope.flows.shipping.hooks import Hook
from toprope.flows.shipping.orders import babysitter_of, will_merge
from toprope.flows.shipping.outgoing import Outgoing, has_moved
from toprope.flows.shipping.verdicts import Judged
from toprope.vcs.mirror import Mirroring

SHOWN_DIFF_LINES = 300
SHOWN_COMMITS = 40

_EVIDENCE = "(A table of the checks and reviews behind each commit follows.)"


@dataclass
class Shipment:
    draft: bool
    babysit: bool
    merge: bool
    delete_branch: bool
    asked_for: Positions = field(default_factory=dict)
    parts: list[Outgoing] = field(default_factory=list)
    descriptions: dict[str, Description] = field(default_factory=dict)
    """For the pull requests that are yet to be opened, by repository."""
    learning: list[Page] | None = None
    """None until it has been looked for."""
    hooks: list[Hook] = field(default_factory=list)
    mirroring: Mirroring | None = None
    prepared: bool = False
    """The before_create hooks have run."""
    cleared: set[str] = field(default_factory=set)
    """The destinations that the user agreed to, with their commits and those that this run added."""

    @property
    def contents(self) -> set[str]:
        destinations = {f"{part.prefix} {part.branch} {part.remote} {part.base}" for part in self.parts}
        mirrored = {self.mirroring.tree} if self.mirroring and self.mirroring.changes else set()
        return destinations | mirrored | {judged.commit for part in self.parts for judged in part.commits}

    @property
    def has_pull_request(self) -> bool:
        return any(part.route == "pull request" for part in self.parts)


def ask_to_ship(context: Context, shipment: Shipment) -> Answer | None:
    """None if a branch has moved since it was shown, which voids any answer."""

    def ask(step: Step) -> Answer | None:
        if has_moved(context, shipment.parts):
            return None
        if step.answer:
            return step.answer
        raise Awaiting(_gate(context, shipment))

    return context.awaited("ship", ask, Answer | None, (sorted(shipment.contents), shipment.descriptions))


def _gate(context: Context, shipment: Shipment) -> Gate:
    parts, left_out, (old, new) = shipment.parts, context.workspace.uncommitted(), ends(context, shipment.parts)
    news = {part.prefix: _news(context, part) for part in parts}
    sections = [section for part in parts for section in _part_sections(context, shipment, part, news[part.prefix])]
    sections += [*page_sections(shipment.learning or []), *_mirror_sections(shipment.mirroring)]
    sections += [
        Section("Hooks", [str(hook) for hook in shipment.hooks]),
        Section("Afterwards", [*dict.fromkeys(_afterwards(shipment, p) for p in parts if p.route == "pull request")]),
        Section("Uncommitted, and not going out", shortened(left_out), "warning"),
    ]
    choices: Choices = {"approve": "ship it"}
    if shipment.descriptions or left_out:
        choices["revise"] = "change the title or body" if shipment.descriptions else ONLY_TO_INCLUDE
    if shipment.learning:
        choices["waive"] = "ship it without the learning"
    count = sum(map(len, news.values()))
    title = f"Ship {plural(count, 'commit')}?" if count else "There are no new commits. Go on with what is below?"
    if not shipment.contents:
        title, choices["approve"] = "Nothing is committed to ship. Include an uncommitted file?", "no, end the run"
    if base := next((part.on_base for part in parts if part.on_base), None):
        title = f"{base} is a base branch, and has commits that were never pushed. Ship them?"
        if any(part.branch == base for part in parts):
            choices["resume"] = "look again, once you have moved them to a branch with `git switch -c NAME`"
    details = {"outgoing": parts, "descriptions": shipment.descriptions, "merge": shipment.merge, "trees": [old, new]}
    files = context.workspace.paths(old, new)
    return Gate("ship", title, choices, False, sections, files, includable=left_out, details=details)


def _part_sections(context: Context, shipment: Shipment, part: Outgoing, news: list[Judged]) -> list[Section]:
    place = f" in {part.prefix}" * bool(part.prefix)
    sections = [
        Section(f"Commits{place}", shortened([str(judged) for judged in news])),
        Section(f"Not approved by you{place}", _unapproved_diff(context, part, news), "warning"),
        Section("Destination", [part.destination], "warning" if part.on_base else "plain"),
    ]
    if part.opens_pull_request and (draft := shipment.descriptions.get(part.prefix)):
        heading = "Pull request, as a draft" if shipment.draft else "Pull request"
        sections.append(Section(heading, [draft.title, "", *draft.body.splitlines(), "", _EVIDENCE]))
    return sections


def _news(context: Context, part: Outgoing) -> list[Judged]:
    """The commits that an open pull request does not have yet."""
    if not (part.pull and part.published):
        return part.commits
    unpushed = context.workspace.repositories[part.prefix].git("rev-list", f"{part.published}..{part.head}")
    return [judged for judged in part.commits if judged.commit in unpushed]


def _unapproved_diff(context: Context, part: Outgoing, news: list[Judged]) -> list[str]:
    commits = [judged.commit for judged in news if not judged.approved]
    if not commits:
        return []
    git = context.workspace.repositories[part.prefix].git
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--format=%n%h %s")
    lines = git.raw("show", *options, *commits[:SHOWN_COMMITS]).decode(errors="replace").strip().splitlines()
    rest = ["… `toprope diff` shows it all."] * (len(lines) > SHOWN_DIFF_LINES or len(commits) > SHOWN_COMMITS)
    return [*(line[:400] for line in lines[:SHOWN_DIFF_LINES]), *rest]


def _mirror_sections(mirroring: Mirroring | None) -> list[Section]:
    if not mirroring:
        return []
    return [
        Section(f"Mirrored to {mirroring.branch} of {mirroring.url}", shortened(mirroring.changes)),
        Section("Not mirrored, as they look like secrets", shortened(mirroring.withheld), "warning"),
    ]


def _afterwards(shipment: Shipment, part: Outgoing) -> str:
    if part.pull and (run := babysitter_of(part.pull.url)):
        merging = "merges it once green" if will_merge(run) else "does not merge it"
        return f"Run {run.id} babysits it already, and {merging}."
    if not shipment.babysit:
        return "It is neither watched nor merged."
    merging = f"merged once green{', and its branch deleted' * shipment.delete_branch}"
    return f"It is watched in the background, and {merging if shipment.merge else 'not merged'}."
