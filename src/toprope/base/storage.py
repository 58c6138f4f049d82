"""What to tell the user when the disk or the database fails."""

import errno
import os
import shlex
import sqlite3

from toprope.base.chat import sandbox_advice
from toprope.base.errors import TopropeError
from toprope.base.paths import DATABASE, state_home
from toprope.base.text import one_line

FAILURES = (OSError, sqlite3.Error)
_MAKE_ROOM = "Free some space, then try again. A run that was under way goes on with `toprope resume`."


def explained(error: OSError | sqlite3.Error) -> TopropeError:
    failure = _of_file(error) if isinstance(error, OSError) else _of_database(error)
    return TopropeError(failure.message, sandbox_advice() or failure.hint)


def damaged(how: str) -> TopropeError:
    aside = shlex.join(["mv", str(state_home()), f"{state_home()}.damaged"])
    hint = f"Your repositories are not affected. Restore it from a backup, or start afresh: {aside}"
    return TopropeError(f"{state_home() / DATABASE} is damaged: {one_line(how, 200)}.", hint)


def _of_file(error: OSError) -> TopropeError:
    path = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes | os.PathLike) else ""
    if error.errno == errno.ENOENT and not (path or os.path.isdir(os.environ.get("PWD", "/"))):
        return TopropeError("The current folder no longer exists.", "Go to another one.")
    message = f"{error.strerror or error}{f': {path}' if path else ''}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return TopropeError(message, _MAKE_ROOM)
    is_state = path and (state_home().is_relative_to(path) or path.startswith(str(state_home())))
    return TopropeError(message, _make_writable() if is_state and error.errno in (errno.EROFS, errno.EACCES) else "")


def _of_database(error: sqlite3.Error) -> TopropeError:
    file = state_home() / DATABASE
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return damaged(str(error))
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN if not os.access(state_home(), os.W_OK):
            return TopropeError(f"Toprope cannot write to {file}.", _make_writable())
        case sqlite3.SQLITE_FULL:
            return TopropeError(f"The disk that holds {file} is full.", _MAKE_ROOM)
        case sqlite3.SQLITE_IOERR:
            return TopropeError(f"Toprope cannot use {file}: {error}. Its disk may be full.", _MAKE_ROOM)
    return TopropeError(f"Toprope cannot use {file}: {error}.", "`toprope doctor` examines it.")


def _make_writable() -> str:
    return f"Toprope keeps its state in {state_home()}. Make that writable, or set TOPROPE_HOME to a folder that is."
