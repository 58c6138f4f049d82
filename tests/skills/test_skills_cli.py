"""One team can use both tools: each direction, against the real `skills` CLI, on local sources."""

import json
import shutil

import pytest
from support.clis import link_program
from support.skills import commit_all, contents, write_skill
from support.user import TOOLS

BOTH = ("-a", "claude-code", "codex")
OURS = {"commit", "installedHash", "agents", "mode"}


@pytest.fixture
def peer(user, source):
    link_program(user, "node")
    link_program(user, "skills", TOOLS / "skills/node_modules/.bin")
    for name in ("metadata.json", "a_b.md", "A-b.md", "a/b.md", "a10", "a2", "__pycache__/x.pyc", "node_modules/x.js"):
        user.write(source / "skills/alpha" / name, name)
    (source / "skills/alpha/linked.md").symlink_to("a_b.md")
    write_skill(user, source / "skills/odd", "Odd Name_1")
    quiet = {"DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
    return lambda *arguments, **options: user.run("skills", *arguments, env=quiet, **options)


@pytest.mark.parametrize("flags", [BOTH, ("-a", "claude-code"), (*BOTH, "--copy")])
def test_both_write_the_same_files_and_lock(user, skill, peer, flags):
    (theirs := user.folder / "theirs").mkdir()
    peer("add", "../source", "-y", *flags, cwd=theirs)
    skill("add", "../source", "-y", *flags)
    files, their_files = contents(user.cwd), contents(theirs)
    lock = json.loads(files.pop("skills-lock.json"))
    lock["skills"] = {name: {k: v for k, v in e.items() if k not in OURS} for name, e in lock["skills"].items()}
    assert their_files == files | {"skills-lock.json": (json.dumps(lock, indent=2) + "\n").encode()}


def test_it_lists_restores_and_removes_what_we_installed(user, skill, peer, source, locked):
    repository = shutil.copytree(source, user.folder / "tools.git", symlinks=True)
    commit_all(user, repository)
    skill("add", f"file://{repository}", "-y", *BOTH)
    ours, files = locked(), contents(user.cwd / ".agents")
    fields = ("name", "path", "scope", "source", "sourceUrl", "sourceType")
    listed = [sorted([row[key] for key in fields] for row in tool("list", "--json").json) for tool in (peer, skill)]
    assert listed[0] == listed[1] and len(listed[0]) == 3
    peer("remove", "beta", "-y")
    assert locked() == {name: entry for name, entry in ours.items() if name != "beta"}
    skill("check")
    user.sh("rm -r .agents")
    peer("experimental_install")
    assert contents(user.cwd / ".agents") == {path: text for path, text in files.items() if "beta" not in path}
    assert locked()["alpha"] == {key: value for key, value in ours["alpha"].items() if key not in OURS}


def test_we_check_restore_update_and_remove_what_it_installed(user, skill, peer, source, locked):
    (user.home / ".claude").mkdir()
    write_skill(user, source / "skills/accented", "café")
    peer("add", "../source", "-y", *BOTH)
    installed = contents(user.cwd)
    skill("check")
    user.sh("rm -r .claude .agents/skills/alpha")
    skill("restore")
    assert contents(user.cwd) == installed
    write_skill(user, source / "skills/beta", body="Newer.")
    assert {row["name"] for row in skill("update", "--json").json if row["status"] == "updated"} == {"beta"}
    skill("check")
    skill("remove", "--all")
    assert (contents(user.cwd).keys(), locked()) == ({"skills-lock.json"}, {})


def test_either_tool_takes_over_a_source_with_ignored_files(user, skill, peer, source):
    user.write(source / ".gitignore", ".env\n__pycache__\n")
    user.write(source / "skills/alpha/.env", "SECRET")
    commit_all(user, source)
    skill("add", "../source", "-s", "alpha")
    assert "SECRET" not in str(contents(user.cwd))
    assert [row["source"] for row in peer("list", "--json").json] == [str(source)]
    peer("experimental_install")  # It copies and pins everything.
    for command in ("check", "restore", "update", "check"):
        skill(command)
    skill("update", "--force")
    assert "SECRET" not in str(contents(user.cwd))


def test_the_users_lock_is_shared_too(user, skill, peer, source, locked):
    file = user.home / ".agents/.skill-lock.json"
    peer("add", source, "-g", "-y", "-s", "alpha", *BOTH)
    theirs = locked(file)["alpha"]
    skill("check", "-g")
    skill("remove", "-g", "alpha")
    skill("add", source, "-g", "-y", *BOTH)
    ours = locked(file)["alpha"]
    assert {key for key in theirs if theirs[key] != ours[key]} <= {"installedAt", "updatedAt"}
    assert {row["source"] for row in peer("list", "-g", "--json").json} == {str(source)}
    peer("remove", "beta", "-g", "-y")
    assert locked(file)["alpha"] == ours and "beta" not in locked(file)


def test_a_users_entry_from_github_is_checked_by_its_tree_id(user, skill, source, hosted, locked):
    file = user.home / ".agents/.skill-lock.json"
    skill("add", "acme/tools@alpha", "-g")
    entry = {key: value for key, value in locked(file)["alpha"].items() if key not in {*OURS, "computedHash"}}
    assert entry["skillFolderHash"] == user.git("rev-parse", "HEAD:skills/alpha", cwd=source)
    user.write(file, json.dumps({"version": 3, "skills": {"alpha": entry}}))
    skill("check", "-g")
    user.write(user.home / ".agents/skills/alpha/mine.md", "Mine.")
    skill("check", "-g", expect=1)
    skill("restore", "-g", "--force")
