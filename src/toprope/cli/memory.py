"""`compound` and `handbook`."""

import click

from toprope.cli.driving import start
from toprope.cli.options import Driving, driving_options, file_option
from toprope.cli.sources import Source, given_source, last_option
from toprope.cli.words import TokenCommand
from toprope.engine.driver import Request
from toprope.harness.prompts import paragraphs


@click.command(cls=TokenCommand, epilog='Example: toprope compound "Why the export lost its last row" mode:auto')
@click.argument("words", metavar="[TEXT|RUN]", nargs=-1)
@file_option
@last_option
@click.option(
    "--mode",
    type=click.Choice(["manual", "auto"], case_sensitive=False),
    default="manual",
    help="Show the draft first, or write it at once.",
)
@driving_options
def compound(words: tuple[str, ...], file: str | None, last: bool, mode: str, driving: Driving) -> int:
    """Record what the recent work taught, where later runs will find it."""
    given = words or file or last
    source = given_source(words, file, last, "toprope compound") if given else Source("", title="the recent work")
    arguments = {"text": paragraphs(source.words, source.earlier), "mode": mode}
    return start(Request("compound", source.title, arguments, False, ("chronicler",)), driving)


@click.command(cls=TokenCommand, epilog='Example: toprope handbook "How invitations work"')
@click.argument("words", metavar="TOPIC|RUN", nargs=-1)
@file_option
@last_option
@driving_options
def handbook(words: tuple[str, ...], file: str | None, last: bool, driving: Driving) -> int:
    """Write a plain-language page, with diagrams, on how something works."""
    source = given_source(words, file, last, 'toprope handbook "How invitations work"')
    arguments = {"topic": source.words or source.title, "earlier": source.earlier}
    return start(Request("handbook", source.title, arguments, False, ("explainer",)), driving)
