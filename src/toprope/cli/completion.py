"""`completion`, and what a shell offers beyond click's own commands, options and choices."""

from pathlib import Path

import click
from click import shell_completion
from click.shell_completion import CompletionItem, ShellComplete

from toprope.base.text import printable
from toprope.cli.commands import COMPLETION_VARIABLE, GROUPS
from toprope.cli.output import json_option, print_json


class Offers(ShellComplete):
    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        if (known := super().get_completions(args, incomplete)) or not args or incomplete.startswith("-"):
            return known
        if words := {word: hint for word, hint in _words_after(args).items() if word.startswith(incomplete)}:
            return [CompletionItem(word, help=printable(hint)) for word, hint in words.items()]
        return [CompletionItem(incomplete, type="file")]


class Bash(Offers, shell_completion.BashComplete):
    pass


class Zsh(Offers, shell_completion.ZshComplete):
    pass


class Fish(Offers, shell_completion.FishComplete):
    pass


SHELLS = {shell.name: shell for shell in (Bash, Zsh, Fish)}


def register_shells() -> None:
    for shell in SHELLS.values():
        shell_completion.add_completion_class(shell)


def _words_after(args: list[str]) -> dict[str, str]:
    if args[-1] == "--harness":
        from toprope.harness.registry import BUILT_IN

        return dict.fromkeys(BUILT_IN, "")
    if len(args) == 1 and args[0] in GROUPS["Runs"].keys() - {"verify", "board", "submit"}:
        from toprope.engine.runs import UNFINISHED, current_runs, runs_here

        runs = [*runs_here(Path.cwd()), *(run for run in current_runs() if run.state in UNFINISHED)]
        return {run.id: f"{run.state}: {run.title}" for run in runs}
    return {}


@click.command(epilog='Example: eval "$(toprope completion bash)"')
@click.argument("shell", type=click.Choice(list(SHELLS), case_sensitive=False))
@json_option
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that lets a shell complete commands and runs."""
    script = SHELLS[shell](context.find_root().command, {}, "toprope", COMPLETION_VARIABLE).source()
    print_json({"shell": shell, "script": script}) if as_json else click.echo(script)
