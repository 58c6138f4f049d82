"""What a person sees and types."""

import pytest
from support.scripted import found, shown
from support.user import eventually


def test_a_gate_is_a_prompt(repo, terminal):
    repo.agent("builder", f"echo at-work; until [ -f {repo.folder}/go ]; do sleep 0.02; done; echo hello >> hello.txt")
    repo.agent("reviewer", found("suggestion"))
    repo.script(repo.bin / "editor", 'sleep 0.01; echo "Edited by hand" > "$1"')
    terminal.type("PAGER=cat EDITOR=editor toprope work Greet; echo exit $?")
    terminal.wait_for("at-work")
    terminal.type("a")  # Too early to be an answer.
    (repo.folder / "go").touch()
    terminal.wait_for("q later")
    terminal.type("d")
    terminal.wait_for("+hello")
    terminal.type("p")
    terminal.type("F1")
    terminal.wait_for("fixed    F1")
    terminal.wait_for("q later", times=3)
    terminal.type("e")
    terminal.wait_for("Edited by hand")
    terminal.type("a")
    terminal.wait_for("exit 0")
    assert repo.git("log", "-1", "--format=%s") == "Edited by hand"
    assert repo.drive("status", expect=0)["result"]["commits"][0]["approved_via"] == "terminal"


def test_ctrl_c_at_a_terminal(repo, terminal):
    repo.agent("builder", "echo at-work; sleep 600", "echo hello > hello.txt")
    terminal.type("toprope work Greet")
    terminal.wait_for("at-work")
    terminal.press("C-c")
    terminal.wait_for("toprope resume")
    eventually(lambda: "sleep" not in [process.info["name"] for process in repo.processes()])
    terminal.type("toprope resume; echo exit $?")
    terminal.wait_for("q later")
    terminal.type("q")
    terminal.wait_for("exit 3")


def test_the_demo(user):
    done = user.toprope("demo", "--json")
    assert "calls no model" in done.stderr and "unittest -q (once more) failed" in done.stderr
    assert [finding["status"] for finding in done.json["gate"]["findings"]] == ["fixed", "suggested"]
    assert user.toprope("approve", done.json["run"]).stdout.count("Committed") == 1


def test_help_and_mistakes(user):
    assert "Runs:" in user.toprope("--help").stdout
    assert user.toprope("help", "work").stdout == user.toprope("work", "--help").stdout
    assert "Did you mean `status`?" in user.toprope("stauts", expect=2).stderr
    assert "no run" in user.toprope("approve", expect=2).stderr
    assert "no brief" in user.toprope("work", expect=2).stderr


def test_an_answer_and_a_request_are_typed_at_the_prompt(repo, terminal):
    repo.agent("builder", {"question": "Which language?"}, "echo hello >> hello.txt")
    terminal.type("toprope work Greet; echo exit $?")
    terminal.wait_for("Your answer")
    terminal.type("French")
    terminal.wait_for("q later")
    terminal.type("r")
    terminal.type("Say it twice")
    terminal.wait_for("q later", times=2)
    terminal.type("q")
    terminal.wait_for("exit 3")
    assert "French" in repo.prompt("builder", 2) and "Say it twice" in repo.prompt("builder", 3)


def test_a_request_can_be_edited_and_pasted(repo, terminal):
    terminal.type("toprope work Greet")
    terminal.wait_for("q later")
    terminal.type("yes")
    terminal.wait_for("Type one of a, r, d")
    terminal.type("r")
    terminal.wait_for("What should change")
    terminal.tmux("send-keys", "use helo", "Left", "l", "Enter")
    terminal.wait_for("request: use hello")
    terminal.wait_for("q later", times=2)
    terminal.type("r")
    terminal.wait_for("What should change", times=2)
    terminal.tmux("set-buffer", "Fix these:\n- rename foo\n\n- add a test", ";", "paste-buffer", "-p")
    terminal.wait_for("- add a test")
    terminal.press("Enter")
    terminal.wait_for("q later", times=3)
    assert "Fix these:\n- rename foo\n\n- add a test" in repo.prompt("builder")


def test_a_block_shows_its_diff_and_can_be_cancelled(repo, terminal):
    repo.configure(checks=["test ! -e hello.txt"])
    terminal.type("PAGER=cat toprope work Greet; echo exit $?")
    screen = terminal.wait_for("c cancel")
    assert "hello.txt (once more) failed" in screen and "hello.txt (without the change) passed" in screen
    terminal.type("d")
    terminal.wait_for("+hello")
    terminal.type("c")
    terminal.type("y")
    terminal.wait_for("exit 1")
    assert repo.drive("status", expect=0)["state"] == "cancelled" and "hello" in repo.read("hello.txt")


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("Add a --json flag to export", "Put them in quotes"),
        ("--sandbox fix the bug", "--sandbox=fix"),
        ("--sandbox refactor", "--sandbox=refactor"),
        ("Greet brnach:current", "Did you mean `branch:current`?"),
    ],
)
def test_words_that_would_build_the_wrong_thing_are_refused(repo, typed, said):
    assert said in repo.toprope("work", *typed.split(), expect=2).stderr
    assert repo.toprope("status", "--all", "--json").json == {"runs": []}


@pytest.mark.parametrize(
    "typed", ["--quick Use node:fs here branch:new", "Use branch:new node:fs here --quick --sandbox topic"]
)
def test_a_brief_needs_no_quotes(repo, typed):
    assert repo.drive("work", *typed.split(), expect=3)["title"] == "Use node:fs here"


def test_a_command_means_the_one_run_that_can_take_it(repo):
    repo.agent("scout", "exit 1")
    repo.drive("scout", "Where?", expect=4)
    waiting = repo.work()["run"]
    assert repo.drive("diff", expect=0)["run"] == waiting
    repo.toprope("cancel", expect=2)
    assert repo.approve()["run"] == waiting


def test_a_request_that_changed_nothing_is_shown_as_not_done(repo):
    repo.work()
    repo.agent("builder", ":")
    assert "not done F1 request: Make it blue\nseen" in shown(repo.drive("revise", "Make it blue", expect=3))
