"""`compound` and `handbook`."""

import pytest
from support.killing import each_kill
from support.scripted import shown

from toprope.base.yaml import Document
from toprope.project.learning_files import learning_text, with_term

PATH = "docs/solutions/data-export/flush-before-you-close.md"
LESSON = {"title": "Flush: before you close", "category": "Data export", "tags": ["csv"], "body": "## Problem\nLost."}
OLD = "---\ntitle: Old\ntags:\n  - io\nowner: data  # kept\ncreated: 2020-01-01\n---\n\nThe buffer holds rows.\n"
PAGE = '# Invitations\n\n```mermaid\n%% the flow\nflowchart LR\n  A["Invite"] --> B["Join"]\n```'


@pytest.fixture
def solved(repo):
    repo.sh("git switch -qc fix; echo flush >> app.txt; git commit -qam 'Flush the buffer'")
    repo.agent("chronicler", LESSON | {"terms": [{"term": "Export", "definition": "A file of rows."}]})
    return repo


def test_manual_shows_the_draft_and_writes_it_once_approved(solved):
    assert f"{PATH} (new)" in shown(solved.drive("compound", expect=3)) and solved.git("status", "-s") == ""
    assert "Flush the buffer" in solved.prompt("chronicler") and "+flush" in solved.prompt("chronicler")
    solved.drive("revise", "Name the error", expect=3)
    assert "Name the error" in solved.prompt("chronicler")
    solved.write("CONCEPTS.md", "# Mine\n")
    solved.approve(expect=3)
    assert solved.approve()["result"]["files"] == [PATH, "CONCEPTS.md"]
    front = Document(solved.read(PATH).split("---")[1], PATH).data
    assert (front["title"], front["tags"], front["category"]) == (LESSON["title"], ["csv"], "data-export")
    assert solved.read("CONCEPTS.md") == "# Mine\n\n**Export**: A file of rows.\n" and solved.commit_count() == 2


@pytest.mark.parametrize(("name", "named", "jobs"), [("buffers.md", True, 1), ("Flush-Before-You-Close.md", False, 2)])
def test_an_earlier_learning_is_updated_and_gets_no_twin(solved, name, named, jobs):
    solved.configure(artifacts={"solutions": "lore"})
    file = solved.write(f"lore/io/{name}", b"\xef\xbb\xbf" + OLD.replace("\n", "\r\n").encode())
    solved.agent("chronicler", LESSON | {"updates": f"lore/io/{name}" if named else None})
    solved.toprope("compound", "mode:auto", "Rows stayed in the buffer")
    assert "The buffer holds rows." in solved.prompt("chronicler") and solved.calls("chronicler") == jobs
    assert list(solved.root.glob("lore/*/*")) == [file]
    text = file.read_bytes()
    assert text.startswith(b"\xef\xbb\xbf---\r\n") and text.endswith(b"## Problem\r\nLost.\r\n")
    assert b"owner: data  # kept\r\ncreated: 2020-01-01" in text and b"updated:" in text and b"- io" not in text
    assert b"holds rows" in next(solved.home.rglob("replaced-*")).read_bytes()


def test_when_nothing_is_written(solved):
    solved.agent("chronicler", {"title": ""}, LESSON | {"body": "ghp_" + "a" * 36}, LESSON | {"updates": "app.txt"})
    assert "nothing worth recording" in solved.toprope("compound", "mode:auto").stdout
    assert "secret" in solved.toprope("compound", "mode:auto").stdout
    assert f"{PATH} (new)" in shown(solved.drive("compound", expect=3))
    solved.configure(artifacts={"solutions": "../away"})
    assert "leads out of" in solved.drive("compound", "mode:auto", expect=4)["reason"]
    solved.configure(knowledge={"write": False})
    assert "takes no learnings" in solved.toprope("compound", "mode:auto").stdout
    assert solved.calls("chronicler") == 3 and solved.git("status", "-s") == ""


@pytest.mark.parametrize(
    "glossary",
    [
        "- **Run** — {}\n- **Step** — Kept.\n",
        "**RUN:** {}\n*Avoid: job*\n\n**Runner**: Kept.\n",
        "**Run**:\n{}\n\n**Step**:\nKept.\n",
        "## Runs\n\n### run\n\n{}\n\n### Step\nKept.\n",
        "| Term | Meaning |\n|---|---|\n| Run | {} |\n| Step | Kept. |\n",
    ],
)
def test_a_term_is_redefined_where_it_stands(glossary):
    old = "Old." if "|" in glossary else "Old, on\n  two lines."
    assert with_term(glossary.format(old), "Run", "New.") == glossary.format("New.")


def test_a_kill_leaves_one_learning(solved):
    solved.git("branch", "-M", "main")
    for _ in each_kill(solved, "compound", "mode:auto", first=4, every=9):
        solved.toprope("resume")
        assert "Flush the buffer" in solved.prompt("chronicler"), "after a merge, the last commit is the recent work"
        assert solved.git("status", "-s", "-uall") == f"?? CONCEPTS.md\n?? {PATH}"
        assert solved.read("CONCEPTS.md").count("Export") == 1


def test_a_handbook_has_a_diagram_and_replaces_a_page_only_when_approved(repo):
    path = "docs/handbooks/how-invitations-work.md"
    repo.agent("explainer", {"page": "# No picture"}, {"page": PAGE}, {"page": PAGE + "\nThey expire."})
    repo.toprope("handbook", "../How invitations work")
    assert repo.read(path) == PAGE + "\n" and "mermaid block" in repo.prompt("explainer")
    assert "+They expire." in shown(repo.drive("handbook", "How invitations work", expect=3))
    assert repo.read(path) == PAGE + "\n" and PAGE in repo.prompt("explainer")
    repo.approve()
    assert repo.read(path).endswith("They expire.\n")


def test_an_update_touches_only_what_is_new():
    old = "---\ncategory: io\ntitle: Flush\ntags:\n  - csv\nowner: me\n---\n\nFlush it.\n"
    assert learning_text(old, "Flush", "other", [], "Flush it.", "today") == old
    new = old.replace("me\n", "me\nupdated: today\n").replace("it.", "twice.")
    assert learning_text(old, "Flush", "other", [], "Flush twice.", "today") == new


def test_a_killed_handbook_is_written_once_and_asks_nothing(repo):
    repo.agent("explainer", {"page": PAGE})
    for _ in each_kill(repo, "handbook", "Invitations", first=4, every=3):
        repo.toprope("resume", expect=None)
        assert repo.toprope("status", "--json").json["state"] == "done" and repo.calls("explainer") <= 2
        assert repo.git("status", "-s", "-uall") == "?? docs/handbooks/invitations.md"
        assert repo.read("docs/handbooks/invitations.md") == PAGE + "\n"
