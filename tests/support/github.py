"""A scripted GitHub on loopback for the real gh, over real bare repositories. `origin` is acme/app on it."""

import io
import json
import re
import threading
import time
import zipfile
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from support.clis import link_program
from support.user import TOOLS

HOST = "github.localhost"
SSH = 'for last; do :; done\n[ "$1" = -G ] && echo "hostname $last" && exit\ncd \'{folder}\' && exec sh -c "$last"'
PULL = {"state": "OPEN", "isDraft": False, "mergeable": "MERGEABLE", "mergeStateStatus": "CLEAN"}
PULL |= {"reviewDecision": None, "isInMergeQueue": False, "isMergeQueueEnabled": False}
PAGE = 100


class Refusal(Exception):
    """Raise it in a script to answer with an error. Status 0 drops the connection."""

    def __init__(self, message, status=200):
        self.message, self.status = message, status


def job(id, conclusion, name="test"):
    """A job of GitHub Actions. From id 100 on, it is a second attempt."""
    suite = {"workflowRun": {"event": "pull_request", "workflow": {"name": "CI"}}}
    return {"databaseId": id, "name": name, "conclusion": conclusion, "checkSuite": suite}


class Hub(HTTPServer):
    def __init__(self, repo):
        link_program(repo, "gh", TOOLS / "gh/bin")
        super().__init__(("127.0.0.1", 0), Handler)
        self.user, self.folder, self.slept = repo, repo.folder / "github", repo.write(repo.folder / "slept", "")
        self.issues, self.pulls, self.requests = {}, {}, []
        self.before, self.after = {}, {}
        """Functions to call around an operation, by its name."""
        self.checks = lambda pull: [job(1, "SUCCESS")]
        self.settings = {"mergeCommitAllowed": True, "squashMergeAllowed": True, "rebaseMergeAllowed": True}
        self.writers, self.log, self.attempt = {"me", "maintainer"}, "", 1
        repo.script(repo.bin / "ssh", SSH.format(folder=self.folder))
        repo.env |= {"GH_HOST": HOST, "GH_TOKEN": "dummy", "GH_TELEMETRY": "0", "GIT_SSH_VARIANT": "simple"}
        repo.env |= {"HTTP_PROXY": f"http://127.0.0.1:{self.server_port}", "NO_PROXY": "127.0.0.1"}
        repo.env["SLEPT_FILE"] = str(self.slept)
        repo.env["PYTHONPATH"] += f":{Path(__file__).with_name('hasty')}"
        self.host("acme/app")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def host(self, path, remote="origin", cwd=None):
        """Publishes a checkout's main as a new repository."""
        self.user.sh(
            f"git init -q --bare '{self.folder}/{path}.git'; git remote add {remote} git@{HOST}:{path}.git\n"
            f"git push -qu {remote} main",
            cwd=cwd,
        )

    def git(self, *arguments, path="acme/app", **options):
        return self.user.git("-C", self.folder / f"{path}.git", *arguments, **options)

    def tip(self, branch, path="acme/app"):
        return self.git("rev-parse", "-q", "--verify", f"refs/heads/{branch}", path=path, expect=None) or None

    def elapsed(self):
        return sum(map(float, self.slept.read_text().split()))

    def count(self, operation):
        return sum(name == operation for name, _ in self.requests)

    def add_issue(self, number, title, body="", comments=()):
        nodes = [{"body": text, "author": {"login": "someone"}} for text in comments]
        url = f"http://{HOST}/acme/app/issues/{number}"
        self.issues[number] = {"__typename": "Issue", "number": number, "url": url, "state": "OPEN"}
        self.issues[number] |= {"title": title, "body": body, "comments": {"nodes": nodes}}
        return url

    def add_pull(self, head, title="A change", body="", base="main", path="acme/app", **fields):
        """For a branch that has been pushed. `head` is OWNER:BRANCH on a fork."""
        number, (owner, _, branch) = len(self.pulls) + 1, head.rpartition(":")
        source = f"{owner}/{path.split('/')[1]}" if owner else path
        pull = PULL | {"id": str(number), "number": number, "url": f"http://{HOST}/{path}/pull/{number}"}
        pull |= {"title": title, "body": body, "baseRefName": base, "headRefName": branch, "headRefOid": None}
        pull |= {"headRepository": {"nameWithOwner": source}, "headRepositoryOwner": {"login": source.split("/")[0]}}
        self.pulls[number] = pull | {"isCrossRepository": bool(owner), "path": path, "threads": []} | fields
        return self.refreshed(self.pulls[number])

    def add_thread(self, pull, login, body, kind="User", resolved=False):
        thread = {"id": f"T{len(pull['threads'])}", "isResolved": resolved, "path": "hello.txt", "line": 1}
        pull["threads"].append(thread := thread | {"comments": {"nodes": []}})
        return self.comment(thread, login, body, kind)

    def comment(self, thread, login, body, kind="User"):
        comments, author = thread["comments"]["nodes"], {"login": login, "__typename": kind}
        id = f"{thread['id']}-{len(comments)}"
        url = f"http://{HOST}/comments/{id}"
        comments.append({"id": id, "url": url, "body": body, "author": author, "viewerDidAuthor": login == "me"})
        comments[-1]["pullRequestReview"] = {"authorCanPushToRepository": login in self.writers}
        return comments

    def merge(self, pull, method="SQUASH"):
        base, head, path = pull["baseRefName"], self.refreshed(pull)["headRefOid"], pull["path"]
        tree = self.git("merge-tree", "--write-tree", base, head, path=path)
        parents = ["-p", base, *["-p", head] * (method == "MERGE")]
        commit = self.git("commit-tree", *parents, "-m", "Merge", tree, path=path)
        self.git("update-ref", f"refs/heads/{base}", commit, path=path)
        pull.update(state="MERGED", method=method, isInMergeQueue=False)

    def refreshed(self, pull):
        source = pull["headRepository"]["nameWithOwner"]
        file = self.folder / f"{source}.git/refs/heads/{pull['headRefName']}"
        tip = file.read_text().strip() if file.exists() else None
        if pull["state"] == "OPEN" and tip and tip != pull["headRefOid"] and not pull.get("lagging"):
            now = datetime.fromtimestamp(time.time() + self.elapsed(), UTC)
            pull.update(headRefOid=tip, updatedAt=now.isoformat())
            self.git("fetch", "-q", f"../../{source}.git", f"+{tip}:refs/pull/{pull['number']}/head", path=pull["path"])
        pull["headRef"] = tip and {"target": {"oid": tip}}
        return pull

    def respond(self, name, given):
        self.requests.append((name, given))
        self.before.get(name, lambda: None)()
        if not hasattr(Operations, name):
            raise Refusal(f"The scripted GitHub has no {name}", 404)
        answer = getattr(Operations, name)(self, given)
        self.after.get(name, lambda: None)()
        return answer


