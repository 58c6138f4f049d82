"""A group of commands, each of which is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from toprope.base.text import closest


class LazyGroup(click.Group):
    """`groups` maps each heading of the help to its commands, and each command to its module in `package`."""

    def __init__(self, *, package: str, groups: Mapping[str, Mapping[str, str]], **settings: Any) -> None:
        super().__init__(**settings)
        self.groups = groups
        self.modules = {name: f"{package}.{module}" for group in groups.values() for name, module in group.items()}

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [*args[1:], "--help"] if args[:1] == ["help"] else args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        defined = vars(import_module(self.modules[cmd_name]))
        commands = (value for value in defined.values() if isinstance(value, click.Command))
        named = defined.get(cmd_name)
        return named if isinstance(named, click.Command) else next((c for c in commands if c.name == cmd_name), None)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in self.modules:
            nearest = closest(args[0], self.modules)
            ctx.fail(f"There is no command `{args[0]}`." + (f" Did you mean `{nearest}`?" if nearest else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in self.groups.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            if rows := [(name, c.get_short_help_str(200)) for name, c in commands if c and not c.hidden]:
                with formatter.section(title):
                    formatter.write_dl(rows)
