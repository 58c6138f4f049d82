import csv
import os
import shutil
from pathlib import Path

from support.clis import install_cli
from support.model_server import Say
from support.skills import contents, manifest, write_skill

from toprope.base.yaml import Document

CASES = Path(__file__).with_name("cases")


def issues(report):
    return [issue for key in ("spec", "skill", "cases", "coverageIssues") for issue in report[key]]


def test_each_sample_gets_its_verdict(user, skill):
    with (CASES / "expected.tsv").open() as table:
        wanted = {row["name"]: row["wanted"] == "ok" for row in csv.DictReader(table, delimiter="\t")}
    for name in wanted:
        shutil.copytree(CASES / name, user.cwd / "tree" / name / "skills/tidy-notes")
    report = skill("validate", "tree", "--json", expect=1).json
    assert {Path(row["root"]).parts[-3]: row["ok"] for row in report["skills"]} == wanted
    assert all(issue["file"] and issue["line"] and issue["rule"] and issue["hint"] for issue in issues(report))
    warned = {(issue["file"].split("/")[1], issue["rule"]) for issue in issues(report)}
    assert {("stale-hash", "spec-hash-stale"), ("legacy-spec", "spec-legacy")} <= warned
    assert len({issue["file"] for issue in report["cases"] if "bad-case-schema" in issue["file"]}) == 6


def test_one_skill_keeps_skillets_fields(skill):
    good = skill("validate", "--json", cwd=CASES / "ok-full/evals/cases").json
    assert (good["ok"], good["coverageChecked"], good["behaviorIds"], good["caseCount"]) == (
        True,
        True,
        ["dated-heading"],
        2,
    )
    bad = skill("validate", CASES / "bad-case-refs/spec.md", "--json", expect=1).json
    assert [issue["message"].split(":")[0] for issue in bad["coverageIssues"]] == [
        "evals/cases/one.yaml",
        "evals/cases/two.yaml",
    ]
    broken = skill("validate", CASES / "bad-no-then", "--json", expect=1).json
    assert (broken["coverageChecked"], broken["behaviorIds"], broken["spec"][0]["severity"]) == (False, [], "error")


def test_warnings_fail_only_when_strict_and_are_shown_in_text_and_sarif(user, skill):
    write_skill(user, "my skills/plain")
    assert skill("validate", "--strict").stdout == "Checked 1 skill: no problems.\n"
    write_skill(user, "my skills/plain", body="[x](gone%1B.md)")
    assert skill("validate").stdout.splitlines()[:2] == [
        r"my skills/plain/SKILL.md:6: warning link-dead: the link to `gone\x1b.md` leads to no file.",
        "    Correct the link, or add the file.",
    ]
    (run,) = skill("validate", "--strict", "--sarif", expect=1).json["runs"]
    (result,) = run["results"]
    place = {"artifactLocation": {"uri": "my%20skills/plain/SKILL.md"}, "region": {"startLine": 6}}
    assert (result["level"], result["locations"]) == ("warning", [{"physicalLocation": place}])
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]


def test_errors_come_last_and_a_usual_hint_once(user, skill):
    user.write("a/SKILL.md", "No frontmatter.")
    write_skill(user, "b", body="[w](references\\\\r.md)\n[x](../gone.md)\n[y](../a/SKILL.md)\n")
    lines = skill("validate", expect=1).stdout.splitlines()
    assert [": ".join(line.split(": ")[:2]) for line in lines if line[0] != " "][:-1] == [
        "b/SKILL.md:6: warning link-dead",
        "b/SKILL.md:7: warning link-dead",
        "b/SKILL.md:8: warning link-outside",
        "a/SKILL.md:1: error frontmatter-missing",
    ]
    assert lines.count("    Correct the link, or add the file.") == 1


def test_a_tree_is_searched_for_skills_and_their_names_compared(user, skill):
    for number in range(120):  # Enough to be shared between processes.
        write_skill(user, f"many/s{number}")
    write_skill(user, "many/twin", "s7")
    write_skill(user, "copy/s1")
    write_skill(user, "other/s2", body="Something else.")
    user.sh("mkdir links; ln -s ../many/s3 links/s3; ln -s .. links/up")
    for ignored in ("node_modules/x/SKILL.md", "many/s1/evals/fixtures/f/SKILL.md", "docs/spec.md", "docs/skill.md"):
        user.write(ignored, "Not a skill.")
    user.write("skills/lower/skill.md", manifest("lower"))
    report = skill("validate", ".", "many/s5", "--json", expect=1).json
    assert len(report["skills"]) == 124
    assert [(issue["file"], issue["rule"], issue["severity"]) for issue in issues(report)] == [
        ("many/twin/SKILL.md", "name-folder", "warning"),
        ("many/twin/SKILL.md", "name-clash", "error"),
        ("other/s2/SKILL.md", "name-duplicate", "warning"),
        ("skills/lower/skill.md", "file-name-case", "error"),
    ]


