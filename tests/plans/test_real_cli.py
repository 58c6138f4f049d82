"""From plan to work on the real agent CLIs, talking to a scripted model."""

import pytest
from support.clis import by_role, install_cli
from support.model_server import Result
from support.planning import PLAN, THOUGHTS, plan_of


@pytest.mark.parametrize("cli", ["claude", "codex", "pi"])
def test_from_plan_to_a_committed_phase(cli, repo, model):
    install_cli(repo, cli, model)
    repo.configure(harness=None)
    moves = {role: [Result(result)] for role, result in THOUGHTS.items()}
    moves["planner"].insert(0, "echo planted > planted.txt")
    model.script = by_role(**moves, builder=["echo hello > P1.txt"])
    repo.drive("plan", "Greet people", expect=3)
    repo.approve(expect=3)
    repo.drive("answer", "write the plan", expect=3)
    assert repo.drive("work", PLAN, "--quick", expect=3)["gate"]["qa"] == {"P1-Q1": "It sounds warm"}
    repo.approve()
    assert repo.committed_files() == ["P1.txt", PLAN] and repo.git("status", "--porcelain") == ""
    assert "| P1 | Say hello. | Done |" in repo.read(PLAN)


def test_confined_builders_can_write_in_their_worktrees(repo, model):
    install_cli(repo, "codex", model)
    repo.configure(roles={"builder": {"harness": "codex"}})
    repo.write(PLAN, plan_of("none", "none", command="true"))
    model.script = by_role(builder=['echo hello > "$(basename "$PWD").txt"'])
    run = repo.drive("implement", PLAN, "--jobs", "2", "--trust", expect=0)
    assert repo.committed_files() == sorted([f"{run['run']}-P2.txt", PLAN])
