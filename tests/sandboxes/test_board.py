import asyncio
import os

import pytest
from support.planning import BUILD_PHASE, PLAN, plan_of
from support.sandboxes import add
from support.scripted import found
from support.user import eventually

from toprope.base.database import database
from toprope.cli.board.app import Board
from toprope.cli.board.diffs import drawn_diff


@pytest.fixture
def on_board(repo, monkeypatch):
    """Runs a test's moves on the board at 80x24, in this process but with the user's environment alone."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in repo.env.items():
        monkeypatch.setenv(name, value)

    async def play(moves, size):
        async with Board().run_test(size=size, notifications=True) as pilot:
            await moves(pilot)

    database.cache_clear()
    yield lambda moves, size=(80, 24): asyncio.run(play(moves, size))
    database.cache_clear()


async def sees(pilot, *texts):
    """Waits until the screen has them all, and gives the screen."""
    for _ in range(300):
        await pilot.pause()
        screen = "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())
        if all(text in screen for text in texts):
            return screen
        await asyncio.sleep(0.1)
    pytest.fail(f"{texts} never appeared on:\n{screen}")


def test_those_that_need_the_user_come_first_and_the_board_is_live(repo, on_board):
    other = repo.folder / "other"
    repo.git("clone", "-q", repo.root, other)
    repo.drive("work", "[b]Old[/b] \x1b[2J", "--quick", cwd=other, expect=3)
    add(repo, "idle")
    repo.toprope("task", "create", "Later")
    rows = repo.toprope("board", "--json").json["rows"]
    assert [(row["kind"], row["state"]) for row in rows] == [("run", "waiting"), ("task", "todo"), ("sandbox", "ready")]

    async def moves(pilot):
        await sees(pilot, "1 for you", "other  work: [b]Old[/b] \\x1b[2J", "work: Later", "idle")
        repo.agent("builder", "exit 1")
        await pilot.press("down", "enter")
        await sees(pilot, "Start task 1")
        await pilot.press("enter", "end")
        screen = await sees(pilot, "2 for you", "repo-idle · port")
        assert screen.count("work: Later") == 1 and screen.count("ready") == 1
        assert screen.index("waiting") < screen.index("blocked") < screen.index("ready")

    on_board(moves)


def test_a_gate_is_read_revised_and_approved(repo, on_board):
    repo.configure(checks=["echo 12 tests passed"])
    repo.agent("builder", "echo 'def greet(): pass' > hello.py; echo more >> notes.txt", "echo '# wave' >> hello.py")
    suggestion = {"severity": "suggestion", "title": "Wave too", "detail": "It is kind.", "file": "hello.py", "line": 1}
    repo.agent("reviewer", {"findings": [suggestion]}, found())
    repo.work()

    async def moves(pilot):
        await pilot.press("enter")
        await sees(pilot, "Commit this change?", "1+ def greet(): pass", "▲ F1 suggested: Wave too", "a approve")
        await pilot.press("n")
        await sees(pilot, "2+ more")
        await pilot.press("n")
        await sees(pilot, "│12 tests passed")
        await pilot.press("n")
        await sees(pilot, "It is kind.")

        await pilot.press("tab", "down", "space")
        await sees(pilot, "[x] F1 Wave too")
        await pilot.press("a")
        await sees(pilot, "Untick it")
        await pilot.press("r", *"qs", "enter")
        await sees(pilot, "1 for you", "2 files, +3")
        assert "Wave too" in repo.prompt("builder") and "request: qs" in repo.prompt("builder")

        await pilot.press("enter", "a")
        await sees(pilot, "Add a greeting", "enter sends")
        await pilot.press("escape")
        assert repo.drive("status", expect=0)["state"] == "waiting"
        await pilot.press("a", *"Greet", "enter")
        await sees(pilot, "done", "0 for you")

    on_board(moves)
    assert repo.git("log", "-1", "--format=%s") == "Greet" and repo.committed_files() == ["hello.py", "notes.txt"]


def test_an_open_run_is_followed_to_its_gate_in_a_narrow_terminal(repo, on_board):
    repo.agent("builder", "until [ -e ~/go ]; do sleep 0.02; done; seq -s ' ' 12 > count.txt")
    repo.work("--quick", "--detach", expect=0)

    async def moves(pilot):
        await sees(pilot, "running  work: Add a greeting", "At work: builder.")
        await pilot.press("enter")
        await sees(pilot, "builder  at work")
        repo.write(repo.home / "go", "")
        await sees(pilot, "Commit this change?", "▲ Checks", "1+ 1 2 3 4 5 6 7 8 9 10 11 12")
        await pilot.press("z")
        assert "Files and checks" not in await sees(pilot, "count.txt")

    on_board(moves, size=(50, 20))


def test_a_phase_built_beside_another_has_its_own_progress_and_checks(repo, on_board):
    repo.write(PLAN, plan_of("none", "none"))
    repo.agent("builder", BUILD_PHASE)
    assert "P2 builder done" in repo.toprope("lfg", PLAN, "--jobs", 2, "--trust", expect=3).stderr

    async def moves(pilot):
        await pilot.press("enter")
        assert "passed test -s P2" not in await sees(pilot, "passed test -s P1")

    on_board(moves)


def test_a_hunk_that_starts_inside_a_string_is_coloured_as_the_whole_file_is():
    patch, whole = '\n@@ -2,1 +2,2 @@\n """\n+import os\n', ['"""Text.', '"""', "import os"]
    *_, added = drawn_diff("a.py", patch, whole, {}).columns[1].cells
    assert next(added.plain[span.start : span.end] for span in added.spans) == "import"


