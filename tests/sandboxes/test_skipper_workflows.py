import shutil
from pathlib import Path

import pytest
from support.clis import link_program
from support.sandboxes import added_folder
from support.user import TOOLS, eventually

EXAMPLES = Path(__file__).with_name("skipper")


@pytest.fixture
def workflows(repo):
    """The user's own folder of Skipper workflows, with both of its examples."""
    link_program(repo, "bun", TOOLS / "bun/node_modules/.bin")
    return shutil.copytree(EXAMPLES, repo.home / ".config/skipper/workflow")


def test_both_examples_run_unchanged(repo, workflows):
    repo.script(repo.bin / "gh", 'echo "$*" >> ~/gh; case $2 in view) echo It crashes;; *) cat >> ~/gh;; esac')
    repo.agent("prompt", "echo 'It is `bad`'; exit")
    repo.write("bunfig.toml", 'preload = ["./preload.ts"]')
    repo.write("preload.ts", "console.log('untrusted')")

    repo.toprope("workflow", "run", "issue-triage", "--input", '{"issueNumber":123}')
    assert repo.prompt("prompt") == "Summarize triage for issue #123: It crashes"
    assert repo.read(repo.home / "gh").splitlines()[1:] == ["issue comment 123 --body-file -", "It is `bad`"]

    assert repo.toprope("workflow", "run", "code-review").stdout == "No local changes to review.\n"
    repo.write("notes.txt", "größer\n" * 100_000)
    assert repo.toprope("workflow", "run", "code-review").stdout == "It is `bad`\n"
    assert repo.prompt("prompt").count("+größer") == 100_000


def test_a_suspension_ends_bun_and_a_resume_repeats_neither_calls_nor_output(repo, workflows):
    repo.agent("prompt", "exit 1", "echo answer; exit")
    text = """
    export default async function (context) {
      process.stdout.write("before ");
      const [a, b] = await Promise.all([context.shell("sleep 0.1; echo a | tee -a ~/ran"), context.shell("exit 3")]);
      console.log(a.stdout.trim(), String(b.exitCode));
      try { console.log((await context.prompt("x")).trim()); } catch { await context.shell("touch ~/caught"); }
    }"""
    repo.write(workflows / "mine.ts", text)

    assert repo.toprope("workflow", "run", "mine", expect=4).stdout.startswith("before a 3\n")
    assert not repo.processes()
    assert repo.toprope("resume").stdout == "answer\n"
    assert repo.read(repo.home / "ran") == "a\n" and not (repo.home / "caught").exists()


def test_bun_does_not_outlive_a_killed_driver(repo, workflows):
    repo.write(workflows / "mine.ts", 'export default (context) => context.shell("touch ~/begun; exec sleep 1000")')
    command = repo.spawn("workflow", "run", "mine")
    eventually((repo.home / "begun").exists)
    command.kill()
    command.communicate()
    eventually(lambda: [process.info["name"] for process in repo.processes()] == ["sleep"])
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "repeat"


def test_a_repositorys_workflow_needs_trust_and_errors_name_its_line(repo, workflows):
    file = repo.write(".skipper/workflow/code-review.ts", "export default async () => {\n  (null as any).x;\n}")
    assert repo.toprope("workflow", "run", "code-review", "--json", expect=3).json["gate"]["kind"] == "trust"
    assert repo.approve(expect=1)["reason"].startswith(f"{file}:2: TypeError")
    (repo.bin / "bun").unlink()
    assert "npm install -g bun" in repo.toprope("workflow", "run", "code-review", expect=1).stderr


def test_pickers_ask_for_the_repository_the_branch_and_the_workflow(repo, workflows, terminal):
    repo.toprope("clone", repo.root)
    folder = added_folder(repo, "feature", "--repository", "repo")
    text = 'export default async (context) => console.log((await context.shell("echo in $TOPROPE_SANDBOX")).stdout)'
    repo.write(folder / ".skipper/workflow/where.ts", text)

    terminal.type("cd; toprope workflow run --trust")
    for noun, keys in (("repository", ""), ("branch", "ftr"), ("workflow", "whr")):
        terminal.wait_for(f"Pick a {noun}")
        terminal.type(keys)
    terminal.wait_for("in repo-feature")
