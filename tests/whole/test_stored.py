"""What each released version stored opens, whole, and its waiting runs can be finished."""

from hashlib import sha256
from pathlib import Path

import pytest

from toprope.base.confinement import has_bubblewrap
from toprope.base.database import MIGRATIONS

STORED = Path(__file__).with_name("stored")


@pytest.mark.skipif(not has_bubblewrap(), reason="bubblewrap cannot mount anything here")
@pytest.mark.parametrize("archive", sorted(file.name for file in STORED.glob("*.tar.gz")))
def test_stored_runs_are_finished_without_repeating_a_job(user, archive):
    def at_its_place(*command, expect=0):
        mounted = ("bwrap", "--dev-bind", "/", "/", "--bind", user.folder, "/mnt", "--chdir", "/mnt/repo")
        return user.run(*mounted, *command, env={"HOME": "/mnt/home"}, expect=expect)

    def toprope(*arguments, expect=0):
        return at_its_place("toprope", *arguments, "--json", expect=expect).json

    user.run("tar", "--no-same-owner", "-xzf", STORED / archive)
    jobs = sorted((user.folder / "agents").glob("*.prompt.*"))
    plan, work, earlier = toprope("status", "--all")["runs"]
    assert [run["state"] for run in (plan, work, earlier)] == ["waiting", "waiting", "done"]
    assert [finding["status"] for finding in work["gate"]["findings"]] == ["fixed", "suggested"]
    assert "+hello" in toprope("diff", earlier["run"])["diff"] and toprope("log", earlier["run"])["steps"]
    assert toprope("task", "list")["tasks"][0]["brief"] == "Say goodbye"
    assert toprope("trust", "--list") == {"trusted": ["check: test -s hello.txt"], "untrusted": []}

    assert toprope("approve", work["run"])["state"] == "done"
    assert at_its_place("git", "show", "HEAD:hello.txt").stdout == "hello\n" * 3
    assert at_its_place("git", "status", "--short").stdout == " M notes.txt\n"
    assert [commit["verdict"] for commit in toprope("verify")["commits"]] == ["exact", "exact"]
    toprope("approve", plan["run"], expect=3)
    assert toprope("answer", plan["run"], "stop here")["state"] == "done"
    assert sorted((user.folder / "agents").glob("*.prompt.*")) == jobs


def test_no_migration_is_ever_edited():
    """A new one gets its line here."""
    listed = dict(line.split()[::-1] for line in (STORED / "migrations.sha256").read_text().splitlines())
    assert {file.name: sha256(file.read_bytes()).hexdigest() for file in MIGRATIONS.iterdir()} == listed
