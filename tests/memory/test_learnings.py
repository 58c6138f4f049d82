"""The search of learnings."""

import pytest

from toprope.base.database import database
from toprope.project.learnings import search_learnings


@pytest.fixture
def search(repo):
    database.cache_clear()
    for number in range(12):
        repo.write(f"docs/solutions/other/{number}.md", f"# Note {number}\nThe build uses a cache.\n")
    yield lambda query, project="this": search_learnings(project, repo.root, ["docs/solutions", "CONCEPTS.md"], query)
    database.cache_clear()


def paths(found):
    return [learning.path.removeprefix("docs/solutions/") for learning in found]


def test_a_few_relevant_ones_are_found_and_a_query_is_never_syntax(repo, search):
    repo.write("docs/solutions/a.md", "\ufeff---\r\nTitle: Café invitations expire\r\n---\r\nSee the job.")
    repo.write("docs/solutions/b.MD", "# Mail\nAn invitation is one of many mails that the build sends.")
    assert paths(search('Why is "an invitation" NOT (expiring* OR cafe: -x) in the build?')) == ["a.md"]
    assert paths(search("invitations")) == ["a.md", "b.MD"]
    assert len(search("cache")) == 5 and search("the of") == search("") == search("zebra") == []


def test_the_index_follows_the_files_and_no_link(repo, search):
    file = repo.write("docs/solutions/a.md", "alpha")
    (repo.root / "docs/solutions/link.md").symlink_to(repo.write(repo.home / "private.md", "alpha"))
    assert paths(search("alpha")) == paths(search("alpha", "another")) == ["a.md"]
    file.write_text("omega!")
    assert (paths(search("alpha")), paths(search("omega"))) == ([], ["a.md"])
    file.unlink()
    assert search("omega") == []


def test_of_a_long_glossary_only_the_matching_entries_are_given(repo, search):
    entries = [f"- **Term{number}**: one of many." for number in range(900)]
    repo.write("CONCEPTS.md", "\n".join([*entries[:450], "- **Seat**: a paid place.", *entries[450:]]))
    assert [learning.excerpt for learning in search("seats")] == ["- **Seat**: a paid place."]


def test_reading_outside_the_repository_needs_trust(repo):
    repo.write(repo.home / "notes/a.md", "Invitations expire.")
    repo.write(".toprope/config.yaml", "knowledge: {read: [~/notes]}")
    repo.agent("explainer", {"page": "```mermaid\ngraph TD\n```"})
    assert repo.drive("handbook", "invitations", expect=3)["gate"]["commands"] == [
        f"knowledge: show agents {repo.home}/notes"
    ]
    repo.approve()
    assert "Invitations expire." in repo.prompt("explainer")
