import json
import os
import shutil
from pathlib import Path

import pytest
from support.skills import commit_all, contents, manifest, write_skill

from toprope.base.errors import UsageError
from toprope.skills.install.sources import parse_source

BOTH = ("-a", "claude-code", "codex")
VECTOR = Path(__file__).with_name("hash-vector")
GITHUB = "https://github.com/o/r.git"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("o/r", ("github", GITHUB, "", "", "")),
        ("o/r/a/b@x#feature/y", ("github", GITHUB, "feature/y", "a/b", "x")),
        ("github:o/r.git#v1@x", ("github", GITHUB, "v1", "", "x")),
        ("https://github.com/o/r/tree/main/a/b", ("github", GITHUB, "main", "a/b", "")),
        ("https://github.com/o/r/blob/main/a/SKILL.md", ("github", GITHUB, "main", "a", "")),
        ("https://gitlab.com/g/o/r/-/tree/v1/a", ("gitlab", "https://gitlab.com/g/o/r.git", "v1", "a", "")),
        ("git@host.test:o/r.git#v1", ("git", "git@host.test:o/r.git", "v1", "", "")),
        ("../a#b", ("local", "/a#b", "", "", "")),
        ("o/r/../x", None),
        ("o/r#--upload-pack=x", None),
        ("--upload-pack=x", None),
        ("ext::sh", None),
        ("./a\0", None),
        ("", None),
    ],
)
def test_sources_are_read_as_the_skills_cli_reads_them(typed, meant, monkeypatch):
    monkeypatch.delenv("GH_HOST", raising=False)
    if meant:
        assert parse_source(typed, Path("/project")) == meant
    else:
        with pytest.raises(UsageError):
            parse_source(typed, Path("/project"))


def test_a_gitlab_source_is_pinned_and_restored(user, skill, source, hosted, locked):
    user.git("config", "--global", "--add", f"url.file://{source}.insteadOf", "https://gitlab.com/g/o/r.git")
    skill("add", "https://gitlab.com/g/o/r/-/tree/main/skills/beta")
    assert (locked()["beta"]["sourceType"], locked()["beta"]["commit"]) == ("gitlab", hosted)
    shutil.rmtree(user.cwd / ".agents")
    skill("restore")
    assert user.read(".agents/skills/beta/SKILL.md") == manifest("beta")


def test_below_a_projects_lock_update_leaves_the_users_skills_alone(user, skill, source):
    skill("add", source, "-y", "-g")
    skill("add", source, "-y")
    write_skill(user, source / "skills/beta", body="Newer.")
    before, below = contents(user.home / ".agents"), user.write("src/app.txt", "").parent
    assert "or with -g" in skill("update", cwd=below, expect=1).stderr and contents(user.home / ".agents") == before
    assert "nothing was checked" in skill("check", cwd=below).stdout


def test_in_a_subfolder_each_command_names_the_projects_lock(user, skill, source):
    user.git("init")
    skill("add", source, "-y")
    lock, user.cwd = str(user.cwd / "skills-lock.json"), user.write("src/deep/app.txt", "").parent
    assert lock in skill("list").stderr and lock in skill("check", "--json", expect=1).json["error"]
    for command in (["check"], ["remove", "beta"], ["restore"], ["update"], ["add", source, "-s", "beta"]):
        assert lock in skill(*command, expect=1).stderr
    assert os.listdir(user.cwd) == ["app.txt"]
    assert lock in skill("add", source, "-s", "beta", "-p").stderr
    assert "1 locked skill" in skill("check").stdout
    user.git("init", "../nested")
    assert skill("add", source, "-s", "beta", cwd=user.cwd / "../nested").stderr == ""


def test_at_a_terminal_add_asks_before_a_second_lock(repo, terminal):
    repo.toprope("skill", "add", alpha := write_skill(repo, "../source/alpha"))
    terminal.type(f"mkdir below; cd below; toprope skill add {alpha}")
    terminal.wait_for("Start a second one here?")
    terminal.type("y")
    terminal.wait_for("installed alpha")


