"""The rules that a project has written down for agents."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from toprope.base.text import clip

RULE_FILES = ("AGENTS.md", "CLAUDE.md")
MAX_RULE_CHARACTERS = 24_000


def project_rules(root: Path, paths: Iterable[str] = ()) -> str:
    """The rule files at the root and in the folders above `paths`. Twins and links that leave are skipped."""
    folders = sorted({PurePosixPath(), *(folder for path in paths for folder in PurePosixPath(path).parents)})
    rules: dict[str, PurePosixPath] = {}
    for name in (folder / name for folder in folders for name in RULE_FILES):
        if (file := (root / name).resolve()).is_relative_to(root) and file.is_file():
            with file.open(encoding="utf-8-sig", errors="replace") as opened:
                rules.setdefault(opened.read(MAX_RULE_CHARACTERS).strip(), name)
    return clip("\n\n".join(f"# {name}\n{text}" for text, name in rules.items()), MAX_RULE_CHARACTERS)
