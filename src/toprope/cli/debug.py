"""`debug`."""

import re
from pathlib import Path

import click

from toprope.base.errors import UsageError
from toprope.base.text import clip
from toprope.cli.driving import start
from toprope.cli.options import (
    Driving,
    branch_option,
    driving_options,
    file_option,
    given_text,
    sandbox_option,
)
from toprope.cli.output import echo
from toprope.cli.sources import Source, given_source, last_option
from toprope.cli.words import TokenCommand
from toprope.engine.driver import Request
from toprope.harness.prompts import paragraphs
from toprope.vcs.gh import read_issue

MAX_ISSUE_CHARACTERS = 30_000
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
    report = paragraphs(source.words, _issue_thread(named[named.lastindex or 0]) if named else "")
    arguments = {"report": report, "earlier": source.earlier, "branch": branch}
    title = typed if named else source.words or source.title
    return start(Request("debug", title, arguments, writes=False, roles=("scout", "debugger")), driving)


def _issue_thread(reference: str) -> str:
    issue = read_issue(Path.cwd(), reference)
    if issue.state != "OPEN":
        echo(f"Issue #{issue.number} is {issue.state.lower()}.", err=True)
    return clip(str(issue), MAX_ISSUE_CHARACTERS)
