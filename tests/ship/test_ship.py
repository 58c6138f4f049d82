"""From commits to an open pull request."""

import json

import pytest
from support.github import Refusal
from support.scripted import found, shown
from support.shipping import NASTY, add_skill, commit, follow, killed_at, open_pull, push_from_elsewhere

LESSON = {"title": "Greet first", "body": "Users like it.", "category": "manners"}


@pytest.fixture(autouse=True)
def plain(repo):
    repo.configure(pr={"babysit": False}, knowledge={"write": False})


def test_the_gate_shows_all_then_the_pull_request_holds_the_evidence_and_is_merged(repo, hub):
    repo.write(".github/PULL_REQUEST_TEMPLATE.md", "\ufeff## Risk\r\n")
    repo.configure(checks=["true | true"], knowledge={}, pr={"merge": True, "delete_branch": True})
    repo.agent("reviewer", found("warning"), {})
    repo.work()
    repo.approve()
    commit(repo, "mine.txt", "by hand", "Add <b>mine</b>", "add-a-greeting")
    repo.agent("chronicler", LESSON)
    repo.agent("shipper", {"title": "First try"}, {"title": f"{NASTY}\x1b[2J", "body": f"{NASTY} ghp_{'a' * 36}"})
    assert "First try" in shown(repo.drive("ship", expect=3))
    gate = shown(repo.drive("revise", "Another title", expect=3))
    for text in ("exact", "unreviewed", "+by hand", "Users like it.", "into main", NASTY, "merged once green"):
        assert text in gate
    assert "+hello" not in gate and "+hello" in repo.toprope("diff").stdout
    assert "## Risk" in repo.prompt("shipper") and "Another title" in repo.prompt("shipper")
    assert not hub.tip("add-a-greeting") and not (repo.root / "docs").exists()

    watcher = repo.approve()["result"]["shipped"][0]["babysit"]
    assert follow(repo, watcher)["result"]["ending"] == "merged"
    pull = hub.pulls[1]
    assert (
        pull["title"] == NASTY + r"\x1b[2J" and pull["body"].startswith(NASTY) and not list(repo.folder.rglob("pwned"))
    )
    for text in ("<code>true &#124; true</code> exit 0", "scripted (reviewer,", "1 fixed", "beside uncommitted"):
        assert text in pull["body"]
    assert "&#60;b&#62;mine&#60;/b&#62; | unreviewed" in pull["body"] and "bookkeeping" in pull["body"]
    assert "Users like it." in hub.git("show", "main:docs/solutions/manners/greet-first.md")
    assert not hub.tip("add-a-greeting") and "ghp_" not in pull["body"]


def test_a_commit_after_the_gate_brings_it_back_and_an_update_keeps_what_people_wrote(repo, hub):
    pull = open_pull(repo, hub, body="Mine.\n<!-- toprope: evidence -->\nold\n<!-- toprope: end of evidence -->\nMore.")
    commit(repo, subject="Second")
    repo.write("notes.txt", "edited\n")
    gate = shown(repo.drive("ship", expect=3))
    assert "update http" in gate and "Ship 1 commit?" in gate and "Say hello" not in gate
    commit(repo, subject="Third")
    assert "Third" in shown(repo.approve(expect=3)) and hub.git("log", "-1", "--format=%s", "topic") == "Say hello"
    assert repo.drive("revise", "--include", "notes.txt", expect=3)["gate"]["kind"] == "code"
    assert "Add notes" in shown(repo.approve("-m", "Add notes", expect=3))
    repo.approve()
    assert hub.tip("topic") == repo.git("rev-parse", "HEAD") and len(hub.pulls) == 1 and not repo.calls("shipper")
    assert pull["body"].startswith("Mine.") and pull["body"].endswith("More.") and "\nold" not in pull["body"]
    assert "Third" in pull["body"]


