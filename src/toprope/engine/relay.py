"""Flags that skip a question, or widen access or a budget, wait for the user's word if a chat's agent gave them.

An agent's permission rules can match a subcommand, but not a flag.
"""

from msgspec.structs import replace

from toprope.base.chat import in_chat, require_room
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.engine.launch import Launch, Overrides
from toprope.vcs.workspace import Workspace

_ARGUMENTS = {
    "mode": ("auto", "mode:auto: act without asking you first"),
    "merge": ("on", "merge:on: merge the pull request once it is green"),
    "delete_branch": ("on", "delete-branch:on: delete the branch after the merge"),
}


def hold_arguments(launch: Launch) -> None:
    """Until the user agrees, the workflow's defaults apply."""
    for name, (value, _) in _ARGUMENTS.items():
        if in_chat() and launch.arguments.get(name) == value:
            launch.held_arguments[name] = launch.arguments.pop(name)


def hold_overrides(launch: Launch, overrides: Overrides) -> Overrides:
    """Gives those that may apply at once."""
    if not in_chat():
        return overrides
    raised = overrides.max_usd if launch.max_usd and (overrides.max_usd or 0) > launch.max_usd else None
    held = Overrides(max_usd=raised, trust=overrides.trust, network=overrides.network, write=overrides.write)
    launch.held_overrides = launch.held_overrides.updated(held)
    return replace(overrides, max_usd=None if raised else overrides.max_usd, trust=False, network=False, write=())


def confirm_held(context: Context) -> None:
    launch = context.launch
    if not (asked := _describe(launch)):
        return
    choices: Choices = {"approve": "allow these for this run", "resume": "go on without them"}
    gate = Gate("flags", "The chat's agent asks for the following. Allow it?", choices, sections=[Section("", asked)])
    if context.child(f"flags-{launch.flag_gates}").gate(gate, asked).action == "approve":
        launch.arguments |= launch.held_arguments
        launch.overrides = launch.overrides.updated(launch.held_overrides)
    launch.held_arguments, launch.held_overrides, launch.flag_gates = {}, Overrides(), launch.flag_gates + 1
    launch.save(context.run.id)


def require_room_for(launch: Launch, workspace: Workspace) -> None:
    config = launch.project.config
    chosen = [config.harness, *(role.harness for role in config.roles.values() if role.harness)]
    require_room(
        starts_agents=any((launch.overrides.harness or harness) != "host" for harness in chosen),
        git_folders=[str(found.common_dir) for found in workspace.repositories.values() if launch.writes],
    )


def _describe(launch: Launch) -> list[str]:
    flags = launch.held_overrides
    trusted = "; ".join(launch.project.commands) or "whatever it asks to"
    return [
        *(_ARGUMENTS[name][1] for name in launch.held_arguments),
        *[f"--trust: let this repository run, as you: {trusted}"] * flags.trust,
        *["--trust: also skip the questions of `setup`, and run an agent unconfined if need be"] * flags.trust,
        *([f"--max-usd: raise the run's limit to ${flags.max_usd:g}"] if flags.max_usd else []),
        *["--network: let the builder reach the network"] * flags.network,
        *(f"--write: let the builder write to {path}" for path in flags.write),
    ]
