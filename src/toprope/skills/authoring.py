"""Our own skill for writing skills, which `skill init` installs for the user."""

from contextlib import suppress
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.skills.install.content import content_hash, read_installed, read_package
from toprope.skills.install.lock import Lock, source_hash
from toprope.skills.install.scope import Scope

NAME = "toprope-authoring"
BUNDLED = Path(__file__).with_name(NAME)


def installed_state() -> str:
    """`absent`, `stale` or `current`. The user's own edits to a current copy do not make it stale."""
    scope, bundled = Scope.user(), read_package(BUNDLED).hash
    if not (copies := [scope.folder(agent) / NAME for agent in scope.holders.get(NAME, [])]):
        return "absent"
    with suppress(UsageError):  # A broken lock is for the install commands to report.
        if entry := Lock(scope).entries.get(NAME):
            return "current" if source_hash(entry) == bundled else "stale"
    return (
        "current" if all(content_hash(read_installed(copy)) == bundled for copy in copies if copy.is_dir()) else "stale"
    )