def test_hooks_run_in_order_and_only_before_create_commits(repo, hub):
    points = {"*": {"before_create": ["other"], "after_create": ["announce"]}, "top*": {"before_create": ["bump a  b"]}}
    checks = [f"cat version >> {repo.folder}/checked"]
    repo.write(".toprope/config.yaml", json.dumps({"hooks": {"pr": points}, "checks": checks}))
    commit(repo)
    add_skill(repo, "bump")
    assert "hook: bump a  b" in shown(repo.drive("ship", "mode:auto", "--plan=plan.md", expect=3))
    assert "`announce`" in repo.approve(expect=4)["reason"]
    add_skill(repo, "announce")
    bump = ("echo 2 > version", {"commit_message": "Bump"})
    repo.agent("hook", {"status": "blocked", "summary": "No token."}, bump, "echo x > stray")
    assert "No token." in shown(repo.drive("resume", expect=4)) and not hub.tip("topic")
    assert "only before_create may" in repo.drive("resume", expect=4)["reason"]
    assert hub.git("log", "--format=%s", "main..topic") == "Bump\nSay hello" and repo.read("../checked") == "2\n"
    assert all(
        text in repo.prompt("hook", 2) for text in ("Do the bump.", "a  b", "plan.md", "A hello.txt", "base: main")
    )
    assert hub.pulls[1]["url"] in repo.prompt("hook", 3) and "Hook: bump" in hub.pulls[1]["body"]
    (repo.root / "stray").unlink()
    repo.drive("resume", expect=0)
    assert repo.calls("hook") == 3


def test_each_refusal_is_explained_and_can_be_resumed(repo, hub):
    commit(repo)
    assert "gh auth login" in shown(repo.drive("ship", "mode:auto", expect=4, env={"GH_TOKEN": ""}))
    protection = hub.folder / "acme/app.git/hooks/pre-receive"
    repo.script(protection, "echo 'GH006: Protected branch update failed' >&2; exit 1")
    assert "GH006" in shown(repo.drive("resume", expect=4))
    protection.unlink()
    hub.git("branch", "topic", "main")
    theirs = push_from_elsewhere(hub, "topic")
    assert "never force-pushes" in repo.drive("resume", expect=4)["reason"] and hub.tip("topic") == theirs
    repo.git("pull", "-q", "--rebase", "origin", "topic")

    def refuse():
        del hub.before["PullRequestCreate"]
        raise Refusal("Bad gateway", 502)

    hub.before["PullRequestCreate"] = refuse
    assert "cannot be reached" in repo.drive("resume", expect=4)["reason"]
    repo.drive("resume", expect=0)
    assert len(hub.pulls) == 1 and hub.tip("topic") == repo.git("rev-parse", "HEAD")


def test_kills_around_the_push_and_the_creation_give_one_of_each(repo, hub):
    commit(repo)
    pid, hooks = repo.folder / "pid", hub.folder / "acme/app.git/hooks"
    repo.script(hooks / "pre-receive", f'rm "$0"; kill -9 $(cat {pid}); exit 1')
    repo.script(hooks / "post-receive", f"echo pushed >> {repo.folder}/pushes; kill -9 $(cat {pid})")
    for command in ("ship mode:auto", "resume"):
        repo.sh(f"echo $$ > {pid}; exec toprope {command}", expect=-9)
    killed_at(repo, hub, "before", "PullRequestList", "resume")
    killed_at(repo, hub, "after", "PullRequestCreate", "resume")
    repo.drive("resume", expect=0)
    assert (repo.read("../pushes"), hub.count("PullRequestCreate"), repo.calls("shipper")) == ("pushed\n", 1, 1)


def test_commits_on_a_base_are_asked_about_even_in_auto_mode(repo, hub):
    assert "nothing to ship" in repo.drive("ship", expect=0)["result"]["text"]
    head = commit(repo, branch="main")
    assert "main is a base branch" in repo.drive("ship", "mode:auto", expect=3)["reason"]
    repo.git("switch", "-qc", "topic")
    assert "open a pull request" in shown(repo.drive("resume", expect=3))
    repo.git("switch", "-q", "main")
    assert "with no pull request" in shown(repo.approve(expect=3)) and hub.tip("main") != head
    repo.approve()
    assert hub.tip("main") == head and not hub.pulls and not hub.tip("topic")


