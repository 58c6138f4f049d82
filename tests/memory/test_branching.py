"""The branching rules: `base_map` with families, any value a base, `commit.branch`, and reuse."""

import pytest

BASE_MAP = {"*": "staging", "staging": "main", "fix-*": "stable", "fix-old-*": "legacy", "fix-old-menu": "main"}


@pytest.fixture
def staged(repo):
    """Each base has one commit of its own on the remote, which this checkout has not fetched."""
    repo.configure(git={"base_map": BASE_MAP})
    remote = repo.add_remote()
    repo.sh(
        "for base in staging stable legacy trunk-line; do git branch $base; git push -q origin $base; done\n"
        f"cd {remote}; for base in main staging stable legacy; do\n"
        'git update-ref refs/heads/$base $(git commit-tree -p $base -m "On $base" "$base^{tree}"); done'
    )
    return repo


def begin(repo, start, *words):
    repo.git("switch", "-q", start)
    branch = repo.drive("work", "--quick", *words, expect=3)["branch"]
    repo.toprope("cancel", "--discard")
    return branch, repo.git("log", "-1", "--format=%s")


def test_a_name_beats_the_longest_family_which_beats_the_star_and_any_value_is_a_base(staged):
    assert begin(staged, "main", "Greet") == ("greet", "On staging")
    assert begin(staged, "legacy", "Fix login") == ("fix-login", "On stable")
    assert begin(staged, "stable", "Fix old login") == ("fix-old-login", "On legacy")
    assert begin(staged, "staging", "Fix old menu") == ("fix-old-menu", "On main")


def test_a_branch_that_is_no_base_is_reused_unless_it_is_the_remotes_default(staged):
    assert begin(staged, "trunk-line", "Greet") == ("trunk-line", "Start the app")
    staged.git("remote", "set-head", "origin", "trunk-line")
    assert begin(staged, "trunk-line", "Greet") == ("greet", "On staging")


def test_a_token_beats_commit_branch(staged):
    assert begin(staged, "staging", "Greet", "branch:current") == ("staging", "Start the app")
    staged.configure(commit={"branch": "current"})
    assert begin(staged, "staging", "Greet") == ("staging", "Start the app")
    assert begin(staged, "staging", "Greet", "branch:new") == ("greet", "On staging")


def test_without_a_remote_work_starts_from_the_local_base(repo):
    repo.sh("git switch -qc staging; git commit -q --allow-empty -m Staged; git switch -q main")
    repo.configure(git={"base_map": {"*": "staging", "staging": "main"}})
    repo.work("--quick")
    assert repo.git("log", "-1", "--format=%s") == "Staged"
