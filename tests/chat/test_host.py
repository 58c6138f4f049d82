"""`harness: host`: the chat's own subagents do the jobs, and Toprope does the rest."""

import json
from pathlib import Path

import pytest
from support.scripted import RESULTS, found, shown, verdicts

PANEL = ["reviewer", "simplifier", "validator"]


@pytest.fixture
def hosted(repo):
    repo.configure(harness="host", checks=["grep -q hello hello.txt"])
    return repo


def submit(repo, role, result=None, expect=3):
    return repo.drive("submit", "--job", role, json.dumps(result or RESULTS[role]), expect=expect)


def roles(run):
    return sorted(job["role"] for job in run.get("jobs", []))


def brief(run):
    return Path(run["jobs"][0]["brief"]).read_text()


def test_from_brief_to_commit_with_checks_and_a_verified_fix(hosted):
    run = hosted.work()
    assert "You are Toprope's builder" in brief(run) and "Add a greeting" in brief(run) and '"summary"' in brief(run)
    assert run["jobs"][0]["brief"] in hosted.toprope("status").stdout
    assert hosted.drive("resume", expect=3)["jobs"] == run["jobs"]
    assert "cannot take `approve`" in hosted.toprope("approve", expect=2).stderr

    hosted.sh("echo goodbye > hello.txt; git add -A; git commit -qm sneaky")
    run = submit(hosted, "builder")
    assert roles(run) == ["builder"] and "grep -q hello" in brief(run) and hosted.commit_count() == 1
    hosted.write("hello.txt", "hello\n")
    assert roles(submit(hosted, "builder")) == PANEL
    assert "Name one of the pending jobs" in hosted.toprope("submit", "{}", expect=2).stderr

    results = RESULTS | {"reviewer": found("warning")}
    together = [hosted.spawn("submit", "--job", role, "--detach", json.dumps(results[role])) for role in PANEL]
    assert [(process.communicate(), process.returncode)[1] for process in together] == [0, 0, 0]
    assert roles(hosted.drive("wait", expect=3)) == ["builder"]
    hosted.write("hello.txt", "hello, world\n")
    submit(hosted, "builder")
    run = submit(hosted, "verifier", verdicts(F1=True))
    assert run["gate"]["kind"] == "code" and run["usage"]["usd"] is None

    assert "awaits no job" in hosted.toprope("submit", "yes", expect=2).stderr and hosted.commit_count() == 1
    record = hosted.approve()["result"]["commits"][0]
    assert set(record["reviewers"].values()) == {"host (as reported by the chat)"}
    assert hosted.git("show", "HEAD:hello.txt") == "hello, world"


def test_a_malformed_result_is_asked_for_once_more_and_a_reviewers_edit_is_reviewed(hosted):
    hosted.work()
    hosted.write("hello.txt", "hello\n")
    submit(hosted, "builder")
    hosted.write("hello.txt", "hello, planted\n")
    submit(hosted, "validator")
    submit(hosted, "simplifier")
    assert "could not be used" in brief(hosted.drive("submit", "It is all fine.", expect=3))
    run = submit(hosted, "reviewer", {"findings": [{"severity": "huge"}]}, expect=4)
    assert "malformed" in shown(run) and "waive" in run["gate"]["choices"]
    assert roles(hosted.drive("resume", expect=3)) == ["reviewer"]
    run = submit(hosted, "reviewer")
    assert run["gate"]["kind"] == "jobs" and "planted" in brief(run)


def test_only_some_roles_are_hosted(repo):
    repo.configure(roles={"reviewer": {"harness": "host"}})
    assert roles(repo.work()) == ["reviewer"]
    reviewers = submit(repo, "reviewer")["gate"]["reviewers"]
    assert reviewers["validator"] == "scripted" and "reported" in reviewers["reviewer"]


def test_the_users_branches_and_pulls_outlast_a_pending_job(hosted):
    hosted.add_remote()
    hosted.work()
    hosted.sh("git switch -q main; git commit -q --allow-empty -m Pushed; git push -q; git switch -qc feat")
    hosted.sh("echo f > f.txt; git add f.txt; git commit -qm Mine; git switch -q add-a-greeting; git merge -q main")
    branches = hosted.git("for-each-ref")
    hosted.write("hello.txt", "hello\n")
    hosted.toprope("submit", '{"summary": "Greets."}', expect=3)
    assert hosted.git("for-each-ref") == branches
