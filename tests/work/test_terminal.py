"""What a person sees and types."""

from support.scripted import found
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
    eventually(lambda: "sleep" not in [process.name() for process in repo.processes()])
    terminal.type("toprope resume; echo exit $?")
    terminal.wait_for("q later")
    terminal.type("q")
    terminal.wait_for("exit 3")


def test_the_demo(user):
    done = user.toprope("demo", "--json")
    assert "calls no model" in done.stderr and "unittest -q failed" in done.stderr
    assert [finding["status"] for finding in done.json["gate"]["findings"]] == ["fixed", "suggested"]
    assert user.toprope("approve", done.json["run"]).stdout.count("Committed") == 1


def test_help_and_mistakes(user):
    assert "Runs:" in user.toprope("--help").stdout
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
