"""`debug`."""

import re

import click

from toprope.base.errors import UsageError
from toprope.cli.driving import start
from toprope.cli.options import (
    Driving,
    branch_option,
    driving_options,
    file_option,
    given_text,
    sandbox_option,
)
from toprope.cli.sources import Source, given_source, last_option
from toprope.cli.words import TokenCommand
from toprope.engine.driver import Request
from toprope.harness.prompts import paragraphs

_EXAMPLE = 'toprope debug "export drops the last row"'
_ISSUE = re.compile(r"(?i)(?:(https?://[^/\s]+/[^/\s]+/[^/\s]+/issues/\d+)\S*|#(\d+)|(\d+)$)(?:\s+|$)")


@click.command(cls=TokenCommand, epilog="Example: toprope debug https://github.com/acme/app/issues/123")
@click.argument("words", metavar="TEXT|ISSUE|RUN", nargs=-1)
@file_option
@last_option
@branch_option
@driving_options
@sandbox_option
def debug(words: tuple[str, ...], file: str | None, last: bool, branch: str, driving: Driving) -> int:
    """Find the cause of a bug. Then, if you say so, fix it, prove the fix and ship it."""
    typed = given_text(words, None)
    if named := _ISSUE.match(typed):
        words = (typed[named.end() :],)
    elif re.fullmatch(r"https?://\S+", typed):
        raise UsageError(f"{typed} is not the URL of a GitHub issue.", f"Say what goes wrong instead: {_EXAMPLE}")
    if named or file:
        # Taken as it is: a log or a stranger's report is no plan, whatever its headings say.
        source = Source(paragraphs(given_text(words, None), given_text([], file)))
    else:
        source = given_source(words, None, last, _EXAMPLE)
    if not (named or source.words or source.earlier):
        raise UsageError(f"{file} is empty.", f"Say what goes wrong: {_EXAMPLE}")
    issue = named and named[named.lastindex or 0]
    arguments = {"report": source.words, "issue": issue, "earlier": source.earlier, "branch": branch}
    title = typed if named else source.words or source.title
    return start(Request("debug", title, arguments, writes=False, roles=("scout", "debugger")), driving)
