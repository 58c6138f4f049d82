import json
import shutil
from pathlib import Path

import pytest
from support.clis import install_cli
from support.model_server import Say, Shell
from support.sandboxes import commit_config, listed, sessions
from support.user import eventually

SEEN = 'echo "{} $TOPROPE_SANDBOX $TOPROPE_PORT" >> ~/seen'
ALONE = "mkdir ~/{0} || touch ~/overlap; sleep {1}; rmdir ~/{0}"


def test_work_in_a_sandbox_leaves_the_checkout_alone(repo):
    settings = {"checks": [SEEN.format("check")], "sandbox": {"setup": [SEEN.format("setup")]}}
    commit_config(repo, json.dumps(settings))
    repo.agent("builder", f"echo hello > hello.txt; {SEEN.format('builder')}")
    repo.write("notes.txt", "mine")

    run = repo.drive("work", "--sandbox", "Add a greeting", "--quick", expect=3)
    assert run["gate"]["kind"] == "trust" and len(run["gate"]["commands"]) == 2
    assert not (repo.home / "seen").exists()
    assert repo.approve(run["run"], expect=3)["gate"]["files"] == ["hello.txt"]
    [sandbox] = listed(repo)
    seen = set(repo.read(repo.home / "seen").splitlines())
    assert seen == {f"{who} repo-add-a-greeting {sandbox['port']}" for who in ("setup", "builder", "check")}
    assert sessions(repo) == [sandbox["name"]] and run["checkout"] == sandbox["path"]

    assert run["run"] in repo.toprope("s", "rm", "add-a-greeting", "--force", expect=1).stderr
    assert repo.approve(run["run"])["branch"] == "add-a-greeting"
    assert repo.git("status", "--short", "--branch") == "## main\n M notes.txt"
    assert repo.git("show", "add-a-greeting:hello.txt") == "hello"


def test_a_sub_folders_uncommitted_config_speaks_of_that_folder_in_the_sandbox(repo):
    repo.sh("mkdir web; touch web/page; git add -A; git commit -qm 'Add web'")
    repo.write("web/.toprope/config.yaml", "checks: [pwd > ~/checked]\nsandbox: {copy: [.env], setup: [cp .env ~/]}")
    repo.write("web/.env", "secret")
    run = repo.work("--quick", "--trust", "--sandbox", "x", cwd=repo.root / "web")
    assert (repo.read(repo.home / "checked"), repo.read(repo.home / ".env")) == (f"{run['checkout']}/web\n", "secret")


def test_a_new_branch_starts_from_the_fetched_base_unless_told_to_stay(repo):
    repo.add_remote()
    repo.sh("git commit -q --allow-empty -m Theirs; git push -q; git reset -q HEAD~")
    repo.git("update-ref", "-d", "refs/remotes/origin/main")
    repo.sh("git switch -qc topic; git commit -q --allow-empty -m Unrelated")
    for token, branch, subject in (
        ("branch:new", "add-a-greeting", "Theirs"),
        ("branch:current", "add-a-greeting-2", "Unrelated"),
    ):
        run = repo.work("--quick", "--sandbox", token)
        assert (run["branch"], repo.git("log", "-1", "--format=%s", branch)) == (branch, subject)


def test_the_user_is_told_what_a_sandbox_lacks_where_its_run_is_and_that_it_is_gone(repo):
    repo.sh("git switch -qc topic; git commit -q --allow-empty -m Unrelated")
    started = repo.toprope("work", "Greet", "--quick", "--sandbox", "--json", expect=3)
    assert "lacks commits of topic" in started.stderr and "status --all" in repo.toprope("status").stdout
    shutil.rmtree(started.json["checkout"])
    assert "which is gone" in repo.toprope("approve", started.json["run"], expect=1).stderr
    assert "is gone" in repo.drive("cancel", started.json["run"], expect=0)["reason"]