def test_a_link_named_skills_is_followed_once_and_a_dangling_one_is_told(user, skill):
    user.write("ext/broken/SKILL.md", "No frontmatter.")
    write_skill(user, "tree/skills/own")
    user.sh(
        "mkdir .claude .agents .pi; ln -s ../../ext .claude/skills; ln -s ../../ext .pi/skills", cwd=user.cwd / "tree"
    )
    user.sh("ln -s ../skills tree/.agents/skills; ln -s ../tree ext/skills; ln -s .. ext/broken/skills")
    user.sh("ln -s gone tree/skills/lost; ln -s loop tree/skills/loop; ln -s gone tree/unrelated")
    report = skill("validate", "tree", "--json", expect=1).json
    assert [(issue["file"], issue["rule"], issue["severity"]) for issue in issues(report)] == [
        ("tree/.claude/skills/broken/SKILL.md", "frontmatter-missing", "error"),
        ("tree/skills/loop", "link-dead", "warning"),
        ("tree/skills/lost", "link-dead", "warning"),
    ]
    assert [row["root"] for row in report["skills"] if row["name"]] == [str(user.cwd / "tree/skills/own")]


def test_without_a_manifest_the_content_says_what_is_a_skill(user, skill):
    write_skill(user, "x/good")
    user.write("x/low/skill.md", manifest("low"))
    skill("new", "wip", cwd=user.cwd / "x")
    user.write("spec.md", "# Our product\n\n## Intent\n\nTo sell.\n")
    user.write("skill.md", "# On skill\n")
    report = skill("validate", "--json", expect=1).json
    assert [Path(row["root"]).name for row in report["skills"]] == ["good", "low", "wip"]
    assert "at or above" in skill("status", "x", expect=1).stderr
    assert "[!] spec.md" in skill("status", user.write("x/wip/notes/a.txt", "").parent).stdout
    user.write("named/spec.md", "Anything.")
    assert "spec-title" in skill("validate", "named", expect=1).stdout


def test_a_wide_tree_is_searched_in_parts_and_reported_in_order(user, skill):
    roots = [f"tree/{number:03}/{'deeper/' * (number % 3)}s{number}" for number in range(450)]
    roots.insert(1, "tree/000/s0/nested")
    for root in roots:
        write_skill(user, root, body="[x](gone.md)")
    report = skill("validate", "tree", "--json").json
    assert [row["root"] for row in report["skills"]] == [str(user.cwd / root) for root in roots]
    assert [issue["file"] for issue in issues(report)] == [f"{root}/SKILL.md" for root in roots]


def test_bombs_loops_and_pipes_get_a_message(user, skill):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
    write_skill(user, "bomb", extra=bomb)
    write_skill(user, "deep", extra="a: " + "[" * 500 + "]" * 500 + "\n")
    write_skill(user, "huge", body="x" * (5 << 20))
    write_skill(user, "links")
    user.sh("mkdir loop pipe; ln -s SKILL.md loop/SKILL.md; mkfifo pipe/SKILL.md links/notes.md")
    user.sh("ln -s b links/a; ln -s a links/b; ln -s . links/c; ln -s ../bomb/SKILL.md links/d; ln -s no links/e")
    said = {issue["file"]: issue["message"] for issue in issues(skill("validate", "--json", expect=1).json)}
    expected = {"bomb/SKILL.md": "aliases expand", "deep/SKILL.md": "nested deeper", "huge/SKILL.md": "4 MB"}
    expected |= {
        "loop/SKILL.md": "loops",
        "pipe/SKILL.md": "not a regular file",
        "links/a": "loops",
        "links/b": "loops",
    }
    expected |= {"links/c": "holds it", "links/d": "leaves the skill", "links/e": "nowhere"}
    assert said.keys() == expected.keys()
    assert [file for file, words in expected.items() if words not in said[file]] == []


def test_fix_changes_no_other_byte(user, skill):
    around = "\ufeff---\r\nname:   x\r\ndescription: {}\r\n---\r\nBody  \n".format
    file = user.write("tree/x/SKILL.md", around("Use when: asked"))
    file.chmod(0o640)
    user.write("tree/y/SKILL.md", "\n" + manifest("y").replace("---", "--- ", 1))
    assert "--fix can mend 2 files." in skill("validate", "tree", expect=1).stdout
    assert skill("validate", "tree", "--fix", "--strict", "--json").json["fixed"] == [
        "tree/x/SKILL.md",
        "tree/y/SKILL.md",
    ]
    wanted = {"x/SKILL.md": around('"Use when: asked"').encode(), "y/SKILL.md": manifest("y").encode()}
    assert (contents(user.cwd / "tree"), os.stat(file).st_mode & 0o777) == (wanted, 0o640)


