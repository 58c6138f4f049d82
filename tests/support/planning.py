"""Plans, and what the thinking roles reply, for a scripted repository."""

PLAN = "docs/plans/greetings.md"

TWO_PHASES = """\
# Greetings

**QA:** manual

## Intent
Greet people as they come and go.

## Phase tracking

| Phase | Goal | Status |
|-------|------|--------|
| P1 | Say hello | Pending |
| P2 | Say goodbye | Pending |

Status values: `Pending` | `In progress` | `Blocked` | `Done`

## Phases

### P1 — Hello

**Goal:** Say hello.

**Done when:** The file is there, confirmed by `test -s P1.txt`.

#### QA — P1 (Manual)

| ID | Check | Mode | Status | Notes |
|----|-------|------|--------|-------|
| P1-Q1 | It sounds warm | Manual | Pending | |
| P1-Q2 | It fits the screen | Manual | Pending | Pending a new phone |

### P2 — Goodbye

**Goal:** Say goodbye.

**Done when:** `test -s P2.txt` passes.
"""

PHASE = """phase=$(sed -n 's/^### \\(P[0-9]*\\) .*/\\1/p' "$PROMPT" | head -1)"""
"""Shell that finds out which phase a prompt is about."""
BUILD_PHASE = f"{PHASE}; echo $phase > $phase.txt"

SURVEY = {"summary": "One text file.", "landmarks": [{"file": "app.txt", "line": 3, "note": "The greeting goes here"}]}
SPEC = {"title": "Greetings", "goal": "People are greeted.", "requirements": ["It says hello"]}
DRAFT = {
    "title": "Greetings",
    "intent": "Greet people.",
    "phases": [
        {
            "name": "Hello",
            "goal": "Say hello.",
            "acceptance": [{"criterion": "It is there", "command": "test -s P1.txt"}],
            "qa": ["It sounds warm"],
        },
        {
            "name": "Goodbye",
            "goal": "Say goodbye.",
            "acceptance": [{"criterion": "It is there too", "command": "test -s P2.txt"}],
            "depends_on": [1],
        },
    ],
}
THOUGHTS = {
    "scout": SURVEY,
    "specifier": {"result": SPEC},
    "spec-reviewer": {"findings": []},
    "planner": {"result": DRAFT},
    "plan-reviewer": {"findings": []},
}


def ready_to_plan(repo):
    for role, result in THOUGHTS.items():
        repo.agent(role, result)
    repo.agent("builder", BUILD_PHASE)
    return repo


def plan_of(*needs, command="test -s P{n}.txt"):
    """A phase for each argument, which is what it depends on, or None to leave that unsaid."""
    rows = "".join(f"| P{n} | Part {n} | Pending |\n" for n in range(1, len(needs) + 1))
    phases = (
        f"### P{n} — Part {n}\n\n**Goal:** Part {n}.\n\n{f'**Depends on:** {need}' if need else ''}\n\n"
        f"**Done when:** It is there, confirmed by `{command.format(n=n)}`\n"
        for n, need in enumerate(needs, 1)
    )
    return f"# Parts\n\n| Phase | Goal | Status |\n|-|-|-|\n{rows}\n" + "\n".join(phases)
