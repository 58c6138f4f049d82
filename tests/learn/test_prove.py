import os
import re

import pytest
from support.clis import install_cli
from support.model_server import Say, Shell
from support.scripted import shown
from support.sessions import GOOD, Session, cases, learning, skill_text

FOLDER = ".agents/skills/cut-release"
# It releases the version that it is asked for, if the skill tells it how and it stands on the task's first commit.
TRIAL_AGENT = "grep -qs Seal .skillet/skill/SKILL.md && test ! -e later.txt && grep -o '1[.][0-9]' > SEALED; echo done"
IDLE = {"prompt": "Release 1.8", "checks": [{"kind": "file_exists", "value": "app.txt"}]}
SPEC = """# cut-release

## Intent

Releases.

## Triggers

- **SHOULD** apply when releasing

## Behaviors

### Behavior: Tag

The agent SHALL tag.

#### Scenario: A release

- **WHEN** asked
- **THEN** it is tagged

## Constraints

### Constraint: No push

The agent MUST NOT push.
"""
JUDGED = {"prompt": "Release 1.9", "checks": [{"kind": "judge", "value": "It is released"}]}


@pytest.fixture(autouse=True)
def _a_task_and_a_later_commit(repo):
    learning(repo).agent("case-author", cases(GOOD))
    repo.write(".skillet.yaml", f'harness: {{command: "{TRIAL_AGENT}"}}')
    Session(repo, "claude").turn()
    repo.sh("touch later.txt; git add later.txt; git commit -qm Later", env={"GIT_COMMITTER_DATE": "2090-01-01T00:00"})


def verdicts(run):
    return {kind: measure["comparison"]["verdict"] for kind, measure in run["gate"]["proof"].items()}


def test_a_useful_skill_helps_and_is_saved_with_its_cases(repo):
    repo.agent("case-author", cases(IDLE, JUDGED), cases(GOOD, IDLE) | {"setup": "touch ready"})
    repo.drive("learn", "--prove", expect=3)
    asked = repo.approve(expect=3)
    assert asked["reason"] == "Measure cut-release on 2 cases? That takes 12 agent runs."
    assert "prompt: Release 1.7" in shown(asked) and "1.8" not in shown(asked)
    assert shown(asked).count("setup: touch ready") == 2
    assert all(why in repo.prompt("case-author", 2) for why in ("does nothing passes", "only `judge` checks"))
    assert "Seal the changelog" not in repo.prompt("case-author")

    measured = repo.approve(expect=3)
    assert verdicts(measured) == {"replay": "helps", "variation": "helps"}
    assert "variations  helps: lift +100%, 95% interval +" in shown(measured) and "tokens unknown" in shown(measured)
    assert not (repo.root / ".agents").exists()

    repo.approve()
    saved = sorted((repo.root / FOLDER / "evals").rglob("*.*"))
    assert [file.name.partition("-")[0] for file in saved] == ["replay", "variation"]
    assert f"commit: {repo.git('rev-parse', 'HEAD^')}\nprompt: Release 1.2" in saved[0].read_text().replace("'", "")
    repo.toprope("skill", "validate", "--strict", FOLDER)
    assert all("\ntrials: 3\n" in file.read_text() for file in saved)
    assert repo.toprope("skill", "audit", "--json").json["skills"][0]["verdict"]["verdict"] == "helps"
    repo.sh(f"echo More. >> {FOLDER}/SKILL.md")
    assert repo.toprope("skill", "audit", "--json").json["skills"][0]["verdict"] is None


def test_a_useless_skill_does_not_help_and_the_user_still_decides(repo):
    repo.agent("skill-author", {"skill": skill_text(body="1. Be careful.")})
    repo.drive("learn", "--name", "cut-release", expect=3)
    repo.drive("answer", "prove", expect=3)
    assert "you declined the cases" in shown(repo.drive("answer", "no", expect=3))
    repo.drive("answer", "prove", expect=3)
    assert "their agent reports no cost" in shown(repo.approve("--max-usd", "1", expect=3))
    repo.drive("answer", "prove", expect=3)
    measured = repo.approve(expect=3)
    assert verdicts(measured) == {"replay": "inconclusive", "variation": "inconclusive"}
    assert "With the draft: shell: grep -q 1.7 SEALED" in shown(measured)
    assert (measured["usage"]["roles"]["trial"]["jobs"], measured["usage"]["usd"]) == (12, None)
    repo.agent("skill-author", {"skill": skill_text()})
    assert "has changed since it was measured" in shown(repo.drive("revise", "Say how", expect=3))
    repo.approve()
    assert repo.toprope("skill", "audit", "--json").json["skills"][0]["verdict"] is None


