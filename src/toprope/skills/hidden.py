"""Finds characters that a model reads and a person reviewing the file does not see."""

import re
import unicodedata

from toprope.skills.layout import Text
from toprope.skills.rules import Problems

_ASCII = bytes(range(128))
_INVISIBLE = "\u200b-\u200d\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0e\ufeff\U000e0000-\U000e01ef"
_EMOJI_STYLE = "\ufe0f"
_SUSPECT = f"[{_INVISIBLE}]|{_EMOJI_STYLE * 2}"
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"


def check_hidden(file: str, text: Text, problems: Problems) -> None:
    if text.plain.isascii() or not re.search(_SUSPECT, text.saved.translate(None, _ASCII).decode()):
        return
    for number, line in enumerate(re.sub(_FLAG, "", text.plain).split("\n"), 1):
        runs = [] if line.isascii() else re.finditer(f"[{_INVISIBLE}{_EMOJI_STYLE}]+", line)
        if hidden := "".join(run[0] for run in runs if not _spells_something(run)):
            first = f"U+{ord(hidden[0]):04X} {unicodedata.name(hidden[0], '')}".strip()
            more = f" and {len(hidden) - 1:,} more" if len(hidden) > 1 else ""
            problems.add("hidden-unicode", file, number, f"a model reads {first}{more} here, and a person does not.")


def _spells_something(run: re.Match[str]) -> bool:
    """Joiners and single variation selectors are part of emoji, and of several scripts."""
    if run[0] in ("\u200c", "\u200d", "\ufe0f\u200d"):
        return not run.string[run.start() - 1 : run.start()].isascii()
    return run[0] in ("\ufe0e", _EMOJI_STYLE)
