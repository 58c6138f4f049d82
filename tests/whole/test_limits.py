"""The limits of docs/limits.md that no other test meets. Sparse files keep them cheap."""

from support.evaluating import Author
from support.skills import write_skill


def test_a_brief_in_a_file(repo):
    repo.sh("truncate -s 5M brief.md")
    assert "brief.md is larger than the limit of 4 MB" in repo.toprope("work", "--file", "brief.md", expect=2).stderr


def test_a_skill_to_install(user):
    write_skill(user, "deep")
    write_skill(user, "large")
    user.write(f"deep/{'a/' * 41}file", "")
    user.sh("truncate -s 201M large/file; mkdir project")
    for name in ("deep", "large"):
        refusal = user.toprope("skill", "add", f"../{name}", "-y", cwd=user.folder / "project", expect=1).stderr
        assert "20,000 files, 200 MB and 40 levels" in refusal
    assert not list((user.folder / "project").iterdir())


def test_a_fixture(tmp_path, system_bin):
    author = Author(tmp_path, system_bin)
    author.agent()
    author.case(fixture="app")
    author.sh("mkdir -p evals/fixtures/app; truncate -s 257M evals/fixtures/app/file")
    assert "limit of 256 MB" in author.evaluate(expect=1).stderr and author.take_calls() == 0


def test_a_folder_of_workflows(repo):
    folder = repo.write(".toprope/workflows/mine.py", "def mine(context): pass").parent
    repo.sh("truncate -s 5M data", cwd=folder)
    assert "limit of 4 MB" in repo.toprope("workflow", "run", "mine", expect=2).stderr
    repo.sh("rm data; seq 2000 | xargs touch", cwd=folder)
    assert "more than 2,000 files" in repo.toprope("workflow", "run", "mine", expect=2).stderr
