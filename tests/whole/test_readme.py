"""The README, typed word for word into a terminal. `.ci/installs` does the same for its first block."""

import re
from pathlib import Path

from support.planning import ready_to_plan

README = (Path(__file__).parents[2] / "README.md").read_text()
_, COMMANDS, GATE = re.findall(r"(?s)```\w*\n(.*?)```", README)
DIAGNOSIS = {"title": "Keep the last row", "chain": [{"note": "It stops one short"}], "fix": "Go one further."}


def timeless(text):
    return re.sub(r"\(\d\.\ds\)", "", text).splitlines()


def test_the_gate_is_the_demos(terminal):
    terminal.type("toprope demo")
    screen = iter(timeless(terminal.wait_for("q later")))
    assert [line for line in timeless(GATE) if line not in screen] == []


def test_each_command_does_what_its_comment_says(repo, hub, terminal):
    ready_to_plan(repo).agent("builder", "echo hello >> hello.txt")
    repo.agent("debugger", {"result": DIAGNOSIS})
    (repo.home / ".claude").mkdir()
    dialogues = [
        {"Commit this change?": "a"},
        {"Approve this plan?": "a", "Settled. Pick one": "stop here"},
        {"What now?": "stop"},
        {"Ship 1 commit?": "a"},
        {"Write .toprope/config.yaml?": "a", "Where should the skills go": "1", "in user scope?": "a"},
    ]
    for number, (line, dialogue) in enumerate(zip(COMMANDS.splitlines(), dialogues, strict=True), 1):
        terminal.type(line)
        for question, answer in dialogue.items():
            terminal.wait_for_prompt(question)
            terminal.type(answer)
        terminal.wait_for("  done  ", times=number)
    assert "Opened" in terminal.wait_for("type /toprope-plan") and hub.tip(hub.pulls[1]["headRefName"])
    assert (repo.home / ".claude/skills/toprope-work/SKILL.md").exists()
