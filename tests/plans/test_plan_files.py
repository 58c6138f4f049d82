"""Plan files as people write and save them."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.planning import TWO_PHASES

from toprope.base.errors import UsageError
from toprope.flows.planning.plan_draft import Acceptance, Draft, PhaseDraft
from toprope.project.plans.reading import PlanText

ROW = "| P2 | Say goodbye | Pending |\n"
SPELLINGS = {
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "padded cells": lambda text: text.replace(" | ", "     |   "),
    "tight cells": lambda text: text.replace(" | ", "|"),
    "no outer bars": lambda text: re.sub(r"(?m)^\| ?| ?\|$", "", text),
    "no rule": lambda text: re.sub(r"(?m)^\|-.*\n", "", text),
    "bold ids and no outer bars": lambda text: re.sub(r"(?m)^\| (P[-Q\d]+)", r"**\1**", text),
    "other columns": lambda text: re.sub(r"(?m)^\|([^|\n]*)\|([^|\n]*)\|([^|\n]*)\|$", r"|\3| - |\1|\2|", text),
    "hyphens": lambda text: text.replace(" — ", " - ").replace("-Q", "–Q"),
    "words": lambda text: re.sub(r"(### |\| )P(\d)( —| \|)", r"\1Phase \2:\3", text),
    "lower case": lambda text: re.sub(r"P(\d)(?!\.)|Status|Phase|Done when|QA", lambda m: m[0].lower(), text),
    "emphasis": lambda text: text.replace("| Pending |", "| ⏳ **Pending** (soon) |").replace("| P1 |", "| **P1** |"),
    "colon outside": lambda text: text.replace(":**", "**:"),
    "mixed levels": lambda text: text.replace("### P2", "## P2").replace("#### QA", "### QA"),
    "a quotation": lambda text: re.sub("(?m)^", "> ", text) + "\n\n" + text,
    "rules": lambda text: text.replace("\n\n#### QA", "\n---\n#### QA") + "* * *\n",
    "front matter": lambda text: "---\ntype: feat\n---\n" + text,
    "examples": lambda text: text + "\n```md\n### P1 — Not one\n```\n<!--\n### P3 — Dropped\n-->\n",
    "a comment in a table": lambda text: text.replace("| P1-Q2", "<!-- new -->\n| P1-Q2"),
    "a bar in code": lambda text: text.replace("| Say hello |", "| Say `a | b` |"),
    "steps within": lambda text: text + "\n#### Step 1: Wave\n\n| Step | Status |\n|-|-|\n| 1 | 404 |\n",
}


def read(text):
    return PlanText(text, "plan.md")


def marked(plan, statuses):
    """Also holds a second edit to the same result, with the text read again in between or not."""
    begun = plan.marked.with_statuses(dict.fromkeys(statuses, "In progress"))
    assert begun.with_statuses(statuses).text == read(begun.text).marked.with_statuses(statuses).text
    return plan.marked.with_statuses(statuses).text


def gist(plan):
    return [(phase.id, phase.name, phase.commands, phase.qa) for phase in plan.phases], plan.statuses


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_plan_reads_the_same_and_only_its_statuses_are_rewritten(spelling):
    respell, clean = SPELLINGS[spelling], read(TWO_PHASES)
    assert list(clean.plan.statuses) == ["P1", "P2", "P1-Q1", "P1-Q2"] and len(clean.plan.commands) == 2
    plan = read(respell(TWO_PHASES))
    assert gist(plan.plan) == gist(clean.plan)
    done = marked(plan, dict.fromkeys(plan.plan.statuses, "Done"))
    assert set(read(done).plan.statuses.values()) == {"Done"}
    assert done.replace("Done", "Pending") == plan.text.replace("Done", "Pending") and "Pending a new phone" in done


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("goodbye | Pending", "goodbye | Not done", "13: `Not done` is no status"),
        ("goodbye | Pending", "goodbye | Done?", "13: `Done?` is no status"),
        ("goodbye | Pending |", "goodbye |", "13: this row ends before its status"),
        (ROW, ROW * 2, "14: the row of P2 is already on line 13"),
        (ROW, ROW + "| P3 | More | Pending |\n", "14: this row is for P3, which has no heading"),
        (ROW, "", "31: P2 has no row in the table on line 10"),
        ("Goal | Status", "Goal | How far", "10: this table has no Status column"),
        ("### P2", "### P1", "32: P1 is already on line 19"),
        ("P1-Q2", "P1-Q1", "30: P1-Q1 is already on line 29"),
        ("| ID | Check |", "| ID | Try |", "29: this QA row is in no table"),
        ("| P1-Q2", "Later:\n| P1-Q2", "31: this QA row is in no table"),
        ("goodbye | Pending", "goodbye | to-do soon", "13: `to-do soon` is no status"),
        ("P1-Q2", "P7-Q1", "30: this QA row is for P7"),
        ("**Goal:** Say hello.", "**Status:** Done", "12: P1 is Pending here and Done on line 21"),
        ("**Goal:** Say hello.", "**Depends on:** P2", "21: P1 depends on P2, which is no phase before it"),
        ("**Goal:** Say hello.", "```", "21: this block is never closed"),
        ("**Goal:** Say hello.", "x" * 30_000, "21: this line is past the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_an_ambiguous_plan_is_refused_with_its_line(old, new, message):
    with pytest.raises(UsageError, match=re.escape(f"plan.md:{message}")):
        read(TWO_PHASES.replace(old, new))


def test_the_command_line_refuses_it_before_any_run_exists(repo):
    repo.write("plan.md", TWO_PHASES.replace("goodbye | Pending", "goodbye | Maybe"))
    assert "plan.md:13: `Maybe` is no status" in repo.toprope("lfg", "plan.md", expect=2).stderr
    assert repo.toprope("status", "--json").json == {"runs": []}


def test_a_done_phase_with_an_open_row_is_pointed_out():
    warnings = read(TWO_PHASES.replace("hello | Pending", "hello | DONE")).plan.warnings
    assert warnings[0].startswith("plan.md:29: P1-Q1 is Pending, yet P1 is Done")


@pytest.mark.parametrize("title", ["### Step {}: Go", "**Step {} — Go**", "### {}. Go", "{}. **Go**"])
def test_sherpas_steps_gain_a_status_line(title):
    step = (
        "\n   - **Goal** — Go.\n   - **Example** — run: `rm x`\n   - **Acceptance criteria** — confirmed by `make`\n\n"
    )
    text = f"## Spec\n### Step 9\n\n## Plan\n{title.format(1)}{step}{title.format(2)}{step}## Why\nSo.\n"
    plan = read(marked(read(text), {"P1": "Done"})).plan
    assert gist(plan) == ([("P1", "Go", ["make"], {}), ("P2", "Go", ["make"], {})], {"P1": "Done", "P2": "Pending"})


@pytest.mark.parametrize(
    ("criterion", "commands"),
    [
        ("`--check` names the file, and `main` is clean.", []),
        ("`test_export` passes", []),
        ("it is gone, confirmed by `grep -c old x` printing 0", []),
        ("\n- confirmed by `a`;\n- confirmed by `b`, and more\n- confirmed by `c`\nIt is slow.", ["a", "b", "c"]),
        ("`make lint` passes and `pytest` exits 0.", ["make lint", "pytest"]),
        ("\n- `make test`\n- [ ] It prints\n  JSON. Command: `` echo `date` ``", ["make test", "echo `date`"]),
        ("\n```sh\ncd web\nmake\n```\n**Notes:** `rm x` passes", ["cd web\nmake"]),
        ("green, confirmed by `make a` and `make b`.", ["make a", "make b"]),
        ("`make a`, `make b` and `make c` pass", ["make a", "make b", "make c"]),
        ("confirmed by `make a`, and `b.py` is unchanged", ["make a"]),
        ("`make a` and `make b` exit 0", ["make a", "make b"]),
        ("Confirmed by `make a`; also `make b` exits 0.", ["make a", "make b"]),
        ("\n- Do not run: `make a`\n- <!-- `make b` passes -->\n- ~~`make c` passes~~\n> `make d` passes", []),
        ("`make a` passes the new tests on CI", ["make a"]),
        ("\n- `export --json` passes the flag to the writer\n- `parse(x, y)` passes\n- `def foo(x): ...`", []),
        ("\n- `$ make a`\n```bash\n$ make b\nok\n```", ["make a", "make b"]),
        ("\n**Done wen:** `make a` passes", ["make a"]),
    ],
)
def test_code_is_a_command_only_where_the_plan_says_so(criterion, commands):
    assert read(f"### P1 — One\n**Done when:** {criterion}").plan.commands == commands


@pytest.mark.parametrize(
    ("said", "needed"),
    [
        ("None.", []),
        ("—", []),
        ("p1 and Phase 3", ["P1", "P3"]),
        ("1, 2", ["P1", "P2"]),
        ("P1–P3", ["P1", "P2", "P3"]),
        ("\n- P2 (for Redis 7)", ["P2"]),
        ("Redis 7", None),
        ("", None),
    ],
)
def test_dependencies(said, needed):
    assert read(f"## P1\n## P2\n## P3\n## P4\nDepends on: {said}").plan.phases[3].depends_on == needed


@pytest.mark.parametrize("table", ["Phase | Status\n**P1** | {}", "| Status | Phase\n{} | P1"])
def test_a_row_is_still_one_when_its_status_has_changed(table):
    assert marked(read(table.format("-")), {"P1": "Done"}) == table.format("Done")
    assert gist(read(table.format("Done")).plan) == ([("P1", "", [], {})], {"P1": "Done"})


def test_a_status_line_does_not_part_a_heading_from_its_underline():
    assert marked(read("P1\n---"), {"P1": "Done"}) == "P1\n---\n\n**Status:** Done"


@pytest.mark.parametrize(
    "body", [f"Done when: a {'`' * 19_000}\n" * 100, "Status: Done\n" * 30_000], ids=["ticks", "rows"]
)
def test_what_would_take_minutes_with_quadratic_matching(body):
    assert read(f"### P1\n{body}").plan.commands == []


PIECES = [
    *"|\n\r`\\#-:_ \xa0\0٣✅",
    "\n---",
    "```",
    "### ",
    "P2",
    "-Q1",
    "**",
    "Status: ",
    "Done",
    "<!--",
    "Depends on: ",
]
EDITS = st.lists(st.tuples(st.integers(0, 900), st.integers(0, 20), st.sampled_from(PIECES)), max_size=8)


PLANS = [
    TWO_PHASES,
    "### Step 1: Go\nDone when:\n- `make it`\n### Step 2\nDepends on: 1\n",
    "Status | Phase\n- | P1\n| | P2\n\n| ID | Check | Status |\n| P1-Q1 | Try it | — |\n",
]


@settings(max_examples=450, deadline=None, database=None, derandomize=True)
@given(st.sampled_from(PLANS), EDITS)
def test_a_mangled_plan_is_refused_or_survives_a_change_of_status(text, edits):
    for at, length, piece in edits:
        start = at % (len(text) + 1)
        text = text[:start] + piece + text[start + length :]
    try:
        before = read(text)
    except UsageError as error:
        assert re.match(r"plan\.md:\d+: ", error.message)
    else:
        done = dict.fromkeys(before.plan.statuses, "Done")
        assert gist(read(marked(before, done)).plan) == (gist(before.plan)[0], done)


@pytest.mark.parametrize("tick", ["✅", "(done)", "— Complete", "~~now~~"])
def test_a_phase_that_is_ticked_off_in_its_heading_is_not_built_again(tick):
    with pytest.raises(UsageError, match=r"plan\.md:1: P1 is ticked off"):
        read(f"## Phase 1: Parser {tick}\n## Phase 2: Mark a task done")
    assert read(f"## Phase 1: Parser {tick}\nStatus: Done\n## Phase 2: Mark a task done").plan.statuses["P1"] == "Done"


def test_a_brief_is_no_plan():
    assert read(re.sub("(?m)^", "> ", TWO_PHASES)).plan.phases == []
    assert read("# Phase 2 of the move\n## Steps\n1. Open it\n2. Click\n\n```\nunclosed").plan.phases == []


HOSTILE = st.lists(st.sampled_from(["a", " ", "\n", "|", "`", "```", "\\", "### P9", "<!--", "**", "Done"])).map(
    "".join
)


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(HOSTILE)
def test_a_planners_words_stay_words(text):
    phase = PhaseDraft(text, text, [Acceptance("It works", "test  `echo a` | cat")], [text], None, [f"Try {text}"])
    plan = read(Draft(text, text, [phase, phase], [text], [text]).markdown()).plan
    assert plan.commands == ["test  `echo a` | cat"]
    assert plan.statuses == dict.fromkeys(["P1", "P2", "P1-Q1", "P2-Q1"], "Pending")


def test_dependencies_in_a_column_and_qa_rows_as_bullets():
    table = "| Phase | Depends on | Status |\n|-|-|-|\n| P1 | | Done |\n| P2 | none | Pending |\n"
    second = read(f"{table}\n## P1\n## P2\n**QA:**\n- It waves\n- It smiles\n").plan.phases[1]
    assert (second.depends_on, second.qa) == ([], {"P2-Q1": "It waves", "P2-Q2": "It smiles"})


def test_the_manuals_example_is_a_plan():
    example = re.search(r"(?s)```markdown\n(.*?)```", (Path(__file__).parents[2] / "docs/phases.md").read_text())[1]
    assert read(example).plan.commands == ["grep -q -- --json README.md"]
