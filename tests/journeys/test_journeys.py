"""Whole journeys in real projects, where a real agent CLI on the scripted model plays every role."""

import re

import pytest
from support.clis import by_role, install_cli
from support.github import job
from support.model_server import Call, Result, Say, Shell
from support.planning import SPEC
from support.projects import ITSDANGEROUS, MINIMIST, Checkout, writing
from support.scripted import shown, verdicts
from support.sessions import RECAP, RECURS, cases, skill_text
from support.shipping import follow
from support.user import eventually

FINE = [Result({"findings": []})]


@pytest.fixture(params=[ITSDANGEROUS, MINIMIST], ids=["itsdangerous", "minimist"])
def project(request):
    return request.param


@pytest.fixture
def repo(project, tmp_path, system_bin, model):
    with Checkout(tmp_path, system_bin, project) as checkout:
        install_cli(checkout, project.cli, model)
        checkout.toprope("trust")
        yield checkout


def team(project, builds, **moves):
    """A model script. The builder runs the first of `builds` whose key is in its prompt."""
    file, line = project.bug_place
    survey = {"summary": "A small library.", "landmarks": [{"file": file, "line": line, "note": "Input is read here"}]}

    def script(request):
        key = next((key for key in builds if key in request.text), "")
        built = [builds.get(key), Result({"summary": "Done.", "commit_message": key.lstrip("# ")})]
        return by_role(scout=[Result(survey)], builder=built, **moves)(request)

    return script


def test_from_an_idea_to_a_merged_pull_request(project, repo, model, hub):
    files = {f"Add {feature[0]}": project.files_of(*feature) for feature in project.features[:2]}
    phases = [
        {"name": name, "goal": f"{name}.", "qa": ["It reads well"]}
        | {"acceptance": [{"criterion": "It is tested", "command": project.test_command.format(test)}]}
        for name, (_, test) in files.items()
    ]
    builds = {"Mention it in the changelog": f"echo 'Two helpers.' >> {project.changelog}"}
    builds |= {f"### P{number}": writing(made) for number, made in enumerate(files.values(), 1)}
    plan = {"title": "Helpers", "intent": "Add two helpers.", "phases": phases}
    thinking = {"specifier": [Result({"result": SPEC})], "planner": [Result({"result": plan})]}
    reviewing = {"spec-reviewer": FINE, "plan-reviewer": FINE, "verifier": [Result(verdicts(F1=True))]}
    model.script = team(project, builds, **thinking, **reviewing)

    repo.drive("plan", "Add two helpers", expect=3)
    repo.approve(expect=3)
    repo.drive("answer", "write the plan", expect=3)
    first = repo.drive("answer", "implement and ship", expect=3)["gate"]
    assert set(first["files"]) == {"docs/plans/helpers.md", *files[phases[0]["name"]]}
    assert shown(repo.approve(expect=3)).count("passed") == 3  # The suite, and each phase's acceptance.
    assert repo.approve(expect=3)["gate"]["kind"] == "ship" and not hub.pulls

    hub.checks = lambda pull: [job(1, "SUCCESS")]
    hub.after["PullRequestCreate"] = lambda: hub.add_thread(hub.pulls[1], "maintainer", "Mention it in the changelog")
    (shipped,) = repo.approve()["result"]["shipped"]
    assert follow(repo, shipped["babysit"], expect=3)["gate"]["files"] == [project.changelog]
    assert follow(repo, repo.approve(shipped["babysit"]))["result"]["ending"] == "ready"
    assert repo.drive("babysit", "--foreground", "merge:on", expect=0)["result"]["ending"] == "merged"

    repo.sh("git pull -q; toprope verify; git switch -q main; git pull -q")
    assert "Pending" not in repo.read("docs/plans/helpers.md") and "Two helpers." in repo.read(project.changelog)
    assert all(repo.read(path) == text for made in files.values() for path, text in made.items())
    repo.assert_green()


