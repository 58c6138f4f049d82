"""`verify`."""

import os
from pathlib import Path

import click
from msgspec.structs import asdict

from toprope.base.errors import UsageError
from toprope.base.text import plural
from toprope.cli.output import echo, json_option, print_json, styled, wrapped
from toprope.flows.changes.branching import base_of
from toprope.flows.shipping.verdicts import judge
from toprope.project.loading import load_project
from toprope.project.topology import settings_for, workspace_at
from toprope.vcs.repository import Repository
from toprope.vcs.workspace import require_git

_HINT = "Give a range, such as `toprope verify origin/main..HEAD`. In CI, fetch the whole history first."


@click.command(epilog="Example: toprope verify origin/main..HEAD --strict")
@click.argument("span", metavar="[RANGE]", default="HEAD")
@click.option("--strict", is_flag=True, help="Pass only commits whose whole tree is the one that was reviewed.")
@json_option
def verify(span: str, strict: bool, as_json: bool) -> int:
    """Tell whether each commit of a branch is still what was reviewed."""
    workspace = workspace_at(Path.cwd())
    require_git(workspace)
    commits = [
        (prefix, judged)
        for prefix, repository in workspace.versioned.items()
        for judged in judge(repository, *_revisions(repository, span))
    ]
    failed = sum(not judged.passes(strict) for _, judged in commits)
    if as_json:
        listed = [asdict(judged) | {"repository": at, "passes": judged.passes(strict)} for at, judged in commits]
        print_json({"ok": not failed, "commits": listed})
    else:
        for prefix, judged in commits:
            mark = styled("pass", fg="green") if judged.passes(strict) else styled("FAIL", fg="red", bold=True)
            click.echo(wrapped(f"{mark}  {styled(f'{prefix}{judged}')}", hang=6))
        count = plural(len(commits), "commit")
        echo(f"{len(commits) - failed} of {count} passed." if commits else "There are no commits in that range.")
    return int(failed > 0)


def _revisions(repository: Repository, span: str) -> tuple[str, str]:
    """A single revision stands for all that it has and its base has not."""
    start, dots, end = span.replace("...", "..").rpartition("..")
    start = (start or "HEAD") if dots else _base(repository, end)
    return f"^{_commit(repository, start)}", _commit(repository, end or "HEAD")


def _base(repository: Repository, revision: str) -> str:
    project = load_project(repository.root, repository.root)
    settings = settings_for(repository, project.config, Path(project.root))
    branch = repository.position()[1] or "" if revision == "HEAD" else revision
    if not (base := os.environ.get("GITHUB_BASE_REF") or base_of(repository, branch, settings)):
        raise UsageError(f"The base of {revision} is not known.", _HINT)
    return next((ref for ref in (f"upstream/{base}", f"{settings.repo}/{base}") if repository.resolve(ref)), base)


def _commit(repository: Repository, revision: str) -> str:
    if commit := repository.resolve(f"{revision}^{{commit}}"):
        return commit
    raise UsageError(f"`{revision}` is no commit of {repository.root}.", _HINT)
