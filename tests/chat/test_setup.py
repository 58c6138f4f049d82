"""Installing the suite with `setup`, checking it, and taking it out."""

import json
import tomllib

import pytest
from support.scripted import shown
from support.user import SOURCE

from toprope.harness.places import PLACES

SETTINGS = '{\n    "env": {"ANTHROPIC_API_KEY": "s3cret"},\n    "permissions": {"allow": ["Bash(make:*)"]}\n}'


@pytest.fixture
def repo(repo):
    for places in PLACES.values():
        (repo.home / places.home_name).mkdir(parents=True)
    repo.write(repo.home / ".claude/settings.json", SETTINGS)
    repo.toprope("setup", "--trust")
    repo.sh("git add -A; git commit -qm 'Add the config'")
    return repo


def contents(folder):
    paths = (path for path in folder.rglob("*") if not {".local", ".git"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def test_user_scope_is_shown_installed_checked_and_removed_exactly(repo):
    before = contents(repo.home)
    assert repo.drive("setup", expect=3)["gate"]["options"][0] == "user (recommended)"
    run = repo.drive("answer", "1", expect=3)
    assert "Bash(toprope approve:*)" in shown(run) and "s3cret" not in shown(run) and contents(repo.home) == before
    said = repo.approve()["result"]["text"]
    assert f"claude loads {repo.home}/.claude/skills" in said and f"codex loads {repo.home}/.agents/skills" in said
    assert "toprope-work" in json.loads(repo.read(repo.home / ".agents/.skill-lock.json"))["skills"]
    rules = json.loads(repo.read(repo.home / ".claude/settings.json"))["permissions"]
    assert rules["allow"][0] == "Bash(make:*)" and not any("toprope run" in rule for rule in rules["allow"])
    assert "installed in user scope" in repo.drive("setup", expect=0)["result"]["text"]
    repo.toprope("setup", "mode:check")

    skill = repo.home / ".agents/skills/toprope-work/SKILL.md"
    text = skill.read_text()
    skill.write_text("Mine.")
    assert "toprope-work has been edited" in repo.toprope("setup", "mode:check", expect=1).stdout
    repo.drive("setup", "--remove", expect=3)
    assert "Kept toprope-work" in repo.approve()["result"]["text"] and skill.read_text() == "Mine."
    assert list(skill.parent.parent.iterdir()) == [skill.parent]
    skill.write_text(text)
    repo.toprope("setup", "--remove", "--trust")
    assert contents(repo.home) == before


def test_project_scope_ignores_the_links_offers_a_commit_and_says_which_copy_wins(repo):
    repo.write(".gitignore", "build")
    repo.sh("git add -A; git commit -qm Ignore; echo mine >> notes.txt")
    before = contents(repo.root)
    repo.drive("setup", "--scope", "project", expect=3)
    assert repo.approve(expect=3)["gate"]["title"] == "Commit these?"
    repo.approve()
    assert {"skills-lock.json", ".agents/skills/toprope-plan/SKILL.md", ".gitignore"} <= set(repo.committed_files())
    assert (
        repo.git("status", "--porcelain") == " M notes.txt" and (repo.root / ".claude/skills/toprope-plan").is_symlink()
    )

    said = repo.drive("setup", "--scope", "user", "--trust", expect=0)["result"]["text"]
    assert f"claude loads {repo.home}/.claude/skills" in said and f"gemini loads {repo.root}/.agents/skills" in said
    repo.toprope("setup", "--remove", "--scope", "project", "--trust")
    assert contents(repo.root) == before and (repo.home / ".agents/skills/toprope-plan").exists()


def test_skills_from_another_version_are_named_and_updated(repo):
    repo.sh(f"cp -r '{SOURCE}/toprope/suite/skills' ../old; echo Old. >> ../old/toprope-plan/SKILL.md")
    repo.toprope("skill", "add", "../old", "-g", "-y")
    assert "another version" in repo.toprope("setup", "mode:check", expect=1).stdout
    repo.drive("setup", expect=3)
    repo.drive("answer", "skills only", expect=0)
    repo.toprope("setup", "mode:check")
    assert repo.read(repo.home / ".claude/settings.json") == SETTINGS


def test_broken_or_newly_edited_settings_are_left_alone_and_host_gets_subagents(repo):
    repo.configure(harness="host")
    repo.write(repo.home / ".gemini/settings.json", "{broken")
    assert "Skipped the settings of gemini" in shown(repo.drive("setup", "--scope", "user", expect=3))
    repo.write(repo.home / ".claude/settings.json", '{"model": "mine"}')
    repo.approve(expect=3)
    repo.approve()
    assert json.loads(repo.read(repo.home / ".claude/settings.json"))["model"] == "mine"
    assert repo.read(repo.home / ".gemini/settings.json") == "{broken"

    prompt = (SOURCE / "toprope/flows/prompts/reviewer.md").read_text().strip()
    for folder in (".claude", ".pi/agent"):
        reviewer, builder = (
            repo.read(repo.home / folder / f"agents/toprope-{role}.md") for role in ("reviewer", "builder")
        )
        assert prompt in reviewer and "\ntools: " in reviewer and "\ntools: " not in builder
    reviewer = tomllib.loads(repo.read(repo.home / ".codex/agents/toprope-reviewer.toml"))
    assert prompt in reviewer["developer_instructions"] and reviewer["sandbox_mode"] == "read-only"


def test_at_a_terminal_each_option_is_its_number(repo, terminal):
    terminal.type("toprope setup")
    terminal.wait_for("Your answer")
    terminal.type("1")
    terminal.wait_for("make these changes")
    terminal.type("2")
    terminal.wait_for("needs nothing added")
    assert not (repo.home / ".agents").exists()


def test_the_offered_commit_takes_no_edit_of_the_users_and_no_path_of_this_machine(repo):
    repo.write(".claude/settings.json", '{"env": {"KEY": "private"}}')
    repo.drive("setup", "--scope", "project", expect=3)
    assert "uncommitted edits before\n.claude/settings.json" in shown(repo.approve(expect=3))
    repo.sh("echo private >> .gitignore")
    repo.approve()
    assert not {".claude/settings.json", ".gitignore"} & set(repo.committed_files())
    assert "src/" not in repo.read("skills-lock.json")
    repo.sh("git clone -q . ../far/away")
    for command in ("restore", "check"):
        repo.toprope("skill", command, cwd=repo.folder / "far/away")


def test_settings_that_cannot_take_the_rules_are_drift(repo):
    repo.write(repo.home / ".config/opencode/opencode.json", '{"permission": {"bash": "allow"}}')
    repo.toprope("setup", "--scope", "user", "--trust")
    assert '{"*": "allow"}' in repo.toprope("setup", "mode:check", expect=1).stdout


def test_setup_and_learn_leave_nothing_behind_in_either_order(repo):
    before = contents(repo.home)
    repo.sh("toprope setup --scope user --trust; toprope learn on; toprope setup --remove --trust; toprope learn off")
    assert contents(repo.home) == before