def test_from_a_bug_to_a_proven_fix(project, repo, model):
    (file, line), (test, text) = project.bug_place, project.regression_test
    diagnosis = {
        "title": "Mend the reading of input",
        "chain": [{"file": file, "line": line, "note": "The input is taken as it comes"}],
        "fix": "Look at it first.",
        "test": project.bug,
        "test_command": project.test_command.format(test),
    }
    builds = {diagnosis["title"]: f"{project.fix} {file}; {writing({test: text})}"}
    model.script = team(project, builds, debugger=[Result({"result": diagnosis})])

    assert "has no line" not in shown(repo.drive("debug", "--", project.bug, expect=3))
    gate = repo.drive("answer", "fix now", expect=3)
    assert "fails without the fix, and passes" in shown(gate) and gate["gate"]["files"] == [file, test]
    repo.approve()
    assert repo.committed_files() == [file, test] and repo.git("status", "--porcelain") == ""
    repo.assert_green()


def test_three_tasks_at_once_from_the_board(project, repo, model, terminal):
    builds = {f"Add {feature[0]}": writing(project.files_of(*feature)) for feature in project.features}
    script, building = team(project, builds), set()

    def together(request):
        if request.role == "builder":
            building.update(brief for brief in builds if brief in request.text)
            eventually(lambda: len(building) == 3, 60)
        return script(request)

    model.script = together
    for brief in builds:
        repo.toprope("task", "create", brief)
    terminal.type("toprope board")
    for started in range(3):
        terminal.wait_for(f"{3 - started} to do")
        terminal.press("End")
        terminal.press("Enter")
        terminal.wait_for("Start task")
        terminal.press("Enter")
        terminal.wait_for(f"{started + 1} running")
    for left in (3, 2, 1):
        terminal.wait_for(f"{left} for you", seconds=60)
        terminal.press("Home")
        terminal.press("Enter")
        terminal.wait_for("a approve")
        terminal.press("a")
        terminal.wait_for("enter sends")
        terminal.press("Enter")
    terminal.wait_for("done", 3)

    branches = repo.git("branch", "--list", "task-*", "--format=%(refname:short)").split()
    assert [repo.git("log", "--format=%s", f"main..{branch}") for branch in branches] == list(builds)
    repo.git("merge", "-q", "--no-edit", *branches)
    repo.assert_green()


def test_a_skill_is_learned_from_a_session_and_evaluated(project, repo, model):
    def noted(version):
        return [{"kind": "shell", "value": f"grep -qx 'Version {version}' {project.changelog}"}]

    def script(request):
        """Outside the session, it notes the version only if it has read how."""
        if request.role:
            return roles(request)
        version = re.search(r"Release (9\.\d)", request.text)[1]
        note = Shell(f"echo 'Version {version}' >> {project.changelog}")
        moves = [*[Shell("git status --short")] * 4, note] if in_session else [load, note] * (name in request.text)
        return [*moves, Say("Released.")][len(request.tool_results)]

    name, in_session, folder = "cut-release", True, ".agents/skills/cut-release"
    load = Call("Skill", {"skill": name}) if project.cli == "claude" else Shell(f"cat {folder}/SKILL.md")
    written = cases({"prompt": "Release 9.2", "checks": noted("9.2")}) | {"replay": noted("9.1")}
    results = {"skill-judge": RECURS, "skill-author": {"skill": skill_text(), "recap": RECAP}, "case-author": written}
    roles, model.script = by_role(**{role: [Result(result)] for role, result in results.items()}), script
    session = {"claude": ["--allowedTools", "Bash", "-p"], "codex": ["exec", "--sandbox", "workspace-write"]}
    repo.run(project.cli, *session[project.cli], "Release 9.1")
    assert "Version 9.1" in repo.read(project.changelog)
    in_session = False

    assert f"Create skill {name}?" in shown(repo.drive("learn", expect=3))
    assert "12 agent runs" in repo.drive("answer", "prove", expect=3)["reason"]
    assert "variations  helps" in shown(repo.approve(expect=3))
    repo.approve()
    repo.toprope("skill", "validate", "--strict", folder)
    overall = repo.toprope("skill", "eval", folder, "--baseline", "--trials", "3", "--json").json["overall"]
    assert (overall["passed"], overall["baselinePassed"], overall["verdict"]) == (6, 0, "helps")