def test_remove_points_to_a_skill_that_only_the_user_has(skill, source):
    skill("add", source, "-y", "-g")
    said = skill("remove", "beta", expect=1).stderr
    assert "has no skills-lock.json" in said and "add -g" in said


def test_the_content_hash_is_that_of_the_vector(skill, source, locked):
    skill("add", VECTOR / "vector-skill")
    assert (
        locked()["vector-skill"]["computedHash"] == json.loads((VECTOR / "expected.json").read_text())["computedHash"]
    )


def test_only_named_or_present_agents_get_files(user, skill, source):
    assert "alpha, beta" in skill("add", source, expect=1).stderr
    assert "Did you mean `codex`?" in skill("add", source, "-y", "-a", "codx", expect=1).stderr
    assert [row["name"] for row in skill("add", source, "--list", "--json").json] == ["alpha", "beta"]
    assert os.listdir(user.cwd) == []
    skill("add", "-a", "claude-code", source, "-s", "beta")
    assert contents(user.cwd).keys() == {".claude/skills/beta/SKILL.md", "skills-lock.json"}
    (user.home / ".codeium/windsurf").mkdir(parents=True)
    skill("add", source, "--all", "-g")
    assert sorted(os.listdir(user.home)) == [".agents", ".codeium", ".gitconfig", ".local"]
    assert os.readlink(user.home / ".codeium/windsurf/skills/beta") == "../../../.agents/skills/beta"
    assert os.access(user.home / ".agents/skills/alpha/scripts/run.sh", os.X_OK)


def test_discovery_takes_the_usual_places_and_says_what_it_skips(user, skill, source):
    write_skill(user, source / "skills/group/nested")
    write_skill(user, source / "skills/hidden", extra="metadata:\n  internal: true\n")
    write_skill(user, source / "skills/twin", "beta")
    write_skill(user, source / "plugins/p/skills/plugged")
    write_skill(user, source / "examples/far/away")
    user.write(source / "skills/broken/SKILL.md", "No frontmatter.")
    user.write(source / ".claude-plugin/marketplace.json", '{"plugins": [{"source": "./plugins/p"}]}')
    done = skill("add", source, "-y", "--json")
    assert [row["name"] for row in done.json] == ["alpha", "beta", "nested", "plugged"]
    assert "Skipped skills/broken" in done.stderr and "Skipped skills/twin" in done.stderr
    skill("add", source, "-s", "away", expect=1)
    skill("add", source, "-s", "away", "hidden", "--full-depth")
    skill("restore")


def test_restore_gives_the_pinned_commit_and_every_link(user, skill, source, hosted, locked):
    skill("add", "acme/tools@alpha", *BOTH)
    entry, installed = locked()["alpha"], contents(user.cwd)
    assert (entry["source"], entry["sourceType"], entry["skillPath"], entry["commit"]) == (
        "acme/tools",
        "github",
        "skills/alpha/SKILL.md",
        hosted,
    )
    write_skill(user, source / "skills/alpha", body="Newer.")
    commit_all(user, source)
    user.sh("rm -r .agents .claude")
    assert [item["kind"] for item in skill("check", "--json", expect=1).json["drift"]] == ["missing", "missing"]
    skill("experimental_install")
    assert contents(user.cwd) == installed
    skill("restore", "-a", "windsurf")
    assert locked()["alpha"] == entry | {"agents": ["claude-code", "codex", "windsurf"]}
    skill("check")

    user.sh(f"rm -r .agents .claude; sed -i.old s/{entry['computedHash']}/{'0' * 64}/ skills-lock.json; rm *.old")
    before = contents(user.cwd)
    assert "does not match the lock" in skill("restore", expect=1).stderr
    assert contents(user.cwd) == before


