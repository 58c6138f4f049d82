"""What changes when a chat's agent types the command."""

import pytest
from support.scripted import found, shown

CHAT = {"CLAUDECODE": "1"}


def test_flags_from_a_chat_open_a_gate_of_their_own(repo):
    repo.write(".toprope/config.yaml", "checks: [touch ../checked]\n")
    run = repo.work("--trust", "--write", "/", env=CHAT)
    assert run["gate"]["kind"] == "flags" and "touch ../checked" in shown(run) and "write to /" in shown(run)
    assert repo.drive("resume", expect=3, env=CHAT)["gate"]["kind"] == "trust"
    assert repo.drive("resume", "--trust", expect=3, env=CHAT)["gate"]["kind"] == "flags"
    assert repo.calls("builder") == 0 and not (repo.folder / "checked").exists()

    run = repo.drive("approve", expect=3, env=CHAT)
    assert run["gate"]["kind"] == "code" and (repo.folder / "checked").exists()
    assert f"toprope approve {run['run']} --gate {run['gate']['id']} --detach" in run["next"]
    assert "Show the user" in repo.toprope("status", env=CHAT).stdout
    assert repo.drive("approve", expect=0, env=CHAT)["result"]["commits"][0]["approved_via"] == "agent"


def test_mode_auto_from_a_chat_fixes_nothing_until_the_user_allows_it(repo):
    repo.agent("reviewer", found("warning"))
    repo.write("app.txt", "changed\n")
    run = repo.drive("review", "mode:auto", expect=3, env=CHAT)
    assert run["gate"]["kind"] == "flags" and "mode:auto" in shown(run) and repo.calls("reviewer") == 0
    repo.drive("resume", expect=3, env=CHAT)
    assert (repo.calls("reviewer"), repo.calls("builder")) == (1, 0)
    repo.toprope("cancel")
    repo.drive("review", "--mode", "AUTO", expect=3, env=CHAT)
    repo.drive("approve", expect=None, env=CHAT)
    assert repo.calls("builder") == 1


def test_a_chat_may_lower_the_budget_and_only_the_user_raises_it(repo):
    repo.configure(limits={"run_usd": 5})
    assert repo.work("--quick", "--max-usd", "2", env=CHAT)["gate"]["kind"] == "code"
    assert "raise the run's limit to $3" in shown(repo.drive("resume", "--max-usd", "3", expect=3, env=CHAT))


def test_ship_from_a_chat_merges_only_on_the_users_word(repo):
    repo.add_remote()
    repo.sh("git switch -qc greet; git commit -q --allow-empty -m Greet")
    asked = shown(repo.drive("ship", "mode:auto", "merge:on", "delete-branch:on", expect=3, env=CHAT))
    assert all(token in asked for token in ("mode:auto", "merge:on", "delete-branch:on"))
    assert repo.drive("resume", expect=3, env=CHAT)["gate"]["kind"] == "ship"


def test_a_terminal_that_an_agent_made_is_no_prompt(repo):
    in_terminal = "import pty, sys; sys.exit(pty.spawn(['toprope', 'work', '--quick', 'Greet']) >> 8)"
    done = repo.run("python3", "-c", in_terminal, stdin="a\n" * 3, env=CHAT, expect=3, timeout=60)
    assert "toprope approve" in done.stdout and repo.commit_count() == 1


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("toprope status && toprope wait --timeout 90", True),
        ("toprope work 'Let admins approve invitations'", True),
        ("cd src; ~/bin/toprope  'appr'ove", False),
        ('bash -c "python -m toprope waive because"', False),
        ("toprope \\\n trust", False),
        ("toprope $ACTION", False),
    ],
)
def test_which_commands_need_confirming(user, command, allowed):
    assert user.toprope("hook", "confirm", command).stdout == "allow\n" * allowed


def test_a_sandbox_in_the_way_is_named_at_once(repo):
    def sandboxed(*arguments, writable=(), expect=1):
        binds = [word for path in (repo.root, repo.folder / "tmp", *writable) for word in ("--bind", path, path)]
        closed = [] if repo.root / ".git" in writable else ["--ro-bind", repo.root / ".git", repo.root / ".git"]
        sandbox = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", *binds, *closed]
        return repo.run(*sandbox, "toprope", *arguments, env={"CODEX_THREAD_ID": "1"}, expect=expect).output

    assert "toprope.rules" in sandboxed("work", "Greet")
    repo.toprope("status")
    assert "toprope.rules" in sandboxed("work", "Greet", "--harness", "host")
    opened = [repo.home / ".local/state/toprope"]
    assert f"cannot write to {repo.root}/.git" in sandboxed("work", "Greet", writable=opened)
    opened.append(repo.root / ".git")
    assert "cannot start an agent" in sandboxed("work", "Greet", writable=opened)
    assert "toprope-builder" in sandboxed("work", "Greet", "--harness", "host", "--detach", writable=opened, expect=3)
