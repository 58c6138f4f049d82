"""The table in a pull request that says what was really run. It comes from the journal, never from an agent."""

import re
from collections import Counter

from toprope.base.secrets import without_secrets
from toprope.base.text import one_line, printable
from toprope.flows.changes.committing import Record
from toprope.flows.shipping.verdicts import Judged

START, END = "<!-- toprope: evidence -->", "<!-- toprope: end of evidence -->"
MAX_CHARACTERS = 20_000

_HEADER = ["| Commit | Verdict | Checks | Reviewed by | Findings | Also |", "|---|---|---|---|---|---|"]


def with_evidence(body: str, commits: list[Judged]) -> str:
    """Replaces the table where there is one, and keeps all that people wrote around it."""
    before, _, rest = body.partition(START) if START in body else (f"{body.rstrip()}\n\n", "", "")
    after = rest.partition(END)[2] if END in rest else rest
    return f"{before}{START}\n{_table(commits)}\n{END}{after}".lstrip()


def _table(commits: list[Judged]) -> str:
    rows = [_row(judged) for judged in commits]
    while sum(map(len, rows)) > MAX_CHARACTERS:
        rows.pop(0)
    more = f" Left out for length: the first {len(commits) - len(rows)}." * (len(rows) < len(commits))
    return "\n".join(["### Evidence", "", *_HEADER, *rows, "", f"To check this on a clone: `toprope verify`.{more}"])


def _row(judged: Judged) -> str:
    known: list[list[str]] = _cells(judged.record) if judged.record else [[], [], [], []]
    known[-1] += map(_text, judged.notes)
    cells: list[list[str]] = [[f"{judged.commit[:10]} {_text(judged.subject)}"], [judged.verdict], *known]
    return f"| {' | '.join('<br>'.join(lines) or '–' for lines in cells)} |"


def _cells(record: Record) -> list[list[str]]:
    checks = [
        f"<code>{_text(check.command)}</code> exit {check.exit_code}" + f", {check.status}" * (check.status != "passed")
        for check in record.checks
        if check.status != "skipped"
    ]
    agents = dict.fromkeys(record.reviewers.values())
    reviewers = [f"{agent} ({', '.join(r for r, by in record.reviewers.items() if by == agent)})" for agent in agents]
    findings = [f"{count} {status}" for status, count in Counter(raised.status for raised in record.findings).items()]
    also = [f"{heading}: {line}" for heading, lines in record.evidence.items() for line in lines]
    also += [f"Waived {what}: {why}" for what, why in record.waivers.items()]
    return [checks, [*map(_text, reviewers)], findings, [*map(_with_code, also)]]


def _with_code(text: str) -> str:
    return re.sub("&#96;(.+?)&#96;", r"<code>\1</code>", _text(text))


def _text(text: str) -> str:
    """Nothing in it can become markup, or end a cell."""
    return re.sub(
        r"[&<>|`*_~\[\]\\$]", lambda sign: f"&#{ord(sign[0])};", printable(one_line(without_secrets(text), 200))
    )