def test_fix_leaves_unclosed_lists_virtualenvs_and_ignored_files_alone(user, skill):
    user.cwd = user.write("project/.gitignore", "/vendor/\n").parent
    user.git("init")
    write_skill(user, "list", extra="allowed-tools: [Read, Write\n")
    write_skill(user, "map", extra="metadata: {a: 1\n")
    user.write("venv/pyvenv.cfg", "")
    for folder in ("hint", "venv/lib/packaged", "vendor/theirs"):
        write_skill(user, folder, extra="argument-hint: [a] [b]\n")
    done = skill("validate", "--fix", "--json", expect=1)
    assert done.json["fixed"] == ["hint/SKILL.md"] and "git ignores it" in done.stderr and "venv" not in done.output
    assert skill("validate", "vendor", "--fix", "--json").json["fixed"] == ["vendor/theirs/SKILL.md"]


def test_a_bom_changes_no_result_and_gets_a_note(user, skill):
    user.write("x/SKILL.md", manifest("x"))
    clean = skill("validate", "--strict", "--json")
    user.write("x/SKILL.md", "\ufeff" + manifest("x"))
    marked = skill("validate", "--strict", "--json")
    assert (marked.stdout, clean.stderr) == (clean.stdout, "")
    assert "Codex does not load" in marked.stderr and "x/SKILL.md" in marked.stderr


def test_the_pre_commit_hook_fails_on_a_broken_skill(user):
    (hook,) = Document((CASES.parents[2] / ".pre-commit-hooks.yaml").read_text(), "").data
    write_skill(user, "skills/x")
    user.sh(hook["entry"])
    user.write("skills/x/SKILL.md", "No frontmatter.")
    assert "frontmatter-missing" in user.sh(hook["entry"], expect=1)


SUSPECTS = {
    "good": "---\nname: good\ndescription: MARK\n---\nx",
    "shouting": "---\nname: Shouting Name!\ndescription: MARK\n---\nx",
    "folder": "---\nname: another\ndescription: MARK\ncolour: red\n---\nx",
    "long-name": f"---\nname: {'a' * 65}\ndescription: MARK\n---\nx",
    "long-description": f"---\nname: long-description\ndescription: {'word ' * 240}MARK\n---\nx",
    "colon": "---\nname: colon\ndescription: Use when: MARK\n---\nx",
    "comment": "---\nname: comment\ndescription: Issue #1 MARK\n---\nx",
    "blank-line": "\n---\nname: blank-line\ndescription: MARK\n---\nx",
    "metadata": "---\nname: metadata\ndescription: MARK\nmetadata: text\n---\nx",
    "twice": "---\nname: twice\ndescription: MARK\nlicense: a\nlicense: b\n---\nx",
}


def test_the_errors_are_what_real_harnesses_drop_or_cut(user, skill, model):
    for name, text in SUSPECTS.items():
        user.write(user.home / ".agents/skills" / name / "SKILL.md", text.replace("MARK", f"mark-{name}-end"))
    lost = set()
    codex = ("codex", "exec", "--skip-git-repo-check", "--disable", "omit_skill_descriptions")
    for command in (codex, ("pi", "-p")):
        install_cli(user, command[0], model)
        seen = []
        model.script = lambda request, seen=seen: seen.append(request.text) or Say("Hello.")
        user.run(*command, "Hello")
        lost |= {name for name in SUSPECTS if f"mark-{name}-end" not in "".join(seen)}
    report = skill("validate", user.home / ".agents/skills", "--json", expect=1).json
    assert {Path(row["root"]).name for row in report["skills"] if not row["ok"]} == lost


def test_a_manifest_that_is_miscased_or_a_link(user, skill):
    user.write("skills/lower/skill.md", manifest("lower"))
    user.write("skills/linked/real.md", manifest("linked"))
    user.sh("ln -s real.md skills/linked/SKILL.md")
    problems = skill("validate", "skills", "--json", expect=1).json["skill"]
    assert [problem["rule"] for problem in problems] == ["skill-linked", "file-name-case"]


def test_a_rule_can_be_ignored(user, skill):
    write_skill(user, "a", body="See [it](gone.md).", extra="colour: red\n")
    assert "link-dead" in skill("validate", "--strict", "--ignore", "key-unknown", expect=1).stdout
    assert "no problems" in skill("validate", "--strict", "--ignore=key-unknown", "--ignore=link-dead").stdout
    assert "link-dead" in skill("validate", "--ignore", "link-ded", expect=1).stderr


def test_a_link_is_followed_in_any_locale(user, skill):
    user.write(write_skill(user, "a", body="See [it](über.md).") / "über.md", "Here.")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "no problems" in user.toprope("skill", "validate", env=ascii_only).stdout
