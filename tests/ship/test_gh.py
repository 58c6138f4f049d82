"""Reading from GitHub, through the real gh."""

import sys

import pytest

from toprope.vcs.github import Address

READ = "import sys, pathlib, toprope.vcs.gh as gh; print(getattr(gh, sys.argv[1])(pathlib.Path.cwd(), *sys.argv[2:]))"


def test_issues_and_pull_requests_are_read_by_number_or_url(repo, hub):
    def read(*arguments, expect=0):
        return repo.run(sys.executable, "-c", READ, *arguments, expect=expect).output

    url = hub.add_issue(9, "It crashes", "On start.", ["Here too"])
    repo.sh("git switch -qc topic; git push -qu origin topic")
    hub.add_pull("topic", "Mend it")
    assert "#9: It crashes" in read("read_issue", url)
    assert "someone comments:\nHere too" in read("read_issue", "9")
    assert "Mend it" in read("read_pull_request")
    assert "Could not resolve to a PullRequest" in read("read_pull_request", "5", expect=1)
    assert "invalid issue format" in read("read_issue", "--web", expect=1)


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:acme/app.git",
        "ssh://git@example.com:2222/acme/app",
        "https://me:token@example.com/acme/app.git/",
        "https://example.com/acme/app/pull/7",
    ],
)
def test_a_remote_is_understood_however_it_is_spelled(url):
    assert Address.parse(url) == ("example.com", "acme", "app")


@pytest.mark.parametrize("path", ["/srv/acme/app.git", "../acme/app", "file:///srv/acme/app.git"])
def test_a_path_is_on_no_host(path):
    assert Address.parse(path) is None
