"""Other people's text, made safe to show and small enough to keep."""

import re
from collections.abc import Iterable
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.base.files import write_atomically

MAX_FILE_BYTES = 4 << 20

# Compiled on first use, by re's own cache, to keep it out of start-up.
_COLOURS = r"\x1b\[[0-9;]*m"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spells out whatever a terminal would obey instead of showing."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_CONTROLS, lambda control: ascii(control[0])[1:-1], text.replace("\r\n", "\n"))


def uncoloured(text: str) -> str:
    return re.sub(_COLOURS, "", text)


def one_line(text: str, width: int = 72) -> str:
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def clip(text: str, limit: int) -> str:
    """Keeps both ends of a long text."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def last_lines(text: str, count: int) -> list[str]:
    return [line[:400] for line in text.rstrip().splitlines()[-count:]]


def shortened(lines: list[str], most: int = 40) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most:,} more"]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes else f"{seconds:.1f}s"


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word most like this one, if any is."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, known, n=1, cutoff=cutoff)), None)


def digest(*parts: object) -> str:
    import hashlib

    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def read_text(path: Path, *, exact: bool = False) -> str:
    """A file that a person wrote. Unless `exact`, it comes without its BOM and with plain newlines."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
        return path.read_bytes().decode() if exact else path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: this is not UTF-8 text.", "Save the file as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def write_text(path: Path, text: str) -> None:
    """Whole or not at all, through a link, and keeping the file's mode."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
