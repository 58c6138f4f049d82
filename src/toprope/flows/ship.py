"""The close-out: show what is about to go out, then commit, push, open the pull request and have it watched."""

from toprope.engine.context import Context
from toprope.engine.gates import Answer, Outcome
from toprope.flows.changes.branching import positions
from toprope.flows.shipping.describing import describe, ends
from toprope.flows.shipping.hooks import Point, find_hooks, run_hooks
from toprope.flows.shipping.last_commits import commit_files, commit_learning, left_behind, propose_learning
from toprope.flows.shipping.orders import Mode, Switch, is_on, may_merge
from toprope.flows.shipping.outgoing import Outgoing, has_moved, survey
from toprope.flows.shipping.publishing import Shipped, open_or_update, send, start_babysitting
from toprope.flows.shipping.shipment import Shipment, ask_to_ship
from toprope.flows.trust import require_trust, require_trust_to_read
from toprope.vcs.mirror import Mirroring, mirror, plan_mirroring
from toprope.vcs.workspace import require_git


def ship(
    context: Context,
    mode: Mode = "manual",
    plan: str | None = None,
    local: bool = False,
    draft: bool = False,
    babysit: bool | None = None,
    merge: Switch = None,
    delete_branch: Switch = None,
) -> Outcome:
    """The last three follow the config unless given. `plan` is the path of the plan, which hooks are told."""
    require_git(context.workspace)
    if context.config.hooks.pr:  # The checks run after a hook, and one question covers both.
        require_trust(context, context.launch.project.commands)
    require_trust_to_read(context)
    shipment = _shipment(context, draft, babysit, merge, delete_branch)
    shipment.asked_for = positions(context)
    while True:
        _look(context, shipment, local)
        if not (shipment.contents or (mode == "manual" and left_behind(context))):
            return _nothing_to_ship(context)
        if not _clear(context, shipment, mode):
            continue
        if not shipment.contents:
            return _nothing_to_ship(context)
        if not _add_commits(context, shipment, plan) and all(send(context, part) for part in shipment.parts):
            return _close_out(context, shipment, plan)


def _shipment(context: Context, draft: bool, babysit: bool | None, merge: Switch, delete_branch: Switch) -> Shipment:
    settings = context.config.pr
    merging = may_merge(context.launch, merge)
    watched = (settings.babysit or merge == "on") if babysit is None else babysit
    return Shipment(draft, watched, merging and watched, is_on(delete_branch, settings.delete_branch))


def _look(context: Context, shipment: Shipment, local: bool) -> None:
    shipment.parts = survey(context, local, shipment.asked_for)
    shipment.asked_for |= {part.prefix: (part.head, part.branch) for part in shipment.parts}
    context.tracker.branches = {part.prefix: part.branch for part in shipment.parts}
    opening = [part for part in shipment.parts if part.opens_pull_request]
    points: list[Point] = ["before_create"] if opening else []
    if shipment.has_pull_request:
        points += ["after_create"] if opening else []
        points += ["before_merge", "after_merge"] if shipment.merge else []
    shipment.hooks = find_hooks(context, shipment.parts[0].branch, *points) if points else []
    shipment.mirroring = None if local else _plan_mirroring(context)
    for part in opening:
        if part.route == "pull request" and part.prefix not in shipment.descriptions:
            shipment.descriptions[part.prefix] = describe(context.child("describe"), part)
    if shipment.learning is None and shipment.parts:
        shipment.learning = propose_learning(context.child("learning"), shipment.parts)


def _clear(context: Context, shipment: Shipment, mode: Mode) -> bool:
    """True once all that would go out has the user's word. False if it has to be looked at again."""
    if shipment.contents and shipment.contents <= shipment.cleared:
        return True
    while mode == "manual" or any(part.on_base for part in shipment.parts):
        if not (answer := ask_to_ship(context, shipment)) or answer.action == "resume":
            return False
        if answer.action != "revise":
            shipment.learning = [] if answer.action == "waive" else shipment.learning
            break
        if _revise(context, shipment, answer):
            return False
    shipment.cleared |= shipment.contents
    return not context.step("moved", lambda: has_moved(context, shipment.parts), bool)


