"""One repository on GitHub, and what Toprope does there. People's text goes in on stdin, as JSON."""

import os
import re
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import quote

from msgspec import Struct
from msgspec.json import encode

from toprope.base.text import uncoloured
from toprope.vcs.gh import GitHubError, PullRequest, Unavailable, Wire, fields, gh, gh_json
from toprope.vcs.repository import Repository

T = TypeVar("T")

KEPT_LOG_BYTES = 16_000


class Address(NamedTuple):
    host: str
    owner: str
    name: str

    @classmethod
    def parse(cls, url: str) -> "Address | None":
        """Of a remote or a pull request. A path on this machine has none."""
        url = re.sub(r"/pull/\d+$", "", url)
        found = re.fullmatch(r"(?:\w+://)?(?:[^@/]+@)?([^/:]+)(?::\d+/|:/?|/)(.+)/([^/]+?)(?:\.git)?/?", url)
        return cls(*found.groups()) if found and ":" in url and not url.startswith("file:") else None

    @classmethod
    def of(cls, repository: Repository, remote: str) -> "Address | None":
        return cls.parse(repository.git.maybe("remote", "get-url", "--", remote) or "")

    @property
    def path(self) -> str:
        return f"{self.owner}/{self.name}"


class _Located(Wire):
    url: str


class _Reply(Struct, Generic[T]):
    data: T


class GitHub:
    def __init__(self, directory: Path, url: str) -> None:
        """`url` is that of the repository, or of a pull request in it."""
        if not (address := Address.parse(url)):
            raise GitHubError(f"{url} names no repository on GitHub.")
        self.directory, self.address = directory, address
        self._flag = f"--repo={address.host}/{address.path}"

    def remote_in(self, repository: Repository, path: str | None = None) -> str | None:
        """The remote that stands for this repository, or for the one at `path`. Its host may be an ssh alias."""
        wanted = (path or self.address.path).lower()
        addresses = {remote: Address.of(repository, remote) for remote in repository.remotes()}
        return next((remote for remote, found in addresses.items() if found and found.path.lower() == wanted), None)

    def pull_requests(self, owner: str, branch: str) -> list[PullRequest]:
        """Those from this branch of this owner's, in any state, newest first."""
        options = (self._flag, f"--head={branch}", "--state=all", "--limit=100", fields(PullRequest))
        found = gh_json(self.directory, list[PullRequest], "pr", "list", *options)
        return [pr for pr in found if (by := pr.head_repository_owner) and by.login.lower() == owner.lower()]

    def open_pull_request(self, owner: str, branch: str, base: str, title: str, body: str, draft: bool) -> str:
        head = branch if owner.lower() == self.address.owner.lower() else f"{owner}:{branch}"
        options = [self._flag, f"--head={head}", f"--base={base}", f"--title={title}", "--body-file=-"]
        return gh(self.directory, "pr", "create", *options, *["--draft"] * draft, stdin=body).split()[-1]

    def delete_branch(self, branch: str) -> None:
        self.rest("DELETE", f"git/refs/heads/{quote(branch)}")

    def failed_log(self, job: int) -> str:
        try:
            log = gh(self.directory, "run", "view", self._flag, f"--job={job}", "--log-failed", keep=KEPT_LOG_BYTES)
        except Unavailable:
            raise
        except GitHubError as error:
            return f"There is no log: {error.message}"
        return re.sub(r"(?m)^[^\t\n]*\t[^\t\n]*\t(\ufeff?\d{4}-\S+Z )?|\^\[\[[\d;]*m", "", uncoloured(log))

    def rerun_once(self, job: int) -> bool:
        """Has the failed jobs of this job's workflow run again. False if this job was the second try."""
        failed = self.rest("GET", f"actions/jobs/{job}")
        if failed["run_attempt"] > 1:
            return False
        run = f"actions/runs/{failed['run_id']}"
        if self.rest("GET", run)["run_attempt"] == 1:
            self.rest("POST", f"{run}/rerun-failed-jobs")
        return True

    def rest(self, method: str, path: str, **body: object) -> dict[str, Any]:
        arguments = [*self._api(f"repos/{self.address.path}/{path}"), f"--method={method}", *["--input=-"] * bool(body)]
        if method == "GET":
            return gh_json(self.directory, dict[str, Any], *arguments)
        gh(self.directory, *arguments, "--silent", stdin=encode(body).decode())
        return {}

    def query(self, text: str, result: type[T], **variables: object) -> T:
        request = encode({"query": text, "variables": variables}).decode()
        reply = _Reply[result]  # type: ignore[valid-type]
        return gh_json(self.directory, reply, *self._api("graphql"), "--input=-", stdin=request).data

    def mutate(self, name: str, **given: object) -> None:
        title = name[0].upper() + name[1:]
        text = f"mutation {title}($input: {title}Input!) {{ {name}(input: $input) {{ clientMutationId }} }}"
        self.query(text, dict, input=given)

    def _api(self, endpoint: str) -> list[str]:
        return ["api", f"--hostname={self.address.host}", endpoint]


def pull_request_target(repository: Repository, remote: str) -> str | None:
    """The URL of the repository that pull requests go to, which for a fork is its upstream. None on another forge."""
    if not (address := Address.of(repository, remote)):
        return None
    named = [] if remote == "origin" else ["--", repository.git("remote", "get-url", "--", remote)]
    surely_github = re.search(r"github|\.ghe\.com$", address.host)
    try:
        url = gh_json(repository.root, _Located, "repo", "view", fields(_Located), *named).url
    except GitHubError as error:
        is_unknown_host = re.search("none of the git remotes|not on PATH|not logged in", error.message)
        if surely_github or address.host == os.environ.get("GH_HOST") or not (is_unknown_host or named):
            raise
        return None
    # gh settles for any remote on GitHub, even a mirror's. A host without a dot is an ssh alias.
    return url if surely_github or "." not in address.host or f"//{address.host}" in url else None
