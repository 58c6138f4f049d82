"""What each of a project's skills costs, whether it is used, and whether it has been shown to help."""

import re
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from toprope.base.paths import path_from
from toprope.evals.statistics import Estimate
from toprope.evals.store import last_verdict
from toprope.evals.transcript import skills_loaded
from toprope.flows.capture.library import skill_folders
from toprope.flows.capture.proof import update_verdict
from toprope.flows.capture.sources import does_work, is_users
from toprope.harness.events import Asked, Event, ToolCall
from toprope.harness.transcripts.finding import transcripts_in
from toprope.harness.transcripts.reader import Transcript
from toprope.skills.fields import CHARACTERS_PER_TOKEN
from toprope.skills.layout import MANIFEST
from toprope.skills.manifest import Manifest, read_manifest

SIMILAR = 0.6
ENOUGH_SESSIONS = 10
_CALLED_BY_NAME = re.compile(r"""(?:<command-name>/|<skill name="|^/skill:|(?<!\S)\$)([\w-]+)""")


class Entry(Struct):
    name: str
    path: str
    listing_tokens: int
    """In every session."""
    body_tokens: int
    """Each time it is loaded."""
    uses: int = 0
    """The sessions that loaded it."""
    last_used: float | None = None
    sessions_since_written: int = 0
    near_duplicates: list[str] = []
    verdict: Estimate | None = None
    update_verdict: Estimate | None = None
    """Against the version that it replaced."""
    retire_because: list[str] = []


class _Session(NamedTuple):
    ended: float
    attended: bool
    """A use counts wherever it was. Only the user's own sessions count as chances that were passed over."""
    skills: set[str]


def audit(root: Path) -> tuple[list[Entry], int]:
    """Also gives the number of sessions that were read."""
    folders = skill_folders(root)
    manifests = {name: read_manifest(folder) for name, folder in folders.items()}
    words = {name: _words(manifest) for name, manifest in manifests.items()}
    sessions = [*map(_session, filter(does_work, transcripts_in(root)))] if folders else []
    entries = {name: _entry(name, folder, manifests[name], root, sessions) for name, folder in sorted(folders.items())}
    for entry in entries.values():
        twins = [
            other for other in entries.values() if other is not entry and _alike(words[entry.name], words[other.name])
        ]
        entry.near_duplicates = [twin.name for twin in twins]
        entry.retire_because = list(_reasons(entry, twins, readable=bool(manifests[entry.name])))
    return list(entries.values()), len(sessions)


def _entry(name: str, folder: Path, manifest: Manifest | None, root: Path, sessions: list[_Session]) -> Entry:
    listed = manifest and manifest.fields.get("disable-model-invocation") is not True
    listing, body = name + manifest.description if manifest and listed else "", manifest.body if manifest else ""
    used = [session.ended for session in sessions if {name, manifest and manifest.name} & session.skills]
    written = (folder / MANIFEST).stat().st_mtime
    return Entry(
        name,
        path_from(root, folder),
        listing_tokens=ceil(len(listing) / CHARACTERS_PER_TOKEN),
        body_tokens=ceil(len(body) / CHARACTERS_PER_TOKEN),
        uses=len(used),
        last_used=max(used, default=None),
        sessions_since_written=sum(session.attended and session.ended > written for session in sessions),
        verdict=last_verdict(folder),
        update_verdict=update_verdict(folder),
    )


def _session(transcript: Transcript) -> _Session:
    skills = {name for event in transcript.events_backwards() for name in _skills_named(event)}
    return _Session(transcript.path.stat().st_mtime, is_users(transcript), skills)


def _skills_named(event: Event) -> set[str]:
    if isinstance(event, Asked):
        return set(_CALLED_BY_NAME.findall(event.text))
    return skills_loaded(event) if isinstance(event, ToolCall) else set()


def _words(manifest: Manifest | None) -> tuple[set[str], ...]:
    texts = (manifest.description, manifest.body) if manifest else ("", "")
    return tuple(set(re.findall(r"\w{3,}", text.lower())) for text in texts)


def _alike(one: tuple[set[str], ...], other: tuple[set[str], ...]) -> bool:
    """Twin descriptions compete for the same requests, and twin bodies say the same."""
    return any(len(a & b) >= max(4, SIMILAR * len(a | b)) for a, b in zip(one, other, strict=True))


def _reasons(entry: Entry, twins: list[Entry], readable: bool) -> Iterator[str]:
    if not readable:
        yield "its SKILL.md cannot be read"
    if entry.verdict and entry.verdict.verdict == "hurts":
        yield "its last eval says that it hurts"
    if entry.update_verdict and entry.update_verdict.verdict == "hurts":
        yield f"it did worse than the version before, which `toprope learn restore {entry.name}` brings back"
    if not entry.uses and entry.sessions_since_written >= ENOUGH_SESSIONS:
        yield f"none of the {entry.sessions_since_written} sessions since it was written loaded it"
    if twins and _standing(best := max(twins, key=_standing)) > _standing(entry):
        yield f"it is nearly the same as {best.name}"


def _standing(entry: Entry) -> tuple[float, int, str]:
    """Of twins, the one that stays: by what it was shown to add, then by use."""
    decided = entry.verdict and entry.verdict.verdict != "inconclusive"
    return entry.verdict.lift if entry.verdict and decided else 0, entry.uses, entry.name
