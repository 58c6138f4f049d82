import time

from support.planning import plan_of, ready_to_plan
from support.sandboxes import listed
from support.user import eventually


def task(repo, *arguments, expect=0, **options):
    return repo.toprope("task", *arguments, "--json", expect=expect, **options).json


def states(repo):
    return [one["state"] for one in task(repo, "list")["tasks"]]


def test_the_queue_is_edited_and_a_deleted_task_comes_back(repo):
    brief = "Größe; drop table tasks\x1b[2J\nsecond line"
    made = task(repo, "create", "--file", "-", "--flow", "LFG", stdin=f"\ufeff{brief}\n")
    assert (made["brief"], made["repository"], made["flow"], made["state"]) == (brief, str(repo.root), "lfg", "todo")
    assert task(repo, "get", "--id", 1) == task(repo, "get", 1) == made
    assert "no gone.md" in repo.toprope("task", "create", "gone.md", expect=2).stderr
    assert repo.toprope("task", "list").stdout == "1  todo         repo  -         " + (
        "lfg: Größe; drop table tasks\\x1b[2J second line\n"
    )

    assert task(repo, "update-state", "--id", 1, "--state", "In_Progress")["state"] == "in-progress"
    assert not task(repo, "list", "--state", "todo")["tasks"]
    task(repo, "delete", "--id", 1)
    assert not states(repo) and len(task(repo, "list", "--deleted")["tasks"]) == 1
    assert "task restore --id 1" in task(repo, "start", "--id", 1, expect=2)["hint"]
    assert task(repo, "restore", "--id", 1) == made | {"state": "in-progress"}

    assert "no task 9" in task(repo, "get", "--id", 9, expect=2)["error"]
    assert "todo" in task(repo, "update-state", "--id", 1, "--state", "soon", expect=2)["error"]
    assert "100 KB" in task(repo, "create", "--file", "-", stdin="x" * 100_001, expect=2)["error"]
    assert "--repository" in task(repo, "create", "x", cwd=repo.home, expect=2)["hint"]


def test_a_tasks_state_follows_its_run(repo):
    repo.agent("builder", "until [ -e ~/go ]; do sleep 0.02; done; echo hello > hello.txt")
    repo.toprope("task", "create", "--", "--json for branch:new")
    run = task(repo, "start", "--id", 1, "--detach", cwd=repo.home)
    assert run["branch"] == "task-1-json-for-branch-new" and states(repo) == ["in-progress"]
    assert run["run"] in task(repo, "start", "--id", 1, expect=1)["error"]
    assert run["run"] in task(repo, "delete", "--id", 1, expect=1)["error"]

    eventually(lambda: repo.calls("builder"))
    [driver] = [process for process in repo.processes() if "_drive" in (process.info["cmdline"] or [])]
    driver.kill()
    eventually(lambda: states(repo) == ["blocked"])
    repo.toprope("cancel", run["run"])
    assert states(repo) == ["todo"]

    repo.write(repo.home / "go", "")
    again = task(repo, "start", "--id", 1, expect=3)
    assert again["checkout"] == run["checkout"] and states(repo) == ["waiting"]
    repo.approve(again["run"])
    assert states(repo) == ["done"] and repo.git("status", "--short", "--branch") == "## main"


def test_the_queue_asks_for_a_repositorys_trust_once_before_it_starts(repo, terminal):
    repo.write(".toprope/config.yaml", "checks: ['true']")
    repo.agent("builder", {"question": "Which?"})
    task(repo, "create", "One")
    terminal.type("toprope task start --all")
    terminal.wait_for("check: true")
    terminal.type("y")
    terminal.wait_for("toprope board")
    assert repo.calls("builder") == 1


def test_each_flow_runs_in_a_sandbox_and_an_uncommitted_plan_goes_with_it(repo):
    ready_to_plan(repo).agent("debugger", {"question": {"text": "Since when?", "recommendation": "Always"}})
    repo.write("docs/plan.md", plan_of(None))
    task(repo, "create", "plan.md", "--flow", "implement", cwd=repo.root / "docs")
    task(repo, "create", "docs/plan.md", "--flow", "lfg")
    task(repo, "create", "It crashes", "--flow", "debug")

    task(repo, "start", "--all", "--detach", "--trust")
    eventually(lambda: states(repo) == ["done", "waiting", "waiting"] or time.sleep(1), seconds=120)
    assert repo.git("show", "task-1-docs-plan-md:P1.txt") == "P1"
    assert repo.git("status", "--short", "--branch") == "## main\n?? docs/"
    assert repo.read("docs/plan.md") == plan_of(None) and len(listed(repo)) == 3


def test_the_queue_drains_so_many_at_a_time_past_a_task_that_cannot_start(repo):
    # The first two can finish only together, and a third at once would find both places taken.
    repo.agent(
        "builder",
        "place=~/one; mkdir $place || { place=~/two; mkdir $place; } || touch ~/overlap; touch $place.used;"
        "until [ -e ~/two.used ]; do sleep 0.02; done; sleep 0.3; rmdir $place; echo hello > hello.txt",
    )
    gone = repo.folder / "gone"
    repo.git("init", "-q", gone)
    task(repo, "create", "Nowhere", "--repository", gone)
    for brief in ("One", "Two", "Three"):
        task(repo, "create", brief)

    drained = task(repo, "start", "--all", "--jobs", 2, expect=1)
    assert [one["state"] for one in drained["tasks"]] == ["todo", "waiting", "waiting", "waiting"]
    assert "no commit yet" in drained["errors"]["1"]
    assert len(listed(repo)) == 3 and repo.commit_count() == 1 and not (repo.home / "overlap").exists()
