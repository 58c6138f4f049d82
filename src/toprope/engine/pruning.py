"""Drops the logs and snapshots of runs that ended long ago. Whatever a run saved for the user stays."""

import shutil
import time
from contextlib import suppress

from toprope.base.database import database
from toprope.base.paths import state_dir
from toprope.engine.launch import Launch
from toprope.engine.runs import Run, select_runs
from toprope.vcs.store import expire_snapshots

KEPT_DAYS = 30
AT_ONCE = 50
DOCUMENT_STEPS = "'/' || key || '#' glob '*/document#*'"
"""These hold a run's spec or plan, which may be written down nowhere else."""

_ENDED = "state in ('done', 'failed', 'cancelled')"
_LOGS = ("[0-9]*-*", "*.log", "output.txt", "index-*", "committing-*", "no-push-*", "copy")


def prune() -> None:
    """A little on each call, so that no command waits long."""
    cutoff = time.time() - KEPT_DAYS * 86400
    if not (old := select_runs(f"not pruned and created < ?1 and updated < ?1 and +{_ENDED}", cutoff, limit=AT_ONCE)):
        return
    for run in old:
        _prune_run(run)
    lingering = select_runs(f"not {_ENDED} and created < ?", cutoff, limit=-1)
    needed_since = {store: run.created for run in lingering for store in Launch.of(run.id).stores}
    for store in state_dir("stores").iterdir():
        expire_snapshots(store, needed_since.get(store.name, cutoff))


def is_pruned(run: Run) -> bool:
    return bool(database().row("select 1 from runs where id = ? and pruned", run.id))


def _prune_run(run: Run) -> None:
    folder = run.folder
    logs = [path for pattern in _LOGS for path in folder.glob(pattern)]
    for path in (*logs, *state_dir("locks").glob(f"*-{run.id}*")):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
    with database().transaction():
        database().write(f"delete from steps where run = ? and not {DOCUMENT_STEPS}", run.id)
        database().write("delete from ledgers where run = ?", run.id)
        database().write("update attempts set response = null where run = ?", run.id)
        database().write("update runs set pruned = true where id = ?", run.id)
