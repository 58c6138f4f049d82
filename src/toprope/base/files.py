"""Writing a file so that no reader, and no crash, ever finds half of it."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Keeps the file's mode. A link at `path` is replaced, not followed."""
    aside = path.with_name(f".{path.name}.{os.urandom(4).hex()}.toprope")
    mode = path.stat().st_mode & 0o777 if path.exists() else 0o666
    try:
        with open(os.open(aside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if path.exists():
                os.fchmod(file.fileno(), mode)  # Which the umask may have cut.
            file.write(content)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
