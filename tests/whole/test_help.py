import re
import shlex
import shutil
from pathlib import Path

import click
import generate
import pytest

from toprope.cli.main import toprope

ROOT = Path(__file__).parents[2]
CONTEXTS = list(generate.commands_under(click.Context(toprope, info_name="toprope")))


def test_the_reference_pages_match_the_code():
    stale = [name for name, text in generate.pages().items() if (ROOT / "docs" / name).read_text() != text]
    assert not stale, "run `make docs`"


def test_every_link_in_the_docs_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    for page in pages:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"
    assert [page.name for page in pages[1:] if f"(docs/{page.name})" not in pages[0].read_text()] == []


def test_every_command_takes_json_and_has_an_example_that_parses():
    for context in CONTEXTS:
        command = context.command
        assert command.epilog and command.epilog.startswith("Example: "), context.command_path
        if not isinstance(command, click.Group):
            assert "--json" in [flag for option in command.params for flag in option.opts], context.command_path
            words = shlex.split(re.search(r"toprope ([^|)]*)", command.epilog)[1])
            command.make_context(context.info_name, words[context.command_path.count(" ") :], context.parent)


def test_help_is_grouped_and_fits_a_narrow_terminal(user):
    lines = user.toprope("--help", env={"COLUMNS": "52"}).stdout.splitlines()
    assert {"Flows:", "Runs:", "Sandboxes:", "Skills:", "Set-up:"} <= set(lines) and max(map(len, lines)) <= 52


def test_a_closed_pipe_ends_a_command_quietly(repo):
    repo.agent("builder", "seq 200000 > hello.txt")
    repo.work("--quick")
    for command in ("diff", "log --full", "status", "--help"):
        assert repo.run("sh", "-c", f"toprope {command} | head -c 1").stderr == ""


def test_an_endless_pipe_is_refused(repo):
    assert "limit of 4 MB" in repo.run("sh", "-c", "yes | toprope work --file -", expect=2).stderr


def test_no_color_leaves_a_terminal_without_colours(repo, terminal):
    terminal.type("NO_COLOR=1 toprope work Greet")
    terminal.wait_for("q later")
    assert not re.search(r"\x1b\[(\d+;)*(3|9)\d", terminal.tmux("capture-pane", "-p", "-e", "-S", "-500"))


def test_a_narrow_terminal_breaks_a_gate_between_words(repo, terminal):
    repo.agent("builder", ("echo hello > hello.txt", {"summary": "Everybody is welcomed warmly now. " * 3}))
    terminal.tmux("resize-window", "-x", 40)
    terminal.type("toprope work Greet")
    lines = terminal.wait_for("q later").splitlines()
    assert "    Everybody is welcomed warmly now." in lines and "e edit message   c cancel   q later" in lines


def test_bash_completes_commands_options_runs_and_files(repo, terminal):
    run = repo.work()["run"]
    repo.toprope("task", "create", "Later")
    repo.toprope("sandbox", "add", "topic")
    terminal.type("bash --norc")
    terminal.type('eval "$(toprope completion bash)"; echo "re"ady')
    terminal.wait_for("ready")
    completions = {
        "toprope appr": "toprope approve",
        "toprope skill val": "toprope skill validate",
        "toprope work --harn": "toprope work --harness",
        "toprope work --harness cl": "toprope work --harness claude",
        "toprope work not": "toprope work notes.txt",
        "toprope work branch:c": "toprope work branch:current",
        "toprope ship mode:auto merge:": "toprope ship mode:auto merge:o",
        "toprope work --harness=co": "toprope work --harness=codex",
        "toprope s rm ": "toprope s rm topic",
        "toprope task start ": "toprope task start 1",
        "toprope workflow run rev": "toprope workflow run review-changes",
        "toprope diff ": f"toprope diff {run}",
    }
    for typed, completed in completions.items():
        terminal.press("C-u")
        terminal.tmux("send-keys", "-l", f"{typed}\t")
        terminal.wait_for(completed)


def test_zsh_completes(repo, terminal):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    terminal.type("zsh -f")
    terminal.type('autoload compinit; compinit -u; eval "$(toprope completion zsh)"; echo "re"ady')
    terminal.wait_for("ready")
    terminal.tmux("send-keys", "-l", "toprope skill val\t")
    terminal.wait_for("toprope skill validate")
    terminal.press("C-u")
    terminal.tmux("send-keys", "-l", "toprope work branch:c\t")
    terminal.wait_for("toprope work branch:current")
    terminal.tmux("send-keys", "-l", " --effort=h\t")
    terminal.wait_for("--effort=high")


def test_fish_completes_with_whole_descriptions(repo):
    if not shutil.which("fish"):
        pytest.skip("fish is not installed")
    offered = repo.run("fish", "-Nc", "toprope completion fish | source; complete -C 'toprope lf'").stdout
    assert offered.startswith("lfg\tBuild every phase, each with")
    repo.toprope("sandbox", "add", "topic")
    assert "topic" in repo.run("fish", "-Nc", "toprope completion fish | source; complete -C 'toprope s rm '").stdout
