"""The one way that gh is called. Hosts, logins and the choice of repository are gh's own settings."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import DecodeError, Struct
from msgspec.json import decode

from toprope.base import process
from toprope.base.errors import TopropeError
from toprope.base.text import last_lines
from toprope.vcs.git import user_environment

T = TypeVar("T")

SECONDS = 120
NEEDS_LOGIN = 4

_PLAIN_OUTPUT = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0"}
_RATE_LIMITED = r"(?i)rate limit|HTTP 429"
_UNREACHABLE = r"(?i)HTTP 5\d\d|error connecting|dial |connection re|time(d )?out|\bEOF\b|no such host|went wrong"


class GitHubError(TopropeError):
    pass


class Unavailable(GitHubError):
    """It may well work later."""


class RateLimited(Unavailable):
    pass


class Wire(Struct, rename="camel"):
    """Something as GitHub spells it."""


class Account(Wire):
    login: str = ""


class Comment(Wire):
    body: str
    author: Account | None = None


class Issue(Wire):
    number: int
    url: str
    state: str
    title: str
    body: str
    comments: list[Comment]

    def __str__(self) -> str:
        comments = (f"{c.author.login if c.author else 'Someone'} comments:\n{c.body}" for c in self.comments)
        return "\n\n".join([f"#{self.number}: {self.title}\n{self.url}", self.body, *comments])


class PullRequest(Wire):
    number: int
    url: str
    state: str
    """OPEN, CLOSED or MERGED."""
    title: str
    body: str
    base_ref_name: str
    head_ref_name: str
    head_ref_oid: str
    head_repository_owner: Account | None = None


def gh(directory: Path, *arguments: str, stdin: str = "", keep: int = 64 << 20) -> str:
    if not shutil.which("gh"):
        raise GitHubError("GitHub's CLI, gh, is not on PATH.", "Install it, and log in with `gh auth login`.")
    env = user_environment() | _PLAIN_OUTPUT
    done = process.run(["gh", *arguments], directory, env=env, stdin=stdin, timeout=SECONDS, keep=keep)
    if not done.ok:
        raise _failure(done)
    return done.stdout


def gh_json(directory: Path, result: type[T], *arguments: str, stdin: str = "") -> T:
    try:
        return decode(gh(directory, *arguments, stdin=stdin), type=result)
    except DecodeError as error:
        raise GitHubError(f"gh {arguments[0]} gave an answer that cannot be read: {error}.") from None


def fields(record: type[Struct]) -> str:
    return f"--json={','.join(record.__struct_encode_fields__)}"


def read_issue(directory: Path, reference: str) -> Issue:
    """By its number or URL."""
    return gh_json(directory, Issue, "issue", "view", fields(Issue), "--", reference)


def read_pull_request(directory: Path, reference: str | None = None) -> PullRequest:
    """By its number, URL or branch. By default, that of the current branch."""
    named: Sequence[str] = ["--", reference] if reference else []
    return gh_json(directory, PullRequest, "pr", "view", fields(PullRequest), *named)


def _failure(done: process.Finished) -> GitHubError:
    said = " ".join(last_lines(done.stderr, 4)).removeprefix("gh: ").removeprefix("GraphQL: ") or "no answer"
    if done.exit_code == NEEDS_LOGIN or "HTTP 401" in said:
        return GitHubError("gh is not logged in to GitHub.", "Log in with `gh auth login`.")
    if re.search(_RATE_LIMITED, said):
        return RateLimited(f"GitHub's rate limit is reached: {said}", "Try again later.")
    if done.timed_out or re.search(_UNREACHABLE, said):
        return Unavailable(f"GitHub cannot be reached: {said}", "Try again once it is back.")
    return GitHubError(f"gh says: {said}", "`toprope ship` opens one." if "no pull requests found" in said else "")
