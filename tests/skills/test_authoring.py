import hashlib
import itertools
import json
import shutil
import sys
from pathlib import Path

from support.skills import contents, manifest, write_skill

from toprope.skills.authoring import BUNDLED

FULL = Path(__file__).with_name("cases") / "ok-full"
SPEC = (FULL / "spec.md").read_text()


def short_hash(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def test_status_leads_from_a_new_skill_to_a_valid_one(user, skill):
    root = user.cwd / "tidy-notes"
    assert skill("new", "tidy-notes", "--json").json == {
        "root": str(root),
        "name": "Tidy Notes",
        "created": ["spec.md"],
    }
    assert "already exists" in skill("new", "Tidy", "notes", expect=1).stderr
    user.cwd = root
    assert "[!] spec.md\n  [ ] SKILL.md\n  [ ] evals/cases/ (optional)\nNext: Fix spec.md" in skill("status").stdout
    user.write("spec.md", SPEC)
    assert skill("status", "--json").json["next"].startswith("Render SKILL.md")
    user.write("SKILL.md", manifest("tidy-notes"))
    assert "`toprope skill stamp`" in skill("status", "--json").json["next"]
    skill("stamp")
    status = skill("status", "--json").json
    assert status["spec"] == {"present": True, "path": "spec.md", "hash": short_hash(SPEC), "valid": True}
    assert (status["skill"]["stale"], status["next"]) == (False, "Run `toprope skill validate`. Evals are optional.")
    skill("validate", "--strict")
    user.write("spec.md", SPEC.replace("short", "brief"))
    assert "[~] SKILL.md" in (shown := skill("status").stdout) and "stale" in shown


def test_status_names_the_migration_for_each_kind_of_old_skill(user, skill):
    for old, step in (
        ("SPEC.md", "Migrate SPEC.md"),
        ("spec.yaml", "Migrate spec.yaml"),
        ("spec.md", "Migrate spec.md"),
        ("a", "Derive"),
    ):
        user.write(write_skill(user, f"old/{step}") / old, "# Old notes\n")
        status = skill("status", f"old/{step}", "--json").json
        assert status["next"].startswith(step)
        assert status["legacy"] == {"specYaml": old == "spec.yaml", "specMarkdown": old == "SPEC.md"}
    assert skill("status", "--json", expect=1).json["ok"] is False
    user.write(".skillet.yaml", "")
    assert skill("status", "--json").json["root"] is None


def test_stamp_changes_one_line_and_neither_crlf_nor_digits_make_it_stale(user, skill):
    specs = (f"{SPEC}<!-- {number} -->\n" for number in itertools.count())
    spec = next(spec for spec in specs if short_hash(spec).isdigit() and short_hash(spec)[0] == "0")
    around = "\ufeff---\r\nname: x\r\nspec_hash: {} # stamped\r\ndescription: d\r\n---\r\nspec_hash: 1\n".format
    user.write("x/spec.md", spec)
    file = user.write("x/SKILL.md", around("old"))
    assert skill("stamp", "x", "--json").json["changed"]
    assert file.read_bytes().decode() == around(f'"{short_hash(spec)}"')
    user.write("x/SKILL.md", around(short_hash(spec)))
    user.write("x/spec.md", spec.replace("\n", "\r\n"))
    assert skill("status", "x", "--json").json["skill"]["stale"] is False
    assert not skill("stamp", "x", "--json").json["changed"]
    user.write("x/SKILL.md", flow := "---\n{name: x, description: d}\n---\n")
    assert "cannot be set safely" in skill("stamp", "x", expect=1).stderr and file.read_text() == flow


def test_show_and_instructions_keep_skillets_fields(skill):
    shown = skill("show", FULL, "--json").json
    scenario = {
        "name": "Fresh notes",
        "line": 18,
        "when": ["an agenda", "notes are requested"],
        "then": ["they are dated", "they are short"],
    }
    text = "The agent SHALL start notes with a date."
    assert shown["spec"]["behaviors"] == [
        {"id": "dated-heading", "name": "Dated heading", "line": 14, "text": text, "scenarios": [scenario]}
    ]
    assert shown["spec"]["triggers"]["shouldNot"] == ["apply to source code comments"]
    assert shown["coverage"][0] == {"behavior": "dated-heading", "cases": ["one"]}
    assert "Constraint keep-old-notes (cases: two)" in skill("show", FULL).stdout
    told = skill("instructions", FULL, "evals", "--json").json
    assert (told["outputPath"], told["state"]["evals"]["caseCount"]) == ("evals/cases/<behavior-id>.yaml", 2)
    assert skill("instructions", "spec", "--json").json["state"] is None
    assert "named inputs" in skill("instructions", "skill").stdout


def test_every_failure_exits_one(skill):
    assert "validate" in skill(expect=1).output
    assert "restore" in skill("help").stdout
    assert "`new NAME`" in skill("create", expect=1).stderr
    for wrong in (["--nope"], ["valdate"], ["new", "!!!"], ["instructions", "poem"], ["validate", "gone"], ["add"]):
        done = skill(*wrong, "--json", expect=1)
        assert done.stderr.startswith("error: ") and "bug" not in done.stderr and done.json["ok"] is False


def test_init_installs_the_authoring_skill_and_status_notices_an_old_copy(user, skill):
    (user.home / ".claude").mkdir()
    assert skill("init", "--json").json["status"] == "skipped"
    assert contents(user.home).keys() == {".gitconfig"}
    old = shutil.copytree(BUNDLED, user.folder / "older-version")
    user.write(old / "SKILL.md", manifest("toprope-authoring", "Older advice."))
    skill("add", old, "-g")
    assert "toprope skill init" in skill("status", FULL, "--json").json["next"]
    assert skill("init", "--no-prompt", "--json").json["status"] == "installed"
    assert contents(user.home / ".claude/skills/toprope-authoring") == contents(BUNDLED)
    assert "toprope-authoring" in json.loads(user.read(user.home / ".agents/.skill-lock.json"))["skills"]
    assert skill("init", "--json").json["status"] == "already-installed"
    assert "validate" in skill("status", FULL, "--json").json["next"]
    skill("validate", "--strict", BUNDLED)


def test_at_a_terminal_init_add_and_update_ask(repo, terminal):
    for name in ("alpha", "beta"):
        write_skill(repo, f"../source/{name}")
    terminal.type("toprope skill init; toprope skill add ../source")
    terminal.wait_for("Install toprope-authoring in")
    terminal.type("n")
    terminal.wait_for("Which?")
    terminal.type("2")
    terminal.wait_for("installed beta")
    write_skill(repo, "../source/beta", body="Newer.")
    terminal.type("toprope skill update")
    assert "+Newer." in terminal.wait_for("Update 1 skill?")
    terminal.type("n")
    terminal.wait_for("Nothing was updated")
    assert contents(repo.cwd / ".agents/skills") == {"beta/SKILL.md": manifest("beta").encode()}
    assert not (repo.home / ".agents").exists()


def test_authoring_opens_no_socket_and_starts_no_program(user):
    guard = (
        "sys.addaudithook(lambda event, _: event.startswith(('socket.c', 'socket.get', 'subprocess')) and os._exit(9))"
    )
    guarded = f"import os, sys; {guard}; from toprope.__main__ import main; main()"
    for words in ("init --force", "new tidy", "status tidy", "instructions spec tidy", f"validate {FULL}"):
        assert user.run(sys.executable, "-c", guarded, "skill", *words.split()).stdout
