from contextlib import closing

from support.evaluating import Author
from support.skills import manifest
from support.terminal import Terminal

ABOUT = "Fills in forms and reads tables from scanned documents. Use when asked."


def test_at_sixty_columns_no_word_is_broken(tmp_path, system_bin):
    author = Author(tmp_path, system_bin)
    author.agent()
    author.case(trials=3)
    author.edit_skill("See [the guide](references/a-guide-that-is-not-there.md).")
    for name in ("scanned-documents", "scanned-forms"):
        author.write(f"../source/{name}/SKILL.md", manifest(name).replace("Does a job. Use when asked.", ABOUT))
    with closing(Terminal(author, columns=60)) as terminal:
        terminal.type("toprope skill add ../source -a claude-code codex")
        terminal.wait_for("Which?")
        terminal.type("scanned-form")
        terminal.wait_for("`scanned-forms`?")
        terminal.type("all")
        terminal.wait_for("installed", 2)
        for command, last in (
            ("list", "Universal"),
            ("audit", "to retire"),
            ("validate", "Checked"),
            ("eval --baseline --trust 2>/dev/null", "tasks."),
        ):
            terminal.type(f"toprope skill {command}")
            screen = terminal.wait_for(last)
    assert [line for line in screen.splitlines() if len(line.rstrip()) > 60] == []
    assert "95% interval +21% to +100%" in screen
    assert "`references/a-guide-that-is-not-there.md` leads to no file." in author.toprope("skill", "validate").stdout
