"""Shows what `add`, `update`, `restore` and `remove` do."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from toprope.base.errors import TopropeError
from toprope.cli.output import DIFF_COLOURS, echo, wrapped
from toprope.cli.skill.options import shown
from toprope.skills.install.agents import AGENTS
from toprope.skills.install.changes import Change
from toprope.skills.install.content import File
from toprope.skills.install.lock import source_hash

MAX_DIFF_LINES = 200


def row(change: Change, done: str) -> dict[str, Any]:
    """The fields of `skills add --json`, and ours."""
    entry, placement = change.entry or {}, change.placement
    return {
        "name": change.name,
        "status": done if change.replacements or done in ("installed", "removed") else "unchanged",
        "source": entry.get("source"),
        "ref": entry.get("ref"),
        "commit": entry.get("commit"),
        "hash": source_hash(entry) or None,
        "path": next(map(str, _deleted(change) if done == "removed" else placement.paths), None),
        "scope": placement.scope.name,
        "agents": [AGENTS[agent].title for agent in sorted(set(placement.agents))],
        "mode": "symlink" if any(placement.paths.values()) else "copy",
        "files": _changed_files(change) if change.before and change.after else {},
        "notes": change.notes,
    }


def _deleted(change: Change) -> list[Path]:
    return [path for path, replacement in change.replacements.items() if replacement.content is None]


def failure_rows(failures: Mapping[str, TopropeError]) -> list[dict[str, Any]]:
    return [{"name": name, "status": "failed", "error": e.message, "hint": e.hint} for name, e in failures.items()]


def show(changes: list[Change], done: str) -> None:
    width = max((len(change.name) for change in changes), default=0)
    for change in changes:
        echo(wrapped(f"{row(change, done)['status']:<9} {change.name:<{width}}  {_where(change, done)}".rstrip()))


def _where(change: Change, done: str) -> str:
    if done == "removed":
        kept = ", ".join(AGENTS[agent].title for agent in sorted(set(change.placement.agents)))
        return ", ".join(map(shown, _deleted(change))) + (f" (kept for {kept})" if kept else "")
    pin = f" at {commit[:12]}" if (commit := (change.entry or {}).get("commit")) else ""
    return ", ".join(map(shown, change.replacements or change.placement.paths)) + pin


def show_notes(changes: list[Change], failures: Mapping[str, TopropeError]) -> None:
    for note in (note for change in changes for note in change.notes):
        echo(wrapped(note), err=True, fg="yellow")
    for name, error in failures.items():
        echo(f"error: {name}: {error}", err=True)


def show_diff(change: Change) -> None:
    for name, how in _changed_files(change).items():
        echo(f"{change.name}/{name}: {how}", bold=True)
        lines = list(_diff(change.before.get(name), change.after.get(name)))
        for line in lines[:MAX_DIFF_LINES]:
            echo(f"  {line}", fg=DIFF_COLOURS.get(line[:1]))
        if len(lines) > MAX_DIFF_LINES:
            echo(f"  [{len(lines) - MAX_DIFF_LINES:,} more lines]")


def _changed_files(change: Change) -> dict[str, str]:
    before, after = change.before, change.after
    names = (name for name in sorted(before | after) if before.get(name) != after.get(name))
    return {name: "added" if name not in before else "changed" if name in after else "removed" for name in names}


def _diff(before: File | None, after: File | None) -> Iterator[str]:
    from difflib import unified_diff
    from itertools import islice

    contents = [file.content if file else b"" for file in (before, after)]
    if after and not any(b"\0" in content or len(content) > 1 << 18 for content in contents):
        old, new = (content.decode(errors="replace").splitlines() for content in contents)
        yield from islice(unified_diff(old, new, lineterm="", n=2), 2, None)