def _add_commits(context: Context, shipment: Shipment, plan: str | None) -> bool:
    """The learning, then the hooks' work. True if there is any, after which the branch has to be looked at again."""
    added = commit_learning(context.child("learning"), shipment)
    if not (added or shipment.prepared) and any(hook.point == "before_create" for hook in shipment.hooks):
        added = run_hooks(context, shipment.hooks, "before_create", _facts(context, shipment, plan))
        shipment.prepared = True
    shipment.cleared |= {record.commit for record in added}
    return bool(added)


def _revise(context: Context, shipment: Shipment, answer: Answer) -> bool:
    """True if it made a commit."""
    for part in shipment.parts:
        if answer.text and (earlier := shipment.descriptions.get(part.prefix)):
            shipment.descriptions[part.prefix] = describe(context.child("describe"), part, earlier, answer.text)
    if answer.include:
        commit_files(context.child("include"), answer.include)
    return bool(answer.include)


def _plan_mirroring(context: Context) -> Mirroring | None:
    settings, store = context.config.git, context.workspace.stores.get("")
    if not ((remote := settings.remote) and store and store.repository.private):
        return None
    return context.step("snapshot", lambda: plan_mirroring(store, remote, settings.mirror_branch), Mirroring)


def _close_out(context: Context, shipment: Shipment, plan: str | None) -> Outcome:
    shipped = [Shipped(part.prefix, part.branch, part.head, part.base) for part in shipment.parts]
    for part, result in zip(shipment.parts, shipped, strict=True):
        if part.route == "pull request":
            result.url = open_or_update(context, part, shipment.descriptions.get(part.prefix), shipment.draft)
        if result.url and not part.pull:
            facts = f"{_facts(context, shipment, plan)}\npull request: {result.url}"
            run_hooks(context, shipment.hooks, "after_create", facts)
    lines = [_result_line(part, result) for part, result in zip(shipment.parts, shipped, strict=True)]
    if (mirroring := shipment.mirroring) and mirroring.changes:
        context.step("mirror", lambda: mirror(context.workspace.stores[""], mirroring), None, mirroring.tree)
        lines.append(f"Mirrored the root's files to {mirroring.url}.")
    if mirroring and mirroring.withheld:
        lines.append(f"Not mirrored, as they look like secrets: {', '.join(mirroring.withheld)}")
    for result in shipped:
        if result.url and shipment.babysit:
            result.babysit = _have_watched(context, shipment, result, plan)
            lines.append(f"Run {result.babysit} babysits {result.url}. Follow it with `toprope wait {result.babysit}`.")
    return Outcome("\n".join(lines), {"shipped": shipped})


def _have_watched(context: Context, shipment: Shipment, shipped: Shipped, plan: str | None) -> str:
    switches = {"merge": shipment.merge, "delete-branch": shipment.delete_branch}
    options = [f"--{name}={'on' if on else 'off'}" for name, on in switches.items()] + [f"--plan={plan}"] * bool(plan)
    folder = context.workspace.root / shipped.repository if shipped.repository else context.project_root
    return start_babysitting(context, folder, shipped.url or "", *options)


def _result_line(part: Outgoing, shipped: Shipped) -> str:
    pushed = f"Pushed {part.prefix}{part.branch} to {part.remote}/{part.remote_branch}."
    return {
        "pull request": f"{'Updated' if part.pull else 'Opened'} {shipped.url}",
        "other forge": f"{pushed} Open a request to merge it into {part.base}{f' at {part.url}' if part.url else '.'}",
        "push": pushed,
        "local": f"{part.prefix}{part.base} is now at {part.branch}, {part.head[:10]}.",
    }[part.route]


def _facts(context: Context, shipment: Shipment, plan: str | None) -> str:
    def tell() -> str:
        files = context.workspace.files(*ends(context, shipment.parts))
        heads = [f"branch: {p.prefix}{p.branch}\nbase: {p.base}\ncommit: {p.head}" for p in shipment.parts]
        return "\n".join([f"plan: {plan or 'none'}", *heads, "changed files:", *map(str, files[:500])])

    return context.step("facts", tell, str) if shipment.hooks else ""


def _nothing_to_ship(context: Context) -> Outcome:
    hint = " Commit your changes first, with `toprope commit`." * bool(left_behind(context))
    return Outcome(f"There is nothing to ship: the base has every commit.{hint}", {"shipped": []})