def test_a_ref_is_followed_and_a_short_commit_is_found(user, skill, source, hosted, locked):
    user.git("tag", "-am", "One", "v1", cwd=source)
    write_skill(user, source / "skills/beta", body="Newer.")
    commit_all(user, source)
    skill("add", f"file://{source}#v1@beta")
    skill("add", f"acme/tools/skills/alpha#{hosted[:8]}")
    assert [(entry["ref"], entry["commit"]) for entry in locked().values()] == [(hosted[:8], hosted), ("v1", hosted)]
    assert [row["status"] for row in skill("update", "--json").json] == ["unchanged", "unchanged"]
    assert "Cannot fetch v2" in skill("add", "acme/tools#v2", expect=1).stderr
    assert os.listdir(user.folder / "tmp") == []


def test_update_shows_the_change_and_keeps_agents_and_mode(user, skill, source, hosted, locked):
    skill("add", "acme/tools", "-y", "--copy", *BOTH)
    old_lock, before = user.read("skills-lock.json"), contents(user.cwd)
    user.sh("git mv skills/alpha skills/moved; rm -r skills/moved/scripts", cwd=source)
    write_skill(user, source / "skills/moved", "alpha", body="Newer.\n")
    newer = commit_all(user, source)
    shown = skill("update", "--dry-run").stdout
    assert "  -Do it.\n  +Newer.\n" in shown and "alpha/scripts/run.sh: removed" in shown
    assert contents(user.cwd) == before
    rows = skill("update", "--json").json
    assert [(row["status"], row["commit"]) for row in rows] == [("updated", newer), ("unchanged", hosted)]
    assert contents(user.cwd / ".claude") == contents(user.cwd / ".agents")
    assert "Newer." in user.read(".claude/skills/alpha/SKILL.md")

    # As after a `git pull`: the lock has moved, and the copy that it left behind is nobody's edit.
    user.write("skills-lock.json", old_lock)
    assert {item["kind"] for item in skill("check", "--json", expect=1).json["drift"]} == {"outdated"}
    skill("restore")
    assert contents(user.cwd) == before


def test_check_reports_drift_and_writes_nothing(user, skill, source):
    skill("add", source, "-y", *BOTH)
    user.write(".agents/skills/alpha/scripts/__pycache__/x.pyc", "")
    skill("check")
    user.write(".agents/skills/alpha/mine.md", "Mine.")
    user.write(source / "skills/beta/new.md", "New.")
    user.sh("ln -sfn nowhere .claude/skills/beta")
    shutil.rmtree(user.home / ".local")
    before = contents(user.folder)
    drift = skill("check", "--json", expect=1).json["drift"]
    assert [(item["name"], item["kind"]) for item in drift] == [
        ("alpha", "edited"),
        ("beta", "source"),
        ("beta", "link"),
    ]
    assert ".agents/skills/alpha has been edited" in skill("check", expect=1).stdout
    assert contents(user.folder) == before and not (user.home / ".local").exists()


def test_a_clone_with_other_line_ends_has_no_edits(user, skill, source):
    user.write(source / "skills/alpha/run.bat", "rem\r\n")
    user.write(source / "skills/alpha/logo.bin", "\0\r\n")
    write_skill(user, "tools/own")
    skill("add", source, "-y", *BOTH)
    skill("add", "./tools/own", *BOTH)
    commit_all(user, user.cwd)
    user.git("clone", "-c", "core.autocrlf=true", ".", "../clone")
    user.cwd = user.folder / "clone"
    assert b"\r\n" in contents(user.cwd)[".agents/skills/beta/SKILL.md"]
    for command in ("check", "restore", "check"):
        skill(command)
    user.write(".agents/skills/alpha/logo.bin", "\0\n")
    assert "alpha has been edited" in skill("check", expect=1).stdout


@pytest.mark.parametrize("target", ["../../dotfiles/deep/skills", "../.agents/skills"])
def test_links_work_when_the_agents_folder_is_a_link(user, skill, source, target):
    user.sh(f"mkdir -p .claude ../dotfiles/deep/skills; ln -s {target} .claude/skills")
    skill("add", source, "-y", *BOTH)
    assert user.read(".claude/skills/beta/SKILL.md") == user.read(".agents/skills/beta/SKILL.md") == manifest("beta")
    skill("check")
    skill("remove", "--all")
    assert os.listdir(user.cwd / ".claude/skills") == []


