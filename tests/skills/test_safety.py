"""Nothing of the user's is lost, and nothing of a source's reaches further than its folder."""

import itertools
import json
import os
import shutil
import signal
import sys

import pytest
from support.skills import commit_all, contents, manifest, write_skill

BOTH = ("-a", "claude-code", "codex")

# `python -c MORTAL N SIGNAL ARGUMENTS` signals itself before its Nth rename.
MORTAL = """
import itertools, os, sys
from toprope.cli.main import main
fatal, ending, renames = int(sys.argv.pop(1)), int(sys.argv.pop(1)), itertools.count(1)
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == fatal and os.kill(os.getpid(), ending))
main()
"""


def refuses(user, *arguments, saying):
    before = contents(user.cwd)
    assert saying in user.toprope("skill", *arguments, expect=1).stderr
    assert contents(user.cwd) == before


def saved(user):
    return contents(user.home / ".local/state/toprope/saved").values()


def test_a_hand_written_folder_stays_and_force_saves_it(user, skill, source):
    write_skill(user, ".claude/skills/beta", body="Mine.")
    refuses(user, "add", source, "-y", *BOTH, saying=".claude/skills/beta is a folder that was not installed")
    refuses(user, "remove", "beta", saying="has no skill `beta`")
    assert "is saved in" in skill("add", source, "-y", "--force", *BOTH).stderr
    assert list(saved(user)) == [manifest("beta", "Mine.").encode()]


def test_edits_to_an_installed_skill_stay(user, skill, source):
    skill("add", source, "-y", *BOTH)
    user.write(".claude/skills/beta/notes.md", "Mine.")
    assert [row["status"] for row in skill("update", "--json").json] == ["unchanged", "unchanged"]
    for command in (["restore"], ["remove", "--all"], ["add", source, "-y"]):
        refuses(user, *command, saying="beta has been edited")
    for name in ("alpha", "beta"):
        write_skill(user, source / "skills" / name, body="Newer.")
    assert [row["status"] for row in skill("update", "--json", expect=1).json] == ["updated", "failed"]
    assert user.read(".agents/skills/beta/notes.md") == "Mine."
    skill("update", "--force")
    assert b"Mine." in saved(user) and "Newer." in user.read(".agents/skills/beta/SKILL.md")


def test_a_name_is_not_taken_from_another_source_or_skill(user, skill, source):
    skill("add", source, "-y")
    refuses(user, "add", write_skill(user, "../other/beta"), saying="already installed from ../source")
    refuses(user, "add", write_skill(user, source / "old/beta"), saying="already installed from ../source")
    skill("add", source / "skills/beta")
    refuses(user, "add", write_skill(user, "../other/x", "Beta!"), saying="would share the folder `beta`")


def test_the_projects_own_skills_are_never_touched(user, skill, source):
    own = contents(write_skill(user, "skills/beta"))
    (user.home / ".openclaw").mkdir()
    skill("add", ".", "--all")
    refuses(user, "add", ".", "-a", "openclaw", "--force", saying="would write into the source")
    lock = json.loads(user.read("skills-lock.json"))
    del lock["skills"]["beta"]["agents"]  # As the `skills` CLI writes it.
    user.write("skills-lock.json", json.dumps(lock))
    skill("remove", "beta", "--force")
    assert (contents(user.cwd / "skills/beta"), os.listdir(user.cwd / ".agents/skills")) == (own, [])


def test_a_lock_is_kept_whether_conflicted_or_only_unfamiliar(user, skill, source):
    user.write("skills-lock.json", '{"version": 1,\n<<<<<<< HEAD\n"skills": {}\n=======\n>>>>>>> other\n}')
    for command in (["add", source, "-y"], ["restore"], ["check"]):
        refuses(user, *command, saying="skills-lock.json:2: the lock has a merge conflict")
    other = {"source": "pkg", "sourceType": "node_modules", "via": "é"}
    user.write("skills-lock.json", "\ufeff" + json.dumps({"version": 1, "note": 1, "skills": {"other": other}}))
    skill("add", source, "-y")
    lock = json.loads(user.read("skills-lock.json"))
    assert (lock["note"], lock["skills"]["other"]) == (1, other)
    assert [row["status"] for row in skill("restore", "--json", expect=1).json] == ["unchanged", "unchanged", "failed"]


def test_names_stay_apart_and_inside_the_skills_folder(user, skill, source):
    names = ["日本語", "中文", "café", "cafè", "../../out", "/日/../本", "🙂", "🙃"]
    for number, name in enumerate(names):
        write_skill(user, f"../odd/{number}", name)
    skill("add", "../odd", "-y")
    assert sorted(row["name"] for row in skill("list", "--json").json) == sorted(names)
    assert [len(path.split("/")) for path in contents(user.cwd) if path != "skills-lock.json"] == [4] * len(names)
    skill("remove", "中文")
    assert (user.cwd / ".agents/skills/日本語").is_dir()