def test_an_update_is_measured_against_the_old_version_in_a_real_agent(repo, model):
    install_cli(repo, "pi", model)
    repo.write(".skillet.yaml", "harness: pi\nconcurrency: 2")
    repo.write(f"{FOLDER}/SKILL.md", skill_text(description="The old way. Use when releasing."))
    repo.write(f"{FOLDER}/spec.md", SPEC)
    repo.sh("git reflog expire --expire=all --all")

    def script(request):
        if "The old way" in request.text and not request.tool_results:
            return Shell("echo 1.7 > SEALED")
        return Say("Done.")

    model.script = script
    assert "There is no replay" in shown(repo.drive("learn", "--name", "cut-release", "--prove", expect=3))
    assert "of 6 trials, at the run's limit of $0.3." in shown(repo.approve("--max-usd", "0.3", expect=3))
    repo.drive("answer", "prove", "--max-usd", "5", expect=3)
    measured = repo.approve(expect=3)
    assert verdicts(measured) == {"variation": "hurts"}
    assert "Against the old version" in shown(measured) and "0% against 100%, tokens -50%" in shown(measured)
    trials = measured["usage"]["roles"]["trial"]
    assert (trials["jobs"], trials["usd"]) == (6, pytest.approx(0.12 * len(model.requests)))
    assert "baseline: pass" in repo.toprope("log", "--full").stdout

    repo.approve()
    before, added, after = re.split("(?s)(### Behavior: Seal.*It is sealed.\n\n)", repo.read(f"{FOLDER}/spec.md"))
    assert before + after == SPEC and after.startswith("## Constraints") and "SHALL seal it." in added
    audited = repo.toprope("skill", "audit").stdout
    assert "update hurts (-100%)" in audited and "toprope learn restore cut-release" in audited
    repo.toprope("learn", "restore", "cut-release")
    assert "not measured" in repo.toprope("skill", "audit").stdout


def test_the_audit_counts_uses_finds_twins_and_deletes_nothing(repo):
    deploy = "Deploys the web service to the staging cluster. Use when asked to deploy."
    skills = {
        "deploy": deploy,
        "ship-it": deploy.replace("Deploys", "Ships"),
        "unused": "Rotates keys.",
        "new": "Lints.",
    }
    for name, description in skills.items():
        file = repo.write(f".agents/skills/{name}/SKILL.md", skill_text(name, name * 100, description))
        os.utime(file, (2**32, 2**32) if name == "new" else (0, 0))
    Session(repo, "claude", attended=False).turn(calls=[("Skill", {"skill": "deploy"}, "")])
    Session(repo, "claude").turn("<command-name>/deploy</command-name>")
    Session(repo, "pi").turn('<skill name="deploy" location="x">')
    Session(repo, "codex").turn("Use $ship-it", [("shell", {"command": "cat .agents/skills/deploy/SKILL.md"}, "")])
    Session(repo, "pi", repo.folder / "elsewhere").turn('<skill name="unused">')
    for _ in range(6):
        Session(repo, "pi").turn(calls=[("write", {"path": ".agents/skills/unused/SKILL.md"}, "")])
    before = repo.git("status", "--porcelain", "-uall")

    found = repo.toprope("skill", "audit", "--json").json
    assert {skill["name"]: skill["uses"] for skill in found["skills"]} == {
        "deploy": 4,
        "new": 0,
        "ship-it": 1,
        "unused": 0,
    }
    assert found["candidates"] == ["ship-it", "unused"]
    first = found["skills"][0]
    assert (first["listing_tokens"], first["body_tokens"], first["near_duplicates"]) == (20, 151, ["ship-it"])
    assert "ship-it: it is nearly the same as deploy" in repo.toprope("skill", "audit").stdout
    assert repo.git("status", "--porcelain", "-uall") == before
