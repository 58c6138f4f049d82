"""A workspace of nested repositories, and a folder without git."""

import json

from support.scripted import shown
from support.shipping import follow


def test_a_workspace_has_one_branch_one_gate_and_a_pull_request_for_each_changed_repository(repo, hub):
    root = repo.cwd = repo.folder / "space"
    git = {"repo": "workspace", "remote": "acme/mirror"}
    repo.write(".sassywares/config.yaml", json.dumps({"git": git, "repos": {"fe": "dev"}, "pr": {"merge": True}}))
    repo.write(".sassywares/workspace/.gitignore", "\ufeff*.log\r\n")
    for name in ("fe", "be", "idle"):
        repo.sh(f"git init -q {name}; cd {name}; echo {name} > name; git add name; git commit -qm Start")
        hub.host(f"acme/{name}", cwd=root / name)
    repo.sh("git -C fe push -q origin main:dev; git init -q --bare ../mirror.git; touch build.log .env")
    repo.git("config", "--global", f"url.{repo.folder}/.insteadOf", "https://github.localhost/acme/")
    repo.write("notes/é key.md", "ghp_" + "a" * 36)
    repo.agent("builder", "for folder in . fe be; do echo hello > $folder/hello.txt; done")
    assert "mirror: push" in shown(repo.work())
    assert sorted(repo.approve(expect=3)["gate"]["files"]) == ["be/hello.txt", "fe/hello.txt", "hello.txt"]
    assert [made["branch"] for made in repo.approve()["result"]["commits"]] == ["add-a-greeting"] * 2
    assert "2 of 2 commits passed" in repo.toprope("verify").stdout

    gate = shown(repo.drive("ship", expect=3))
    assert "and not merged" in gate and "look like secrets\n.env\nnotes/é key.md" in gate
    for shipped in repo.approve()["result"]["shipped"]:
        assert follow(repo, shipped["babysit"])["result"]["ending"] == "ready"
    assert {pull["path"]: pull["baseRefName"] for pull in hub.pulls.values()} == {"acme/fe": "dev", "acme/be": "main"}
    mirrored = repo.git("-C", "../mirror.git", "ls-tree", "-r", "--name-only", "main").split()
    assert mirrored == [".sassywares/config.yaml", ".sassywares/workspace/.gitignore", "hello.txt"]
    assert not (root / ".git").exists()

    repo.cwd = root / "fe"
    repo.agent("builder", "echo again >> hello.txt")
    done = repo.toprope("work", "Again", "branch:new", "--quick", "--trust", "--json", expect=3)
    assert done.json["gate"]["files"] == ["hello.txt"] and "from origin/dev" in done.stderr


def test_without_git_work_is_built_and_reviewed_and_nothing_is_committed(repo):
    root = repo.cwd = repo.folder / "plain"
    repo.write(".toprope/config.yaml", "git: {repo: none}\n")
    repo.write("hello.txt", "mine\n")
    assert repo.work()["gate"]["files"] == ["hello.txt"] and "+hello" in repo.prompt("reviewer")
    result = repo.approve()["result"]
    assert "no repository to commit" in result["text"] and not result["commits"]
    repo.write("hello.txt", "mine again\n")
    repo.work("--quick")
    assert " mine again\n+hello" in repo.toprope("diff").stdout
    repo.toprope("cancel", "--discard")
    assert repo.read("hello.txt") == "mine again\n" and sorted(p.name for p in root.iterdir()) == [
        ".toprope",
        "hello.txt",
    ]
    for command in ("commit", "ship", "babysit", "verify"):
        assert repo.toprope(command, expect=2).stderr.count("\n") == 1