def test_only_the_config_can_skip_the_pull_request(repo, hub):
    commit(repo)
    repo.work("branch:current", "--quick")
    repo.approve()
    assert "as a draft" in shown(repo.drive("ship", "--draft", expect=3))
    repo.approve()
    assert hub.pulls[1]["isDraft"]
    repo.configure(commit={"branch": "current"}, pr={}, hooks={"pr": {"*": {"before_create": ["missing"]}}})
    head, requests = commit(repo, branch="main"), len(hub.requests)
    assert repo.drive("ship", "mode:auto", expect=0)["result"]["text"] == "Pushed main to origin/main."
    assert hub.tip("main") == head and len(hub.requests) == requests


def test_a_base_map_sends_topics_to_staging_and_staging_to_main(repo, hub):
    repo.configure(git={"base_map": {"*": "staging", "staging": "main"}})
    commit(repo, branch="staging")
    repo.git("push", "-qu", "origin", "staging")
    repo.drive("ship", "mode:auto", expect=0)
    commit(repo)
    repo.drive("ship", "mode:auto", expect=0)
    assert [(p["headRefName"], p["baseRefName"]) for p in hub.pulls.values()] == [
        ("staging", "main"),
        ("topic", "staging"),
    ]


def test_local_fast_forwards_the_base_and_nothing_else(repo):
    commit(repo)
    commit(repo, "other.txt", branch="main")
    repo.git("switch", "-q", "topic")
    assert "git rebase main" in shown(repo.drive("ship", "--local", expect=4))
    repo.sh("git rebase -q main; git worktree add -q ../other main")
    repo.write("notes.txt", "edited\n")
    gate = repo.toprope("resume", expect=3).stdout
    assert "Nothing is pushed" in gate and "--include PATH" in gate and "what to change" not in gate
    repo.approve()
    assert repo.read("../other/hello.txt") == "hello\n"
    repo.git("worktree", "remove", "../other")
    head = commit(repo)
    repo.drive("ship", "--local", "mode:auto", expect=0)
    assert repo.git("rev-parse", "main") == head


def test_a_merged_branch_takes_no_new_work(repo, hub):
    hub.merge(open_pull(repo, hub))
    assert "nothing to ship" in repo.drive("ship", expect=0)["result"]["text"]
    commit(repo, subject="Late")
    assert "merged already" in repo.drive("ship", expect=4)["reason"]
    repo.toprope("cancel")
    assert repo.work("--quick")["branch"] == "add-a-greeting" and repo.git("rev-parse", "HEAD") == hub.tip("main")


@pytest.mark.parametrize(
    "merge", ["merge -q --squash topic && git commit -qm Squash", "merge -q --no-ff topic", "gc -q"]
)
def test_without_github_the_trees_tell_that_a_branch_has_merged(repo, merge):
    repo.add_remote()
    commit(repo)
    repo.sh(f"git push -qu origin topic; git switch -q main; git {merge}; git push -q; git switch -q topic")
    assert repo.work("--quick")["branch"] == ("add-a-greeting" if "merge" in merge else "topic")


def test_a_fork_pushes_to_itself_and_asks_upstream(repo, hub):
    repo.git("remote", "rename", "origin", "upstream")
    hub.host("me/app")
    head = commit(repo)
    watcher = repo.drive("ship", "mode:auto", "merge:on", "delete-branch:on", expect=0)["result"]["shipped"][0][
        "babysit"
    ]
    assert "kept, as it is on a fork" in follow(repo, watcher)["result"]["text"]
    assert (hub.pulls[1]["path"], hub.tip("topic"), hub.tip("topic", "me/app")) == ("acme/app", None, head)


def test_on_another_forge_it_pushes_and_says_what_to_open(repo, hub):
    repo.git("remote", "set-url", "origin", "git@forge.localhost:acme/app.git")
    head = commit(repo)
    said = repo.drive("ship", "mode:auto", expect=0)["result"]["text"]
    assert "into main at https://forge.localhost/acme/app" in said and hub.tip("topic") == head and not hub.requests


