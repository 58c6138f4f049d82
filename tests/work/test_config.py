"""Config files, and the trust that their commands need."""

import pytest
from support.scripted import shown

CONFIG = ".toprope/config.yaml"
CLEAN = "checks:\n  - run: make test\n    when: final\n    exclusive: true\naccess:\n  network: true\n"


def wanted(repo):
    return repo.toprope("trust", "--list", "--json").json["untrusted"]


def test_nothing_of_the_repositorys_runs_before_trust(repo):
    ran = repo.folder / "ran"
    repo.write(CONFIG, f"checks: [touch {ran}]\naccess: {{write: [~/data]}}")
    run = repo.work()
    assert run["gate"]["commands"] == [f"check: touch {ran}", "access: write to ~/data"]
    assert (ran.exists(), repo.calls("builder"), repo.git("branch", "--show-current")) == (False, 0, "main")
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "trust"
    assert repo.approve(expect=3)["gate"]["kind"] == "code" and ran.exists()


def test_trust_is_shared_by_worktrees_and_asked_again_for_new_text(repo):
    repo.write(CONFIG, "checks: [echo one, echo two]")
    repo.sh("git add -A; git commit -qm config; git worktree add -q ../linked; toprope trust")
    assert repo.work("--quick", cwd=repo.folder / "linked")["gate"]["kind"] == "code"
    repo.write(CONFIG, "# A comment\nchecks: [echo one, echo three]\nharness: {command: mine}")
    assert repo.work()["gate"]["commands"] == ["check: echo three", "agent: mine"]
    assert "check: echo one" in repo.toprope("trust", "--revoke", "--json").json["untrusted"]


def test_the_trust_command_clears_the_gate(repo):
    repo.write("Makefile", "test:\n\ttrue\n")
    assert "make test" in shown(repo.work("--quick"))
    repo.toprope("trust")
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "code"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "---\n\n" + CLEAN.replace("\n", "  \n\n") + "pr:\nhooks:\n",
        CLEAN.replace("checks", "Checks").replace("final", "Final").replace("true", "yes"),
    ],
)
def test_a_config_as_people_save_it(repo, text):
    repo.write(CONFIG, text)
    assert wanted(repo) == ["check: make test", "access: the network"]


BOMB = "dogfood:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "limits:\n  agents: 2\n  job_minuts: 5",
            "config.yaml:3: unknown key `job_minuts`.\nDid you mean `job_minutes`?",
        ),
        ("checks:\n  - a\n  - {run: b, when: finall}", ":3: unknown value `finall`.\nDid you mean `final`?"),
        ("roles:\n  reviwer: {effort: high}", ":2: unknown role `reviwer`.\nDid you mean `reviewer`?"),
        ("\nlimits:\n  agents: many", ":3: `limits.agents`: Expected `int`"),
        ("checks: [a]\nchecks: [b]", ":2: `checks` is already set on line 1"),
        ("checks:\n\t- a", ":2: this is not valid YAML"),
        ("- a", ":1: the file should hold `key: value` lines"),
        ("git:\n  base_map: {'*': a, a: b, b: a}", "goes in a circle"),
        ("harness: cluade", "Unknown harness `cluade`"),
        ("checks: [café]".encode("latin-1"), ":1: this is not UTF-8"),
        ("checks: " + "[" * 99 + "]" * 99, "nested deeper"),
        (BOMB, "aliases expand"),
    ],
    ids=range(12),
)
def test_a_wrong_config_is_named_and_starts_nothing(repo, text, said):
    repo.write(CONFIG, text)
    assert said in repo.toprope("work", "Greet", expect=2).stderr
    assert repo.toprope("status", "--all", "--json").json == {"runs": []}


def test_a_sassy_config_is_read_and_its_unused_keys_named(repo):
    repo.write(
        repo.folder / ".sassywares/config.yaml",
        "artifacts: {plans: p}\nknowledge: {read: [a], write: false}\nrepos: {fe: dev}\ncommit: {branch: current}\n"
        "pr: {merge: false}\nworktrees: {on: true}\nhooks:\n  goal: []\n  pr:\n    '*': {before_create: [v mode:auto]}",
    )
    done = repo.toprope("work", "--quick", "--trust", "Greet", expect=3)
    assert "worktrees, hooks.goal" in done.stderr and "on main" in done.stdout


def test_the_project_beats_the_user_and_roles_beat_the_default(repo):
    runner = repo.settings["harness"]["command"]
    repo.configure(checks=["false"], roles={"reviewer": {"model": "big", "effort": "low"}})
    repo.write(
        CONFIG, f"checks: [true]\nroles:\n  reviewer: {{effort: high, harness: {{name: other, command: {runner}}}}}"
    )
    repo.agent("reviewer", f"echo $TOPROPE_MODEL $TOPROPE_EFFORT > {repo.folder}/asked")
    assert repo.work("--trust")["gate"]["reviewers"]["reviewer"] == "other:big"
    assert repo.read(repo.folder / "asked") == "big high\n"


def test_without_an_agent_cli(repo):
    repo.configure(harness=None)
    assert "No agent CLI is on PATH" in repo.toprope("work", "Greet", expect=2).stderr
    assert "No agent CLI is on PATH" in repo.toprope("doctor", expect=1).stdout


def test_doctor(repo):
    repo.write(CONFIG, "checks: [true]")
    assert "a run will ask about: check: true" in repo.toprope("doctor").stdout
    repo.write(CONFIG, "checks: [no-such-linter]")
    assert "command not found" in repo.toprope("doctor", expect=1).stdout


@pytest.mark.parametrize("line", ["  - echo foo: bar", "  - [ -f app.txt ]", "  - ! grep -q TODO app.txt"])
def test_a_check_that_needs_quotes_is_told_so_with_its_line(repo, line):
    repo.write(".toprope/config.yaml", f"checks:\n  - 'true'\n{line}\n")
    refusal = repo.work(expect=2)
    assert "config.yaml:3:" in refusal["error"] and "in quotes" in refusal["hint"]


def test_what_looks_like_a_number_or_nothing_stays_as_typed(repo):
    repo.write(".toprope/config.yaml", "roles: {builder: {model: 5.10}}\naccess: {write: [~]}")
    said = repo.toprope("doctor").stdout
    assert "scripted:5.10" in said and "write to ~" in said


def test_the_doctor_names_what_does_not_fit(repo):
    repo.write(".toprope/config.yaml", "git: {repo: orgin}\nharness: {command: nothere}")
    repo.write(".toprope/pack.yaml", "pack:\n  knowledge: Ticket #12 says cents")
    said = repo.toprope("doctor", expect=1).stdout
    assert all(text in said for text in ("orgin", "nothere: command not found", "pack.yaml:2: to YAML, this text ends"))
