"""How a pull request stands: its head, its checks and its review threads, in one request for each page."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, convert, field

from toprope.vcs.gh import GitHubError, Wire
from toprope.vcs.github import GitHub

QUERY = """query PullRequestStatus($owner: String!, $name: String!, $number: Int!, $threads: String, $checks: String) {
  repository(owner: $owner, name: $name) {
    mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed viewerDefaultMergeMethod
    pullRequest(number: $number) {
      id state title isDraft updatedAt baseRefName headRefName headRefOid isCrossRepository
      mergeable mergeStateStatus reviewDecision isInMergeQueue isMergeQueueEnabled
      headRef { target { oid } }
      headRepository { nameWithOwner }
      reviewThreads(first: 100, after: $threads) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id isResolved path line
          comments(last: 50) { nodes {
            id url body viewerDidAuthor author { __typename login } pullRequestReview { authorCanPushToRepository }
          } }
        }
      }
      commits(last: 1) { nodes { commit { oid statusCheckRollup { contexts(first: 100, after: $checks) {
        pageInfo { hasNextPage endCursor }
        nodes {
          ... on StatusContext { context state description targetUrl }
          ... on CheckRun {
            databaseId name conclusion title detailsUrl checkSuite { workflowRun { event workflow { name } } }
          }
        }
      } } } } }
    }
  }
}"""

_METHODS = {"SQUASH": "squashMergeAllowed", "MERGE": "mergeCommitAllowed", "REBASE": "rebaseMergeAllowed"}
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = (None, "PENDING", "EXPECTED", "ACTION_REQUIRED")


class Author(Wire):
    login: str
    kind: str = field(name="__typename")


class Review(Wire):
    author_can_push_to_repository: bool


class Remark(Wire):
    id: str
    url: str
    body: str
    viewer_did_author: bool
    author: Author | None
    pull_request_review: Review | None

    @property
    def login(self) -> str:
        return self.author.login if self.author else "a deleted account"


class Thread(Wire):
    id: str
    path: str
    line: int | None
    comments: list[Remark]


class CheckRun(Struct):
    name: str
    state: Literal["passed", "pending", "failed"]
    detail: str
    job: int | None
    """Set for a job of GitHub Actions, which has a log and can be run again."""


class Status(Wire):
    id: str
    state: str
    title: str
    is_draft: bool
    updated_at: datetime
    base_ref_name: str
    head_ref_name: str
    head_ref_oid: str
    is_cross_repository: bool
    mergeable: str
    merge_state_status: str
    review_decision: str | None
    is_in_merge_queue: bool
    is_merge_queue_enabled: bool
    source: str
    """The repository that holds the branch, as owner/name."""
    tip: str | None
    """Where the branch is, if it still exists."""
    stale: bool
    """GitHub has not yet caught up with the last push."""
    methods: list[str]
    """The ways of merging that the repository allows, the user's usual one first."""
    checks: list[CheckRun]
    threads: list[Thread]
    """Those that are not resolved."""
    requests: int


def pull_status(github: GitHub, number: int) -> Status:
    variables: dict[str, object] = {"owner": github.address.owner, "name": github.address.name, "number": number}
    pages, more = [], True
    nodes: dict[str, list[Any]] = {"threads": [], "checks": []}
    while more:
        pages.append(github.query(QUERY, dict[str, Any], **variables)["repository"])
        if not pages[-1]["pullRequest"]:
            raise GitHubError(f"{github.address.path} has no pull request {number}.")
        more = False
        for name, page in _connections(pages[-1]["pullRequest"]).items():
            nodes[name] += page["nodes"]
            variables[name] = page["pageInfo"]["endCursor"] or variables.get(name)
            more = more or page["pageInfo"]["hasNextPage"]
    return _status(pages, **nodes)


def _connections(pull: dict[str, Any]) -> dict[str, Any]:
    rollup = next((node["commit"]["statusCheckRollup"] for node in pull["commits"]["nodes"]), None)
    return {"threads": pull["reviewThreads"]} | ({"checks": rollup["contexts"]} if rollup else {})


def _status(pages: list[dict[str, Any]], threads: list[Any], checks: list[Any]) -> Status:
    repository, pull = pages[0], pages[0]["pullRequest"]
    tip = pull["headRef"] and pull["headRef"]["target"]["oid"]
    checked = {node["commit"]["oid"] for page in pages for node in page["pullRequest"]["commits"]["nodes"]}
    allowed = [method for method, key in _METHODS.items() if repository[key]]
    derived = {
        "source": (pull["headRepository"] or {}).get("nameWithOwner", ""),
        "tip": tip,
        "stale": bool({*checked, tip} - {pull["headRefOid"], None}),
        "methods": sorted(allowed, key=lambda method: method != repository["viewerDefaultMergeMethod"]),
        "checks": _latest(checks),
        "threads": [node | {"comments": node["comments"]["nodes"]} for node in threads if not node["isResolved"]],
        "requests": len(pages),
    }
    return convert(pull | derived, Status)


def _latest(nodes: list[dict[str, Any]]) -> list[CheckRun]:
    """A check that ran twice on one commit is listed twice, and only the later run counts."""
    checks = {}
    for node in sorted(nodes, key=lambda node: node.get("databaseId") or 0):
        run = node.get("checkSuite", {}).get("workflowRun")
        name = f"{run['workflow']['name']} / {node['name']}" if run else node.get("name") or node["context"]
        result = node.get("conclusion") or node.get("state")
        detail = " ".join(filter(None, map(node.get, ("title", "description", "detailsUrl", "targetUrl"))))
        state: Any = "passed" if result in _PASSED else "pending" if result in _PENDING else "failed"
        checks[name, run and run["event"]] = CheckRun(name, state, detail, node["databaseId"] if run else None)
    return list(checks.values())
