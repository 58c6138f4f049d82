"""`completion`, and what a shell offers beyond click's own commands, options and choices."""

from contextlib import suppress

import click
from click import shell_completion
from click.shell_completion import CompletionItem, ShellComplete

from toprope.base.errors import TopropeError
from toprope.base.text import printable
from toprope.cli.commands import COMPLETION_VARIABLE
from toprope.cli.output import json_option, print_json


class Offers(ShellComplete):
    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        option, equals, value = incomplete.partition("=")
        if equals and option.startswith("--"):
            values = (item for item in self.get_completions([*args, option], value) if item.type == "plain")
            return [CompletionItem(f"{option}={item.value}", help=item.help) for item in values]
        if tokens := self.tokens_for(args, incomplete):
            return [CompletionItem(token) for token in tokens]
        if (known := super().get_completions(args, incomplete)) or not args or incomplete.startswith("-"):
            return known
        from toprope.cli.completion_words import words_after

        with suppress(TopropeError):
            if words := {word: hint for word, hint in words_after(args).items() if word.startswith(incomplete)}:
                return [CompletionItem(word, help=printable(hint)) for word, hint in words.items()]
        return [CompletionItem(incomplete, type="file")]

    def tokens_for(self, args: list[str], incomplete: str) -> list[str]:
        if not (args and ":" in incomplete and isinstance(self.cli, click.Group)):
            return []
        known = getattr(self.cli.get_command(click.Context(self.cli), args[0]), "tokens", {})
        tokens = (f"{name}:{value}" for name, values in known.items() for value in values)
        return [token for token in tokens if token.startswith(incomplete)]


class Bash(Offers, shell_completion.BashComplete):
    def get_completion_args(self) -> tuple[list[str], str]:
        """Bash makes a word of the `=` after an option."""
        args, incomplete = super().get_completion_args()
        return [word for word in args if word != "="], "" if incomplete == "=" else incomplete

    def tokens_for(self, args: list[str], incomplete: str) -> list[str]:
        """Bash makes a word of the colon, and replaces only what follows it."""
        pieces = [*args, incomplete][-2 if incomplete == ":" else -3 :]
        return [token.partition(":")[2] for token in super().tokens_for(args, "".join(pieces))]


class Zsh(Offers, shell_completion.ZshComplete):
    pass


class Fish(Offers, shell_completion.FishComplete):
    # click's script would cut each description at its first comma.
    source_template = shell_completion.FishComplete.source_template.replace('split ","', 'split --max 1 ","')


SHELLS = {shell.name: shell for shell in (Bash, Zsh, Fish)}


def register_shells() -> None:
    for shell in SHELLS.values():
        shell_completion.add_completion_class(shell)


@click.command(epilog='Example: eval "$(toprope completion bash)"')
@click.argument("shell", type=click.Choice(list(SHELLS), case_sensitive=False))
@json_option
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that lets a shell complete commands, runs, sandboxes, tasks and workflows."""
    script = SHELLS[shell](context.find_root().command, {}, "toprope", COMPLETION_VARIABLE).source()
    print_json({"shell": shell, "script": script}) if as_json else click.echo(script)