def test_awkward_files_are_shown_as_text(repo, on_board):
    files = r"""printf '\0' > a.bin; : > b-empty; printf '\t[red]\033[2J\r\n\377' > 'c[*].py'"""
    repo.agent("builder", f"{files}; seq 1600 > d; chmod +x notes.txt")
    repo.work("--quick")

    async def moves(pilot):
        await pilot.press("enter")
        for text in ("Binary files", "new file mode", "[red]\\x1b[2J", "3+ 3", "new mode 100755"):
            await sees(pilot, text)
            if text == "3+ 3":
                pilot.app.screen.page.scroll_end(animate=False)
                await sees(pilot, "102 more lines")
            await pilot.press("n")

    on_board(moves)


def test_a_qa_row_is_failed_with_what_was_seen(repo, on_board):
    gate = "Gate('qa', 'Fine?', {'approve': 'go', 'revise': 'fix'}, qa={'Q1': 'It opens', 'Q2': 'It closes'})"
    text = f"from toprope.api import Gate\ndef qa(context): return context.gate({gate})"
    repo.write(repo.home / ".config/toprope/workflows/qa.py", text)
    repo.toprope("workflow", "run", "qa", expect=3)

    async def moves(pilot):
        await pilot.press("enter")
        await sees(pilot, "Q1 It opens")
        await pilot.click("#failed", offset=(6, 2))
        await pilot.press("r", *"stuck", "enter")
        await sees(pilot, "0 for you", "done")

    on_board(moves)
    answer = repo.drive("status", expect=0)["result"]["value"]
    assert answer == {"action": "revise", "text": "stuck", "failed": ["Q2"], "via": "terminal"}


def test_an_answer_to_a_gate_that_has_since_changed_is_refused(repo, on_board):
    repo.work("--quick")

    async def moves(pilot):
        await pilot.press("enter")
        await sees(pilot, "1+ hello")
        repo.drive("revise", "Twice", expect=3)
        await pilot.press("a", "enter")
        await sees(pilot, "is at gate")

    on_board(moves)
    assert repo.commit_count() == 1 and repo.approve()["state"] == "done"


def test_a_running_run_is_cancelled(repo, on_board):
    repo.agent("builder", "echo half > hello.txt; sleep 600")
    repo.work("--detach", expect=0)

    async def moves(pilot):
        await sees(pilot, "At work: builder.")
        await pilot.press("enter", "c")
        await sees(pilot, "keep the files")
        eventually((repo.root / "hello.txt").exists)
        await pilot.press("enter")
        await sees(pilot, "cancelled")

    on_board(moves)
    assert repo.read("hello.txt") == "half\n" and "sleep" not in [process.info["name"] for process in repo.processes()]


def test_it_jumps_to_a_session_and_back_in_a_real_terminal(repo, terminal):
    def clients():
        return repo.run("tmux", "list-clients", "-F", "#S").stdout

    add(repo, "x")
    terminal.type("unset TMUX; toprope board; echo left $?")
    terminal.wait_for("1 idle sandbox")
    terminal.press("s")
    assert eventually(clients) == "repo-x\n"
    repo.run("tmux", "detach-client", "-s", "repo-x")
    terminal.wait_for("1 idle sandbox")
    terminal.press("q")
    terminal.wait_for("left 0")