def test_removing_for_one_agent_leaves_the_others_theirs(user, skill, source, locked):
    skill("add", source, "-s", "beta", "-a", "claude-code")
    skill("add", source, "-s", "beta", "-a", "codex", "windsurf")
    assert (user.cwd / ".claude/skills/beta").is_symlink()
    skill("remove", "beta", "-a", "codex", "windsurf")
    assert contents(user.cwd).keys() == {".claude/skills/beta/SKILL.md", "skills-lock.json"}
    assert locked()["beta"]["agents"] == ["claude-code"]
    skill("rm", "beta")
    assert (contents(user.cwd).keys(), locked()) == ({"skills-lock.json"}, {})


def test_a_shared_folder_is_not_emptied_for_one_of_its_agents(user, skill, source):
    user.sh("mkdir -p .claude .agents/skills; ln -s ../.agents/skills .claude/skills")
    skill("add", source, "-y", *BOTH, "cursor")
    before = contents(user.cwd)
    for agents in (["claude-code"], ["claude-code", "codex"]):
        said = skill("remove", "beta", "-a", *agents, expect=1).stderr
        assert "is shared" in said and "leave out -a" in said and contents(user.cwd) == before
    skill("remove", "beta", *BOTH, "cursor")


@pytest.mark.parametrize("others", [["claude-code"], ["claude-code", "windsurf"]])
def test_remove_names_only_what_is_gone(user, skill, source, others):
    skill("add", source, "-y", "-a", "codex", "universal", *others)
    assert skill("remove", "beta", "-a", "codex").stdout.startswith("removed   beta  .agents/skills/beta (kept for Cl")
    assert skill("remove", "alpha", "-a", "codex", "--json").json[0]["path"].endswith(".agents/skills/alpha")
    assert os.listdir(user.cwd / ".agents/skills") == [] and user.read(".claude/skills/beta/SKILL.md")
    skill("check")


def test_list_says_which_copy_each_harness_loads(user, skill, source):
    (user.home / ".codex").mkdir()
    skill("add", source, "-y", *BOTH)
    skill("add", source, "-s", "beta", "-g", *BOTH)
    write_skill(user, ".claude/skills/mine")
    alpha, beta, mine = skill("list", "--json").json
    assert (alpha["agents"], alpha["source"], alpha["scope"], alpha["loads"]) == (
        ["Claude Code", "Codex"],
        "../source",
        "project",
        {},
    )
    scopes = {harness: load["scope"] for harness, load in beta["loads"].items()}
    assert scopes == {"claude": "global", "codex": "both", "pi": "project", "opencode": "both", "gemini": "project"}
    assert (mine["agents"], mine["source"]) == (["Claude Code"], None)
    assert "claude loads the global copy, ~/.claude/skills/beta" in skill("ls", "-g").stdout
    assert [row["name"] for row in skill("list", "-a", "codex", "--json").json] == ["alpha", "beta"]


def test_in_the_home_folder_no_skill_contests_itself(user, skill, source):
    skill("add", source, "-y", "-g", *BOTH)
    assert [row["loads"] for row in skill("list", "-g", "--json", cwd=user.home).json] == [{}, {}]


def test_the_audit_needs_no_git(user, skill, source):
    skill("add", source, "-y")
    before = contents(user.cwd)
    assert [row["name"] for row in skill("audit", "--json").json["skills"]] == ["alpha", "beta"]
    assert contents(user.cwd) == before


def test_update_brings_a_scripts_new_mode(user, skill):
    script = user.write(write_skill(user, "source/tool") / "run.sh", "true")
    skill("add", "./source", "-a", "universal")
    script.chmod(0o755)
    assert "updated" in skill("update").stdout and os.access(user.cwd / ".agents/skills/tool/run.sh", os.X_OK)