def test_a_sources_links_reach_only_its_own_files(user, skill, source):
    secret = write_skill(user, "../private", body="SECRET")
    links = {
        "own": "SKILL.md",
        "bin": "scripts",
        "file": secret / "SKILL.md",
        "folder": secret,
        "up": "..",
        "self": ".",
    }
    for name, target in links.items():
        (source / "skills/alpha" / name).symlink_to(target)
    user.sh(f"mkdir skills/linked; ln -s {secret}/SKILL.md skills/linked; ln -s {secret} skills/away", cwd=source)
    commit_all(user, source)
    user.git("config", "--global", f"url.file://{source}.insteadOf", "https://github.com/acme/tools.git")
    assert skill("add", "acme/tools", "-y").stderr.count("Left out alpha/") == 4
    assert contents(user.cwd / ".agents/skills/alpha").keys() == {"SKILL.md", "own", "scripts/run.sh", "bin/run.sh"}
    assert "SECRET" not in str(contents(user.cwd))
    refuses(user, "add", "acme/tools/skills/away", saying="has no folder")


@pytest.mark.parametrize("committed", [True, False])
def test_what_a_local_sources_git_ignores_stays_out(user, skill, source, committed):
    user.write(source / ".gitignore", ".env\n.venv/\n/private/\n")
    commit_all(user, source) if committed else user.git("init", cwd=source)
    for name in (".env", "scripts/.env", ".venv/lib/x.py"):
        user.write(source / "skills/alpha" / name, "SECRET")
    user.sh("ln -s .venv/lib/x.py settings; ln -s scripts bin; touch new.md", cwd=source / "skills/alpha")
    skill("add", source, "-s", "alpha")
    installed = contents(user.cwd)
    assert "SECRET" not in str(installed) and ".agents/skills/alpha/new.md" in installed
    user.write(source / "skills/alpha/.env", "ANOTHER SECRET")
    skill("check")
    user.sh("rm -r .agents")
    skill("restore")
    assert skill("update", "--json").json[0]["status"] == "unchanged" and contents(user.cwd) == installed
    user.write(write_skill(user, source / "private/deep/whole") / "notes.md", "Kept.")
    skill("add", source / "private/deep/whole")
    assert user.read(".agents/skills/whole/notes.md") == "Kept."


def test_a_token_in_a_url_stays_out_of_the_lock(user, skill, source, hosted, locked):
    user.git("config", "--global", "--add", f"url.file://{source}.insteadOf", "https://me:a@token@git.test/tools")
    assert "token" not in skill("add", "https://me:token@git.test/tools#bad ref", expect=1).output
    skill("add", "https://me:a@token@git.test/tools#@beta")
    assert "token" not in user.read("skills-lock.json") and locked()["beta"]["source"] == "https://git.test/tools"


def test_a_lock_with_a_nul_in_a_path_is_malformed(user):
    user.write("skills-lock.json", '{"version": 1, "skills": {"a": {"source": "./\\u0000", "sourceType": "local"}}}')
    refuses(user, "check", saying="malformed")


def test_an_interrupted_install_leaves_the_old_state_or_the_new(user, skill, source):
    skill("add", source, "-s", "alpha", *BOTH)
    write_skill(user, source / "skills/alpha", body="Newer.")
    old, kept = contents(user.cwd), shutil.copytree(user.cwd, user.folder / "kept", symlinks=True)
    add = ("skill", "add", source, "-y", *BOTH)
    user.toprope(*add)
    new, outcomes = contents(user.cwd), set()
    for ending, every in ((signal.SIGTERM, 3), (signal.SIGKILL, 1)):
        for rename in itertools.count(1, every):
            shutil.rmtree(user.cwd)
            shutil.copytree(kept, user.cwd, symlinks=True)
            if user.run(sys.executable, "-Bc", MORTAL, rename, int(ending), *add, expect=None).returncode == 0:
                break
            if ending == signal.SIGKILL:
                if contents(user.cwd) not in (old, new):
                    assert "interrupted" in skill("check", "--json", expect=1).stdout
                skill("list")  # Any next command settles it.
            assert contents(user.cwd) in (old, new), (ending, rename)
            outcomes.add((ending, contents(user.cwd) == new))
    assert len(outcomes) == 4


def test_two_installs_at_once_both_reach_the_lock(user, source, locked):
    adding = [user.spawn("skill", "add", str(source), "-s", name) for name in ("alpha", "beta")]
    assert [process.communicate() and process.returncode for process in adding] == [0, 0]
    assert list(locked()) == ["alpha", "beta"]
