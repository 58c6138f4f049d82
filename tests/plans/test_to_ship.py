"""The ways from an idea to a pull request."""

import pytest
from support.planning import PLAN, plan_of
from support.scripted import shown


@pytest.fixture(autouse=True)
def shipping(repo, hub):
    repo.configure(pr={"babysit": False}, knowledge={"write": False})
    repo.agent("shipper", {"title": "Greet people"})


def pick(repo, *options):
    repo.drive("plan", "Greet people", expect=3)
    repo.approve(expect=3)
    return [repo.drive("answer", option, expect=3) for option in options][-1]


def ship(repo, hub):
    """Passes the last code gate, and then the ship review."""
    run = repo.approve(expect=3)
    assert run["gate"]["kind"] == "ship" and not hub.pulls and not hub.tip(run["branch"])
    result = repo.approve()["result"]
    assert hub.tip(run["branch"]) == result["commits"][-1]["commit"] and result["shipped"][0]["url"]
    return result


def test_write_the_plan_then_implement_and_ship(repo, hub):
    assert "P1 — Hello" in shown(pick(repo, "write the plan", "implement and ship"))
    repo.drive("revise", "--fail", "P1-Q1", expect=3)
    assert "P2 — Goodbye" in shown(repo.approve(expect=3))
    assert len(ship(repo, hub)["commits"]) == 2 and "Pending" not in hub.git("show", f"greetings:{PLAN}")
    assert "P1-Q1 passed: It sounds warm" in hub.pulls[1]["body"] and "unreviewed" not in hub.pulls[1]["body"]


def test_implement_and_ship_without_a_file(repo, hub):
    repo.agent("builder", "echo 1 > P1.txt; echo 2 > P2.txt")
    assert pick(repo, "3")["gate"]["files"] == ["P1.txt", "P2.txt"]
    assert len(ship(repo, hub)["commits"]) == 1 and not (repo.root / "docs").exists()


def test_lfg_on_a_brief(repo, hub):
    repo.agent("builder", "echo hello > hello.txt")
    assert repo.drive("lfg", "Greet people", expect=3)["gate"]["qa"] == {}
    ship(repo, hub)


def test_without_git_the_phases_are_built_and_nothing_is_shipped(repo):
    repo.cwd = repo.folder / "plain"
    repo.write(".toprope/config.yaml", "git: {repo: none}")
    repo.write(PLAN, plan_of("none", "none"))
    repo.drive("lfg", PLAN, "--trust", "--jobs", "2", expect=3)
    assert repo.approve(expect=3)["gate"]["files"] == ["P2.txt", PLAN]
    assert repo.approve()["result"]["commits"] == [] and "Pending" not in repo.read(PLAN)
