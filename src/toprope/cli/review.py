"""`review`, `simplify`, `validate` and `commit`, which work on what the user has already written."""

import os
from pathlib import Path
from typing import NamedTuple

import click

from toprope.base.errors import UsageError
from toprope.cli.driving import start
from toprope.cli.options import Driving, branch_option, driving_options, given_text
from toprope.cli.sources import Source, given_source, last_option, run_named
from toprope.cli.words import TokenCommand
from toprope.engine.driver import Request
from toprope.flows.changes.targets import PULL_REQUEST, unknown_target
from toprope.harness.prompts import paragraphs
from toprope.project.topology import workspace_at
from toprope.vcs.spans import is_revision
from toprope.vcs.workspace import Workspace, require_git


class Words(NamedTuple):
    paths: list[str]
    """From the workspace's root."""
    revisions: list[str]
    sentences: list[str]


def _panel_command(name: str, role: str, summary: str, example: str) -> click.Command:
    @click.command(name, cls=TokenCommand, help=summary, epilog=f"Example: toprope {name} {example}")
    @click.argument("words", metavar='[RANGE|BRANCH|PR] [PATH]... ["INTENT"|RUN]', nargs=-1)
    @click.option(
        "--file", metavar="PATH", help="Read the intent from a plan, a spec or a brief, or with - from stdin."
    )
    @click.option(
        "--mode",
        type=click.Choice(["manual", "auto", "return"], case_sensitive=False),
        default="manual",
        help="Pick what to fix, fix without asking, or only report and exit 1 on a critical finding.",
    )
    @last_option
    @driving_options
    def command(words: tuple[str, ...], file: str | None, last: bool, mode: str, driving: Driving) -> int:
        paths, revisions, sentences = _sort(words, workspace := workspace_at(Path.cwd()))
        if name == "validate" and not (file or last) and (plan := next(filter(_is_plan, words), None)):
            file, paths = plan, [path for path in paths if path != _path(plan, workspace)]
        if len(revisions) > 1:
            raise UsageError(f"Both `{revisions[0]}` and `{revisions[1]}` were given.", "Name one, or a range: A..B")
        source = (
            given_source(sentences, file, last, f'toprope {name} "what it should do"')
            if sentences or file or last
            else Source("")
        )
        intent = paragraphs(source.words, source.earlier)
        arguments = {"revision": next(iter(revisions), None), "paths": paths, "intent": intent, "mode": mode}
        request = Request(name, " ".join(words) or "the work at hand", arguments, writes=False, roles=(role,))
        return start(request, driving)

    return command


review = _panel_command("review", "reviewer", "Find faults in your changes, a branch or a PR.", "main.. mode:return")
simplify = _panel_command("simplify", "simplifier", "Find what could be done with less to read.", "src/ mode:auto")
validate = _panel_command(
    "validate", "validator", "Check that a change does what was asked.", "docs/plans/invitations.md"
)


@click.command(cls=TokenCommand, epilog='Example: toprope commit src/ "The cache was never emptied"')
@click.argument("words", metavar='[PATH]... ["WHY"]', nargs=-1)
@click.option("-m", "--message", help="Use this message, and start no agent.")
@branch_option
@driving_options
def commit(words: tuple[str, ...], message: str | None, branch: str, driving: Driving) -> int:
    """Describe and commit the given paths, or what is staged, or else all your edits."""
    require_git(workspace := workspace_at(Path.cwd()))
    paths, _, sentences = _sort(words, workspace, revisions=False)
    if not (text := given_text([message or ""], None)) and message is not None:
        raise UsageError("The commit message is empty.", "Give one, or leave the option out to have one written.")
    arguments = {"paths": paths, "hint": given_text(sentences, None), "message": text, "branch": branch}
    return start(Request("commit", "your edits", arguments, True, () if text else ("committer",)), driving)


def _sort(words: tuple[str, ...], workspace: Workspace, *, revisions: bool = True) -> Words:
    """A word that names nothing is refused, so that a typo cannot widen what is worked on."""
    found, repositories = Words([], [], []), workspace.versioned.values()
    for word in words:
        if (path := _path(word, workspace)) is not None:
            found.paths.append(path)
        elif len(word.split()) > 1 and not PULL_REQUEST.fullmatch(word):
            found.sentences.append(word)
        elif not revisions:
            raise UsageError(f"There is no file or folder `{word}` here.", "Quote a sentence that says why.")
        elif PULL_REQUEST.fullmatch(word) or any(is_revision(repository, word) for repository in repositories):
            found.revisions.append(word)
        elif run_named(word, alone=True):
            found.sentences.insert(0, word)
        else:
            raise unknown_target(word)
    return found


def _is_plan(word: str) -> bool:
    return (
        word.lower().endswith(".md") and os.path.isfile(word) and bool(given_source([word], None, False, "").plan_file)
    )


def _path(word: str, workspace: Workspace) -> str | None:
    """For a file or folder of the workspace, even one that has been deleted since the last commit."""
    given = Path(os.path.abspath(word))
    if not word or len(word) > 250 or not (given := given.parent.resolve() / given.name).is_relative_to(workspace.root):
        return None
    path = str(given.relative_to(workspace.root))
    prefix, inside = workspace.split(path)
    known = os.path.lexists(given) or workspace.repositories[prefix].resolve(f"HEAD:{inside}")
    return None if not known else "" if path == "." else path
