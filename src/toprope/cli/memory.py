"""`compound` and `handbook`."""

import click

from toprope.base.errors import UsageError
from toprope.cli.driving import start
from toprope.cli.options import Driving, TokenCommand, driving_options, file_option, given_text
from toprope.engine.driver import Request


@click.command(cls=TokenCommand, epilog='Example: toprope compound "Why the export lost its last row" mode:auto')
@click.argument("words", metavar="[WHAT WAS SOLVED]", nargs=-1)
@file_option
@click.option(
    "--mode",
    type=click.Choice(["manual", "auto"], case_sensitive=False),
    default="manual",
    help="Show the draft first, or write it at once.",
)
@driving_options
def compound(words: tuple[str, ...], file: str | None, mode: str, driving: Driving) -> int:
    """Record what the recent work taught, where later runs will find it."""
    text = given_text(words, file)
    arguments = {"text": text, "mode": mode}
    return start(Request("compound", text or "the recent work", arguments, False, ("chronicler",)), driving)


@click.command(cls=TokenCommand, epilog='Example: toprope handbook "How invitations work"')
@click.argument("words", metavar="TOPIC", nargs=-1)
@file_option
@driving_options
def handbook(words: tuple[str, ...], file: str | None, driving: Driving) -> int:
    """Write a plain-language page, with diagrams, on how something works."""
    if not (topic := given_text(words, file)):
        raise UsageError("There is no topic.", 'Name one: toprope handbook "How invitations work"')
    return start(Request("handbook", topic, {"topic": topic}, False, ("explainer",)), driving)
