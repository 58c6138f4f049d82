"""The one question that comes before anything of a repository's is run."""

from toprope.engine.context import Context
from toprope.engine.gates import Awaiting, Choices, Gate, Section
from toprope.engine.journal import Step
from toprope.project.consent import Consents


def require_trust(context: Context, commands: list[str]) -> None:
    """Each command is a line such as `check: pytest`. Only those that are new to this repository are asked about."""
    consents = Consents(context.workspace.identity, "command")

    def ask(step: Step) -> None:
        if not (untrusted := consents.missing(commands)):
            return
        if not (step.answer or context.launch.overrides.trust):
            title = "Trust this repository? Toprope would run or allow the following, as you."
            choices: Choices = {"approve": "trust these, here and in every worktree, until their text changes"}
            raise Awaiting(
                Gate("trust", title, choices, sections=[Section("", untrusted)], details={"commands": untrusted})
            )
        consents.give(untrusted)

    if commands:
        context.awaited("trust", ask, None, commands)


def require_trust_to_read(context: Context) -> None:
    """For a flow that only starts agents, and so need not ask about checks."""
    require_trust(context, [line for line in context.launch.project.commands if not line.startswith("check: ")])


def agent_commands(context: Context) -> list[str]:
    """Of all that the repository asks for, what an agent job alone makes use of."""
    return [command for command in context.launch.project.commands if command.startswith(("agent: ", "access: "))]