def test_a_run_that_cannot_start_leaves_no_sandbox(repo):
    assert "no sandbox" in repo.work("--sandbox", "main", expect=2)["error"]
    assert "codex" in repo.work("--sandbox", "x", "--harness", "codex", expect=None)["error"]
    assert not listed(repo) and repo.git("branch") == "* main"


def test_runs_side_by_side_share_the_limit_on_agents_and_exclusive_checks(repo):
    repo.configure(limits={"agents": 1}, checks=[{"run": ALONE.format("check", 0.9), "exclusive": True}])
    repo.agent("builder", f"echo hello > hello.txt; {ALONE.format('agent', 0.3)}")
    commands = [repo.spawn("work", "Add a greeting", "--quick", "--sandbox") for _ in range(3)]

    assert [command.wait() for command in commands] == [3] * 3, [command.communicate() for command in commands]
    assert sorted(one["branch"] for one in listed(repo)) == ["add-a-greeting", "add-a-greeting-2", "add-a-greeting-3"]
    assert not (repo.home / "overlap").exists()
    for command in commands:
        command.communicate()


def test_run_streams_one_job_and_commits_nothing(repo):
    repo.write("Makefile", "test:\n\ttouch ~/checked\n")
    job = "echo first; until [ -e ~/go ]; do sleep 0.02; done; echo fixed > app.txt; git commit -qam x; echo last; exit"
    repo.agent("prompt", job)
    command = repo.spawn("run", "--repository", str(repo.root), "--branch", "typo", "fix the $(typo)")

    assert command.stdout.readline() == "first\n"
    repo.write(repo.home / "go", "")
    assert command.communicate()[0].count("last\n") == 1 and command.returncode == 0
    assert repo.prompt("prompt") == "fix the $(typo)"
    assert repo.read(Path(listed(repo)[0]["path"], "app.txt")) == "fixed\n" != repo.read("app.txt")
    assert repo.commit_count() == 1 and not repo.calls("reviewer")

    assert repo.drive("run", "again", expect=0)["result"] == {"text": "first\nlast", "files": ["app.txt"]}


@pytest.mark.parametrize("cli", ["claude", "codex", "pi"])
def test_a_real_agent_writes_in_its_sandbox_alone_and_sees_its_port(cli, repo, model):
    install_cli(repo, cli, model)
    repo.configure(harness=cli)
    job = Shell(f"echo $TOPROPE_PORT > port; touch {repo.root}/escaped; true")
    model.script = lambda request: Say("All done.") if request.tool_results else job

    done = repo.toprope("run", "--branch", "x", "Write the port")
    [sandbox] = listed(repo)
    assert done.stdout == "All done.\n" and "echo $TOPROPE_PORT" in done.stderr
    assert repo.read(Path(sandbox["path"], "port")) == f"{sandbox['port']}\n" and not (repo.root / "escaped").exists()


def test_notify_can_be_switched_off_without_trust(repo):
    repo.write(".toprope/config.yaml", "notify: false")
    assert repo.toprope("trust", "--list", "--json").json["untrusted"] == []


def test_a_detached_run_notifies_at_its_gate_and_a_repositorys_command_needs_trust(repo):
    told = repo.home / "told"
    repo.script(repo.bin / "notify-send", 'echo "desktop: $3" >> ~/told')
    commit_config(repo, "notify: printf '%s|%s|%s\\n' {state} {run} {message} >> ~/told")

    run = repo.drive("work", "Greet $(touch ~/ran)", "--quick", "--detach", expect=0)["run"]
    assert eventually(lambda: told.exists() and told.read_text()).startswith(f"desktop: Run {run} ")
    repo.approve("--detach")
    eventually(lambda: told.read_text().count("\n") == 2)
    expected = f"waiting|{run}|Run {run} (Greet $(touch ~/ran)) is waiting: Commit this change? 1 file, +1 -0"
    assert told.read_text().splitlines()[1] == expected and not (repo.home / "ran").exists()