def test_auto_mode_covers_neither_a_repair_after_a_hook_nor_the_babysitters_fixes(repo, hub):
    add_skill(repo, "bump")
    repo.configure(pr={}, checks=["test -f mended"], hooks={"pr": {"*": {"before_create": ["bump"]}}})
    repo.agent("hook", "echo 2 > version")
    repo.agent("builder", "touch mended", "echo hello >> hello.txt")
    commit(repo)
    assert repo.drive("ship", "mode:auto", expect=3)["gate"]["files"] == ["mended", "version"] and not hub.tip("topic")
    hub.after["PullRequestCreate"] = lambda: hub.add_thread(hub.pulls[1], "maintainer", "Twice, please")
    watcher = repo.approve()["result"]["shipped"][0]["babysit"]
    assert follow(repo, watcher, 3)["gate"]["kind"] == "code" and hub.tip("topic") == repo.git("rev-parse", "HEAD")
    assert "already, without merge:on" in repo.toprope("babysit", "merge:on", expect=2).stderr
    commit(repo, "notes.txt")
    again = repo.drive("ship", "merge:on", expect=3)
    assert f"Run {watcher} babysits it already, and does not merge it." in shown(again)
    assert repo.approve(again["run"])["result"]["shipped"][0]["babysit"] == watcher


def test_the_learning_can_be_left_out(repo):
    repo.configure(knowledge={})
    repo.agent("chronicler", LESSON)
    head = commit(repo)
    assert "Users like it." in shown(repo.drive("ship", "--local", expect=3))
    repo.drive("waive", "obvious", expect=0)
    assert repo.git("rev-parse", "main") == head and not (repo.root / "docs").exists()


def test_what_cannot_be_shipped_is_named(repo):
    commit(repo)
    assert "no remote to ship to" in repo.drive("ship", expect=2)["error"]
    repo.git("remote", "add", "other", repo.folder)
    assert "has no remote `origin`" in repo.drive("ship", expect=4)["reason"]
    repo.sh("git switch -q main")
    remote = repo.add_remote()
    repo.git("switch", "-q", "--detach", "topic")
    assert "creates none" in repo.drive("resume", expect=4)["reason"]
    repo.git("switch", "-qc", "empty", "main")
    assert "is on empty, and this run ships topic" in repo.drive("resume", expect=4)["reason"]
    repo.toprope("cancel")
    assert "nothing to ship" in repo.drive("ship", expect=0)["result"]["text"]
    assert repo.git("branch", "--format=%(refname:short)", cwd=remote) == "main"


def test_a_resumed_run_ships_no_other_branch(repo):
    remote = repo.add_remote()
    commit(repo, "private.txt", branch="private")
    repo.git("switch", "-q", "main")
    commit(repo)
    repo.script(".git/hooks/pre-push", "exit 1")
    repo.drive("ship", "mode:auto", expect=4)
    repo.sh("rm .git/hooks/pre-push; git switch -q private")
    assert "`git switch topic`" in shown(repo.drive("resume", expect=4))
    repo.sh("git switch -q topic; git branch -m renamed")
    assert repo.drive("resume", expect=0)["result"]["text"].endswith("merge it into main.")
    assert repo.git("branch", "--format=%(refname:short)", cwd=remote).split() == ["main", "renamed"]


def test_local_names_what_is_in_its_way(repo):
    commit(repo)
    repo.sh("git worktree add -q ../other main; echo mine > ../other/hello.txt")
    repo.drive("ship", "--local", expect=3)
    assert "in the way: hello.txt" in shown(repo.approve(expect=4))
    repo.sh("mv hello.txt mine.txt; git add -A; git commit -qm Mine", cwd=repo.folder / "other")
    assert "git rebase main" in shown(repo.drive("resume", expect=4))


def test_a_blocked_hook_can_be_waived(repo, hub):
    add_skill(repo, "bump")
    repo.configure(hooks={"pr": {"*": {"before_create": ["bump"]}}})
    repo.agent("hook", {"status": "blocked", "summary": "No token."})
    head = commit(repo)
    repo.drive("ship", "mode:auto", expect=4)
    repo.drive("waive", "not this time", expect=0)
    assert hub.tip("topic") == head and repo.calls("hook") == 1


def test_a_branch_that_was_rewritten_is_not_told_to_pull(repo, hub):
    open_pull(repo, hub)
    repo.git("commit", "--amend", "-qm", "Say it better")
    assert "push the branch yourself" in shown(repo.drive("ship", expect=4))
