"""Names for branches, files and sessions."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count


def words_of(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title.lower()))


def first_free(stem: str, taken: Iterable[str]) -> str:
    """Letter case does not count, since on some file systems it does not."""
    held = {name.lower() for name in taken}
    return next(name for name in chain([stem], (f"{stem}-{n}" for n in count(2))) if name.lower() not in held)
