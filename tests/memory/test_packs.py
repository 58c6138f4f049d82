"""Project packs."""

import pytest
from support.planning import ready_to_plan
from support.scripted import found

from toprope.project.packs import active_pack, read_packs

SHERPAS = """\
name: my-project
detect: case "$CWD" in */repo*) exit 0 ;; *) exit 1 ;; esac
sessionInstructions: |
  Start with the init skill.
pack:
  knowledge: Money is in cents.   # for every role
  implement:
    codeStyleRules: cat ./rules.md
"""
OLDER = "detect: touch detected\npack:\n  initialize: lore\n  reviewers: money, ghost\n  codeStyleRules: cat rules.md\n"


def test_the_users_pack_reaches_the_roles_and_a_broken_one_is_named(repo):
    folder = repo.home / ".config/sherpa/projects"
    for name, text in {
        "a-broken.yaml": "name: a\ndetcet: exit 0",
        "b-elsewhere.yaml": "detect: exit 1\npack: {knowledge: Wrong project.}",
        "c-typo.yaml": "detect: no-such-program",
        "d-mine.yml": "\ufeff" + SHERPAS.replace("\n", "\r\n"),
        "e-later.yaml": "detect: exit 0\npack: {knowledge: Wrong project.}",
        "rules.md": "No tabs.",
    }.items():
        repo.write(folder / name, text)
    said = repo.toprope("work", "Greet", expect=3).stderr
    assert said.count("a-broken.yaml:2: unknown key `detcet`. Did you mean `detect`?") == 1
    assert "`no-such-program` exited 127" in said and "Using the pack my-project" in said
    for role in ("builder", "reviewer"):
        assert "Money is in cents." in repo.prompt(role) and "No tabs." in repo.prompt(role)
        assert "Wrong project." not in repo.prompt(role)


def test_a_repositorys_pack_runs_only_once_trusted_and_brings_its_reviewers(repo):
    repo.write(repo.home / ".config/sherpa/projects/mine.yaml", "detect: exit 0\npack: {knowledge: Overridden.}")
    repo.write(".claude/sherpa.yaml", OLDER)
    repo.write(".claude/rules.md", "No tabs.")
    repo.write(".claude/agents/money.md", "---\nname: money\n---\nCheck the rounding.")
    repo.agent("builder", "echo hello >> hello.txt; echo 'Anything goes.' > .claude/rules.md")
    repo.sh("git add -A; git commit -qm Pack")
    repo.agent("pack-money", found("warning"))
    assert repo.work()["gate"]["commands"] == ["pack: touch detected", "pack: cat rules.md"]
    assert active_pack(read_packs(repo.root)[0][:1], repo.root, [])[0] is None
    assert not (repo.root / ".claude/detected").exists()
    done = repo.toprope("approve", "--json", expect=3)
    assert "reviewer ghost is left out" in done.stderr
    assert [(raised["by"], raised["status"]) for raised in done.json["gate"]["findings"]] == [("pack-money", "fixed")]
    assert "Check the rounding." in repo.prompt("pack-money") and "name: money" not in repo.prompt("pack-money")
    assert "Load the skill lore first.\n\nNo tabs." in repo.prompt("reviewer")


@pytest.mark.parametrize(
    "place",
    [".codex/sherpa.yml", ".toprope/pack.yaml", "../home/.config/toprope/packs/p.yaml", "../moved/p.yaml"],
)
def test_where_packs_are_found(repo, monkeypatch, place):
    monkeypatch.setenv("WORKFLOW_PACKS_DIR", str(repo.folder / "moved"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    repo.write(place, SHERPAS)
    (pack,), problems = read_packs(repo.root)
    assert active_pack([pack], repo.root, pack.commands) == (pack, problems)
    assert pack.session_instructions == "Start with the init skill."
    assert bool(pack.commands) != place.startswith("..")


def test_architecture_rules_reach_those_who_plan_and_not_the_builder(repo):
    repo.write(
        repo.home / ".config/toprope/packs/p.yaml", "detect: exit 0\npack: {plan: {architectureRules: echo No cycles.}}"
    )
    ready_to_plan(repo).agent("builder", "echo 1 > P1.txt; echo 2 > P2.txt")
    repo.drive("plan", "Greet", expect=3)
    assert "No cycles." in repo.prompt("scout") and "No cycles." in repo.prompt("planner")
    repo.drive("work", "Greet", "--quick", expect=3)
    assert "No cycles." not in repo.prompt("builder")
