"""kill -9 in each flow."""

from collections import Counter

from support.killing import each_kill
from support.planning import PLAN, TWO_PHASES, plan_of


def finished_jobs(repo):
    steps = repo.toprope("log", "--json").json["steps"]
    return [Counter(job["outcome"] for job in step["attempts"])["ok"] for step in steps if step["attempts"]]


def test_scout(repo):
    for _ in each_kill(repo, "scout", "Greet people", first=5, every=4):
        assert "The greeting goes here" in repo.drive("resume", expect=0)["result"]["text"]
        assert finished_jobs(repo) == [1]


def test_lfg_from_one_phases_gate_to_the_next(repo):
    repo.write(PLAN, TWO_PHASES)
    repo.drive("lfg", PLAN, "--trust", expect=3)
    for _ in each_kill(repo, "approve", first=6, every=19):
        assert repo.drive("resume", expect=3)["gate"]["files"] == ["P2.txt", PLAN]
        assert repo.commit_count() == 2 and finished_jobs(repo) == [1] * 8


def test_spec(repo):
    for _ in each_kill(repo, "spec", "Greet people", first=5, every=13):
        assert "People are greeted" in repo.drive("resume", expect=0)["result"]["text"]
        assert finished_jobs(repo) == [1] * 3


def test_plan_and_its_one_file(repo):
    for _ in each_kill(repo, "plan", "Greet people", first=9, every=17):
        repo.drive("resume", expect=3)
        assert finished_jobs(repo) == [1] * 3
    repo.approve(expect=3)
    repo.sh(f"rm -r '{repo.folder}-pristine'")
    for _ in each_kill(repo, "answer", "1", first=3, every=2):
        assert repo.drive("resume", expect=3)["reason"].startswith(f"Wrote {PLAN}")
        assert repo.git("status", "--porcelain", "-uall") == f"?? {PLAN}"


def test_the_commit_of_a_phase(repo):
    repo.write(PLAN, TWO_PHASES)
    repo.drive("work", PLAN, "--trust", expect=3)
    for _ in each_kill(repo, "approve", first=3, every=2):
        assert repo.drive("resume", expect=0)["result"]["next_phase"] == "P2"
        assert repo.commit_count() == 2 and repo.git("status", "--porcelain") == ""
        assert repo.read(PLAN).count("| Done |") == 3


def test_phases_built_at_once(repo):
    repo.write(PLAN, plan_of("none", "none"))
    for _ in each_kill(repo, "implement", PLAN, "--trust", "--jobs", "2", first=31, every=38):
        repo.drive("resume", expect=0)
        assert finished_jobs(repo) == [1] * 6 and repo.commit_count() == 3 and repo.read(PLAN).count("| Done |") == 2
        assert repo.git("status", "--porcelain") == "" and len(repo.git("worktree", "list").splitlines()) == 1
