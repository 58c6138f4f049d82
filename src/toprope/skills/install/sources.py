"""Where skills come from: as the user types it, and as a lock records it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from toprope.base.errors import UsageError
from toprope.skills.install.lock import Entry
from toprope.skills.install.scope import Scope

PACKAGE, PACKAGE_IN_LOCKS = str(Path(__file__).resolve().parents[2]), "./<toprope>"
"""Toprope's own skills lie elsewhere on each machine, and a lock is shared."""
_FORMS = "Give `owner/repo[/path][@skill][#ref]`, a git URL, or a path that starts with `./` or `/`."
_SHORT = r"(?:(github|gitlab):)?(\w[\w.-]*/[\w.-]+?)(?:\.git)?(?:/([^@]*))?(?:@(.+))?"
_GITHUB = r"https://(github)\.com/([\w.-]+/[\w.-]+?)(?:\.git)?(?:/(?:tree|blob)/([^/]+)(?:/(.*))?)?/?"
_GITLAB = r"https://(gitlab)\.com/(.+?)(?:\.git)?(?:/-/(?:tree|blob)/([^/]+)(?:/(.*))?)?/?"
_GIT_URL = r"(?:https?|ssh|git|file)://.+|\w[\w.-]*@\w[\w.-]*:.+"
_PASSWORD = r"(?:(?<=^http://)|(?<=^https://))[^/]*@"


class Source(NamedTuple):
    kind: str
    """`local`, `github`, `gitlab` or `git`."""
    location: str
    """An absolute path, or a URL for git."""
    ref: str = ""
    path: str = ""
    skill: str = ""

    @property
    def url(self) -> str:
        """The location without a token, fit to show and to commit."""
        return re.sub(_PASSWORD, "", self.location)

    @property
    def label(self) -> str:
        short = re.fullmatch(_GITHUB, self.url) if self.kind == "github" else None
        return short[2] if short else self.url

    @property
    def address(self) -> str:
        """The same for each spelling of one repository."""
        return self.url.rstrip("/").removesuffix(".git").lower()

    def recorded(self, scope: Scope) -> Entry:
        if self.location.startswith(f"{PACKAGE}/"):
            return {"source": self.location.replace(PACKAGE, PACKAGE_IN_LOCKS, 1)}
        if self.kind == "local" and not scope.is_user:
            relative = os.path.relpath(self.location, scope.base)
            return {"source": relative if relative.split("/")[0] in (".", "..") else f"./{relative}"}
        has_url = scope.is_user or self.label == self.url
        return {"source": self.label, "sourceUrl": self.url if has_url else None, "ref": self.ref or None}


def parse_source(text: str, directory: Path) -> Source:
    if "\0" in text:
        raise UsageError("The source holds a NUL character.", _FORMS)
    if text.split("/")[0] in ("", ".", "..", "~") and text:
        return Source("local", os.path.realpath(directory / os.path.expanduser(text).removesuffix("/SKILL.md")))
    address, _, fragment = text.partition("#")
    ref, _, skill = fragment.partition("@")
    if page := re.fullmatch(_GITHUB, address) or re.fullmatch(_GITLAB, address):
        source = _hosted(page[1], page[2], ref or page[3] or "", page[4] or "", skill)
    elif re.fullmatch(_GIT_URL, address):
        source = Source("git", address, ref, "", skill)
    elif short := re.fullmatch(_SHORT, address):
        source = _hosted(short[1] or "github", short[2], ref, short[3] or "", short[4] or skill)
    else:
        local = text and os.path.isdir(directory / text)
        raise UsageError(f"`{text}` is not a source.", f"For the folder, write `./{text}`." if local else _FORMS)
    if ".." in source.path.split("/") or not re.fullmatch(r"(\w[^\s:*^~]*)?", source.ref):
        shown = re.sub(_PASSWORD, "", text)
        raise UsageError(f"`{shown}` has `..` in its path, or a ref that git cannot take.", _FORMS)
    return source


def _hosted(kind: str, repository: str, ref: str, path: str, skill: str) -> Source:
    host = (kind == "github" and os.environ.get("GH_HOST")) or f"{kind}.com"
    return Source(kind, f"https://{host}/{repository}.git", ref, path.removesuffix("SKILL.md").strip("/"), skill)


def recorded_source(entry: Entry, scope: Scope) -> Source:
    """A lock may come from anyone, so its entry passes the same checks as what is typed."""
    kind = entry.get("sourceType")
    if kind == "local":
        return Source("local", os.path.realpath(scope.base / entry["source"].replace(PACKAGE_IN_LOCKS, PACKAGE, 1)))
    if kind not in ("github", "gitlab", "git"):
        raise UsageError(f"Sources of type `{kind}` are not supported.", "Use the `skills` CLI for this skill.")
    source = parse_source(f"{entry.get('sourceUrl') or entry['source']}#{entry.get('ref') or ''}", scope.base)
    if source.kind == "local" or not re.fullmatch("([0-9a-f]{40,64})?", entry.get("commit") or ""):
        raise UsageError(f"The lock's source or commit for {entry['source']} is malformed.", "Mend the lock.")
    return source._replace(path=os.path.dirname(entry.get("skillPath") or ""))
