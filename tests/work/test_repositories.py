"""Branches, and repositories of every shape."""

import pytest
from support.scripted import Repo, shown


def advance_remote(repo, remote, branch="main"):
    repo.sh(f"git clone -q {remote} ../peer; cd ../peer; echo new >> notes.txt; git commit -qam Theirs")
    repo.sh(f"cd ../peer; git push -q origin HEAD:{branch}")


def subjects(repo):
    return repo.git("log", "--format=%s").splitlines()


def test_a_branch_is_cut_from_the_freshly_fetched_base(repo):
    advance_remote(repo, repo.add_remote())
    repo.git("branch", "add-a-greeting")
    assert repo.work("--quick")["branch"] == "add-a-greeting-2"
    assert subjects(repo) == ["Theirs", "Start the app"]
    assert repo.git("config", "branch.add-a-greeting-2.merge", expect=1) == ""


@pytest.mark.parametrize(
    ("situation", "said"),
    [
        ("git commit -q --allow-empty -m Mine", "ahead of origin/main"),
        ("git remote set-url origin ../gone", "Could not fetch"),
        ("echo mine >> notes.txt", "overlap"),
    ],
)
def test_it_is_cut_from_head_when_it_must_be_and_says_so(repo, situation, said):
    advance_remote(repo, repo.add_remote())
    repo.sh(situation)
    head = repo.git("rev-parse", "HEAD")
    done = repo.toprope("work", "--quick", "Greet", expect=3)
    assert said in done.stderr and "cut from HEAD" in done.stderr
    assert (repo.git("rev-parse", "HEAD"), repo.git("branch", "--show-current")) == (head, "greet")


@pytest.mark.parametrize(
    ("start", "config", "tokens", "branch"),
    [
        ("feature", {}, [], "feature"),
        ("feature", {}, ["branch:new"], "add-a-greeting"),
        ("main", {}, ["Branch:Current"], "main"),
        ("main", {}, ["--branch", "current"], "main"),
        ("main", {"commit": {"branch": "current"}}, ["branch:infer"], "main"),
        ("main", {"commit": {"branch": "current"}}, ["branch:new"], "add-a-greeting"),
        ("staging", {"git": {"base_map": {"*": "staging"}}}, [], "add-a-greeting"),
    ],
)
def test_whether_a_branch_is_cut(repo, start, config, tokens, branch):
    repo.git("switch", "-qC", start)
    repo.configure(**config)
    assert repo.work("--quick", *tokens)["branch"] == branch == repo.git("branch", "--show-current")


def test_work_takes_no_mode(repo):
    assert "takes no mode" in repo.toprope("work", "Greet", "mode:auto", expect=2).stderr


@pytest.mark.parametrize(
    ("shape", "folder"),
    [
        ("rm -rf .git; git init -q; git add notes.txt", "."),
        ("git switch -q --detach", "."),
        ("git worktree add -q ../linked", "../linked"),
        ("mkdir -p deep/er", "deep/er"),
        ("git init -q nested", "."),
        ("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib", "."),
        ("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib", "lib"),
        ("rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm Start", "."),
        ("git config core.autocrlf true; git config commit.verbose true; git config core.splitIndex true", "."),
    ],
)
def test_any_shape_of_repository(repo, shape, folder):
    repo.sh(shape)
    repo.cwd = repo.root / folder
    repo.configure(checks=["test -f hello.txt"])
    before = repo.git("status", "--porcelain")
    assert repo.work()["gate"]["files"] == ["hello.txt"]
    repo.approve()
    assert repo.committed_files() == ["hello.txt"] and repo.git("status", "--porcelain") == before
    assert repo.git("branch", "--show-current") not in ("", "main")
    repo.git("fsck", "--full")


def test_edits_inside_a_submodule_are_flagged(repo):
    repo.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib")
    repo.agent("builder", "echo hello | tee hello.txt lib/notes.txt")
    assert repo.work("--quick")["gate"]["flags"] == ["lib: edits in this submodule are not in the commit"]


def test_a_merge_in_progress_is_refused_untouched(repo):
    repo.sh("git switch -qc side; echo side > notes.txt; git commit -qam side; git switch -q main")
    repo.sh("echo main > notes.txt; git commit -qam main; git merge side || true")
    assert "merge is in progress" in repo.toprope("work", "Greet", expect=1).stderr
    assert repo.calls("builder") == 0 and (repo.root / ".git/MERGE_HEAD").exists()


def test_outside_a_repository(user):
    assert "not in a git repository" in user.toprope("work", "Greet", "--json", expect=2).json["error"]


def test_odd_paths_and_binary_files(tmp_path, system_bin):
    repo = Repo(tmp_path, system_bin, "my [répo] 仓库")
    repo.write("mine é.txt", "mine")
    repo.agent(
        "builder",
        r"""printf '\0\1\377' > 'bild ü.bin'; printf 'caf\351\n' > '-a "b".txt'; ln -s app.txt link
        printf x > "$(printf 'latin\351')"; chmod +x notes.txt; rm app.txt; mkdir app.txt; echo in > app.txt/in""",
    )
    assert "A bild ü.bin (binary)" in shown(repo.drive("work", "Ajoute un café ☕", expect=3))
    repo.approve()
    assert repo.git("status", "--porcelain", "-z") == "?? mine é.txt\0"
    assert repo.git("branch", "--show-current") == "ajoute-un-café"


def test_a_five_megabyte_diff_is_cut_for_reviewers_and_whole_in_the_commit(repo):
    repo.agent("builder", "seq 800000 > big.txt; echo small-but-vital > small.txt")
    assert "only the start of 1 file" in shown(repo.work())
    assert "+small-but-vital" in repo.prompt("reviewer") and len(repo.prompt("reviewer")) < 100_000
    assert len(repo.toprope("diff").stdout) > 5_000_000
    repo.approve()
    assert repo.git("status", "--porcelain") == ""
