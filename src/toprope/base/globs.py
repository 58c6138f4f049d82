"""Path patterns as people write them in a config."""

import re
from fnmatch import fnmatchcase

from toprope.base.errors import UsageError

MAX_ALTERNATIVES = 1000


def alternatives(pattern: str) -> list[str]:
    """Spells out `*.{js,ts}` and `a, b`. A leading `/` or `./` stands for the project's root."""
    import bracex

    try:
        spelled = bracex.expand("{" + re.sub(r",\s+", ",", pattern) + ",}", limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise UsageError(f"`{pattern}` stands for more than {MAX_ALTERNATIVES:,} patterns.") from None
    return [re.sub(r"^\.?/", "", one).rstrip("/") for one in spelled if one]


def matching(paths: list[str], patterns: list[str]) -> list[str]:
    """Those that a pattern names, less those that one with a leading `!` does."""
    wanted = _spellings([pattern for pattern in patterns if not pattern.startswith("!")] or ["*"])
    unwanted = _spellings([pattern[1:] for pattern in patterns if pattern.startswith("!")])
    return [path for path in paths if _matches(path, wanted) and not _matches(path, unwanted)]


def _spellings(patterns: list[str]) -> set[str]:
    """A folder stands for all in it, `**/` may be nothing, and `[id]` may be a name."""
    globs = {"*" if glob in ("", ".") else glob for pattern in patterns for glob in alternatives(pattern)}
    globs |= {glob.replace("[", "[[]") for glob in globs}
    return {spelling for glob in globs for spelling in (glob, f"{glob}/*", glob.replace("**/", ""))}


def _matches(path: str, globs: set[str]) -> bool:
    return any(fnmatchcase(path, glob) for glob in globs)
