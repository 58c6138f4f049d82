"""`skill audit`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from toprope.base.paths import checkout_around
from toprope.base.text import plural
from toprope.cli.output import echo, json_option, print_json, width, wrapped

if TYPE_CHECKING:
    from toprope.flows.capture.audit import Entry

HEADINGS = ["Skill", "Listed", "Loaded", "Uses", "Last used", "Last verdict", "Nearly the same as"]


@click.command(epilog="Example: toprope skill audit --json")
@json_option
def audit(as_json: bool) -> None:
    """Show what each skill of this project costs and does, and which to retire. It deletes nothing."""
    from toprope.flows.capture import audit as auditing

    entries, sessions = auditing.audit(checkout_around(Path.cwd()) or Path.cwd())
    candidates = [entry for entry in entries if entry.retire_because]
    if as_json:
        print_json({"sessions": sessions, "skills": entries, "candidates": [entry.name for entry in candidates]})
    elif not entries:
        echo(wrapped("No skill is installed where this project's agents look. `toprope learn` makes one."))
    else:
        _show_table(entries)
        listed = sum(entry.listing_tokens for entry in entries)
        key = f"Estimated tokens: listed in every session ({listed:,} in all), and loaded on each use."
        echo(wrapped(f"\n{key}\nUses are out of {plural(sessions, 'session')} on this machine.\n"), dim=True)
        echo("Candidates to retire" if candidates else "No skill is a candidate to retire.", bold=bool(candidates))
        for entry in candidates:
            echo(wrapped(f"  {entry.path}: {'; '.join(entry.retire_because)}"))


def _show_table(entries: "list[Entry]") -> None:
    """Where it is too wide, as a paragraph for each skill."""
    from toprope.cli.show import columns

    heading, *rows = lines = columns([HEADINGS, *map(_cells, entries)])
    if max(map(len, lines)) <= width():
        echo(heading, bold=True)
        echo("\n".join(rows))
        return
    for name, *cells in map(_cells, entries):
        facts = [f"{title}: {cell}" for title, cell in zip(HEADINGS[1:], cells, strict=True) if cell]
        echo(name, bold=True)
        echo(wrapped("\n".join(f"  {fact}" for fact in ["  ".join(facts[:3]), *facts[3:]])))


def _cells(entry: "Entry") -> list[str]:
    return [
        entry.name,
        *(f"{number:,}" for number in (entry.listing_tokens, entry.body_tokens, entry.uses)),
        time.strftime("%Y-%m-%d", time.localtime(entry.last_used)) if entry.last_used else "never",
        _last_verdict(entry),
        ", ".join(entry.near_duplicates),
    ]


def _last_verdict(entry: "Entry") -> str:
    kept = {"": entry.verdict, "update ": entry.update_verdict}
    verdicts = [f"{label}{found.verdict} ({found.lift:+.0%})" for label, found in kept.items() if found]
    return ", ".join(verdicts) or "not measured"
