"""`toprope hook learn`: the end of a turn.

Claude Code and Codex wait for a hook, so it only passes on what an earlier turn left to say, and forks. pi's extension
does not wait, and calls `toprope hook learn pi TRANSCRIPT MODEL` for the run as JSON.
"""

import json
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from toprope.base.paths import DATABASE, state_dir

NOTICE_SECONDS = 7 * 86400


def main(arguments: list[str]) -> None:
    if "TOPROPE_RUN" in os.environ or "TOPROPE_EVAL" in os.environ:
        return
    if arguments:
        _for_pi(*arguments[1:])
        return
    event = json.loads(sys.stdin.buffer.read())
    if not _is_users_turn(event):
        return
    notice = state_dir("notices") / Path(event["transcript_path"]).name
    if notice.exists():
        _announce(notice, "$" if "turn_id" in event else "/")
    if not os.fork():
        _in_background(event, notice)


def _is_users_turn(event: dict[str, Any]) -> bool:
    """The transcript says more, and is read in the background."""
    if event.get("hook_event_name") != "Stop" or event.get("agent_id") or not event.get("transcript_path"):
        return False
    headless = "turn_id" not in event and os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    return not (headless or any(job.get("type") == "subagent" for job in event.get("background_tasks") or ()))


def _announce(notice: Path, sigil: str) -> None:
    """A `systemMessage` is shown to the user, and is no part of the conversation."""
    import sqlite3  # The engine takes longer to import than this hook may take.

    run, updated, question = json.loads(notice.read_bytes())
    notice.unlink()
    untouched = "select 1 from runs where id = ? and updated = ?"
    with closing(sqlite3.connect(state_dir() / DATABASE, timeout=0.2)) as database:  # None may cross the fork.
        waits = database.execute(untouched, (run, updated)).fetchone()
    if waits:
        print(json.dumps({"systemMessage": f"Toprope: {question} Take it up with {sigil}toprope-learn."}), flush=True)


def _in_background(event: dict[str, Any], notice: Path) -> None:
    """Lets go of the agent's pipes first, since it waits until they close."""
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.nice(5)
    from toprope.flows.capture.automatic import suggest_from

    if run := suggest_from(Path(event["transcript_path"]), Path(event["cwd"])):
        for old in notice.parent.iterdir():  # Those of chats that ended before they could be told.
            if old.stat().st_mtime < run.updated - NOTICE_SECONDS:
                old.unlink(missing_ok=True)
        notice.write_text(json.dumps([run.id, run.updated, run.summary.reason]))


def _for_pi(transcript: str, model: str | None = None) -> None:
    """The extension sends SIGTERM if the user types first, which cancels the run."""
    import signal

    from toprope.cli.output import print_json
    from toprope.cli.show import run_as_json
    from toprope.flows.capture.automatic import suggest_from

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if run := suggest_from(Path(transcript), Path.cwd(), model):
        print_json(run_as_json(run))