def page(nodes, cursor):
    start = int(cursor or 0)
    shown = nodes[start : start + PAGE]
    info = {"hasNextPage": start + PAGE < len(nodes), "endCursor": str(start + len(shown)) if shown else None}
    return {"nodes": shown, "pageInfo": info}


class Operations:
    """GraphQL by operation name, and REST by method and the words of the path. Each takes the hub first."""

    def RepositoryInfo(hub, given):
        path = f"{given['owner']}/{given['name']}"
        found = {"id": path, "name": given["name"], "owner": {"login": given["owner"]}, "url": f"http://{HOST}/{path}"}
        return {"repository": found | {"defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}}

    def IssueByNumber(hub, given):
        if given["number"] not in hub.issues:
            raise Refusal(f"Could not resolve to an issue or pull request with the number of {given['number']}.")
        return {"repository": {"hasIssuesEnabled": True, "issue": hub.issues[given["number"]]}}

    def PullRequestByNumber(hub, given):
        if given["pr_number"] not in hub.pulls:
            raise Refusal(f"Could not resolve to a PullRequest with the number of {given['pr_number']}.")
        return {"repository": {"pullRequest": hub.refreshed(hub.pulls[given["pr_number"]])}}

    def PullRequestList(hub, given):
        wanted = (f"{given['owner']}/{given['repo']}", given.get("headBranch") or given["headRefName"])
        found = [hub.refreshed(pull) for pull in hub.pulls.values() if (pull["path"], pull["headRefName"]) == wanted]
        found = [pull for pull in found[::-1] if pull["state"] in (given.get("states") or [pull["state"]])]
        return {"repository": {"pullRequests": {"nodes": found}, "defaultBranchRef": {"name": "main"}}}

    PullRequestForBranch = PullRequestList

    def PullRequestCreate(hub, given):
        names = ("headRefName", "title", "body", "baseRefName", "repositoryId")
        pull = hub.add_pull(*(given[name] for name in names), isDraft=given.get("draft", False))
        return {"createPullRequest": {"pullRequest": {"id": pull["id"], "url": pull["url"]}}}

    def PullRequestStatus(hub, given):
        pull = hub.refreshed(hub.pulls[given["number"]])
        checks = hub.checks(pull)
        rollup = {"contexts": page(checks, given.get("checks"))} if checks else None
        commits = {"nodes": [{"commit": {"oid": pull["headRefOid"], "statusCheckRollup": rollup}}]}
        shown = pull | {"commits": commits, "reviewThreads": page(pull["threads"], given.get("threads"))}
        return {"repository": hub.settings | {"viewerDefaultMergeMethod": "MERGE", "pullRequest": shown}}

    def AddPullRequestReviewThreadReply(hub, given):
        threads = {thread["id"]: thread for pull in hub.pulls.values() for thread in pull["threads"]}
        hub.comment(threads[given["pullRequestReviewThreadId"]], "me", given["body"])
        return {}

    def MergePullRequest(hub, given):
        hub.merge(at_expected_head(hub, given), given["mergeMethod"])
        return {}

    def EnqueuePullRequest(hub, given):
        at_expected_head(hub, given)["isInMergeQueue"] = True
        return {}

    def UpdatePullRequestBranch(hub, given):
        pull = at_expected_head(hub, given)
        sides = (pull["headRefOid"], pull["baseRefName"])
        tree = hub.git("merge-tree", "--write-tree", *sides)
        commit = hub.git("commit-tree", "-p", sides[0], "-p", sides[1], "-m", "Merge the base", tree)
        hub.git("update-ref", f"refs/heads/{pull['headRefName']}", commit)
        pull["mergeStateStatus"] = "CLEAN"
        return {}

    def patch_pulls(hub, given):
        hub.pulls[int(given.pop("id"))].update(given)

    def delete_git(hub, given):
        hub.git("update-ref", "-d", given["id"])

    def get_actions_jobs(hub, given):
        steps = [{"name": "Run", "number": 1, "status": "completed", "conclusion": "failure"}]
        found = {"id": int(given["id"]), "name": "test", "run_id": 7, "run_attempt": 1 + (int(given["id"]) >= 100)}
        return found | {"status": "completed", "conclusion": "failure", "steps": steps}

    def get_actions_runs(hub, given):
        if not given["id"].endswith("logs"):
            return {"id": 7, "workflow_id": 1, "status": "completed", "run_attempt": hub.attempt}
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("test/1_Run.txt", hub.log)
        return packed.getvalue()

    def get_actions_workflows(hub, given):
        return {"id": 1, "name": "CI"}

    def post_actions_runs(hub, given):
        hub.attempt += 1


def at_expected_head(hub, given):
    pull = hub.refreshed(hub.pulls[int(given["pullRequestId"])])
    if pull["state"] != "OPEN" or pull["headRefOid"] != given["expectedHeadOid"]:
        raise Refusal("Head branch was modified. Review and try the merge again.")
    return pull


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = json.loads(b"".join(self.chunks()) or "{}")
        try:
            status, answer = 200, self.answer(body)
        except Refusal as refusal:
            errors = {"errors": [{"message": refusal.message}]} if refusal.status == 200 else {}
            status, answer = refusal.status, errors or {"message": refusal.message}
        if status:
            content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/" + ("zip" if isinstance(answer, bytes) else "json"))
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def chunks(self):
        yield self.rfile.read(int(self.headers.get("Content-Length") or 0))
        while self.headers.get("Transfer-Encoding") and (
            chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]
        ):
            yield chunk

    def answer(self, body):
        if not self.headers.get("Authorization"):
            raise Refusal("Requires authentication", 401)
        if self.path.endswith("/graphql"):
            variables = body.get("variables") or {}
            name = re.search(r"(?:query|mutation) (\w+)", body["query"])[1]
            return {"data": self.server.respond(name, variables.get("input", variables))}
        kind, id = re.search(r"/repos/[^/]+/[^/]+/((?:actions/)?\w+)/([^?]*)", self.path).groups()
        return self.server.respond(f"{self.command.lower()}_{kind.replace('/', '_')}", body | {"id": id}) or {}

    def log_message(self, *_):
        pass
