"""At the start of a chat: the active pack, and the runs that wait here. With neither, it loads next to nothing."""

import sqlite3
from pathlib import Path

from toprope.base.paths import DATABASE, checkout_around, state_home
from toprope.project.pack_files import repository_pack_files, user_pack_files

LISTED_RUNS = 3
MAX_INSTRUCTIONS = 2000


def main(arguments: list[str]) -> None:
    """With --json, in the form that Gemini CLI needs."""
    here = Path.cwd()
    root = checkout_around(here) or here
    text = "\n".join([*_pack_lines(root, here), *_run_lines(root)])
    if text and "--json" in arguments:
        import json

        print(json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}))
    elif text:
        print(text)


def _pack_lines(root: Path, here: Path) -> list[str]:
    if not (repository_pack_files(root) or user_pack_files()):
        return []
    from toprope.base.text import clip, one_line, printable
    from toprope.project.consent import Consents
    from toprope.project.packs import active_pack, read_packs
    from toprope.vcs.workspace import Workspace

    packs, broken = read_packs(root)
    trusted = Consents(Workspace.at(here).identity, "command").given() if repository_pack_files(root) else {}
    pack, skipped = active_pack(packs, here, trusted)
    lines = [f"Toprope: {one_line(problem, 240)}" for problem in [*broken, *skipped][:2]]
    if pack:
        lines += [
            f"Toprope: the pack {one_line(pack.name)} is active.",
            clip(pack.session_instructions, MAX_INSTRUCTIONS),
        ]
    return [printable(line) for line in lines if line]


def _run_lines(root: Path) -> list[str]:
    if not _has_unfinished_run(root):
        return []
    from toprope.base.text import printable
    from toprope.engine.runs import UNFINISHED, as_it_stands, runs_here, suggestions_here

    runs = [as_it_stands(run) for run in runs_here(root) if run.state in UNFINISHED]
    lines = [f"Toprope: run {run.id} is {run.state} ({run.workflow}: {printable(run.title)})." for run in runs]
    more = [f"Toprope: and {len(runs) - LISTED_RUNS} more."] * (len(runs) > LISTED_RUNS)
    advice = ["Tell the user. `toprope status` says what to do next; only they answer a gate."] * bool(runs)
    suggested = [
        f"Toprope suggests: {printable(run.summary.reason or '')} The user can take it up with the toprope-learn skill."
        for run in suggestions_here(root)[:1]
    ]
    return [*lines[:LISTED_RUNS], *more, *advice, *suggested]


def _has_unfinished_run(root: Path) -> bool:
    """Creates nothing, and waits for no lock."""
    if not (file := state_home() / DATABASE).exists():
        return False
    query = "select 1 from runs where state in ('running', 'waiting', 'blocked') and +checkout = ? limit 1"
    return bool(sqlite3.connect(file, timeout=0.2).execute(query, [str(root)]).fetchone())
