"""Starts a skill."""

import re
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.skills.guidance import guide
from toprope.skills.layout import SPEC, slug


def scaffold(name: str, folder: Path | None) -> tuple[Path, str]:
    """Writes a spec.md that is invalid until it is filled in, and returns its folder and title."""
    name = " ".join(name.split())
    if not slug(name):
        raise UsageError(f"The name `{name}` has no letter or digit.", "Try `toprope skill new commit-conventions`.")
    root = (folder or Path(slug(name))).absolute()
    title = re.sub("(^|-)(.)", lambda word: f" {word[2].upper()}", name).strip() if name == slug(name) else name
    root.mkdir(parents=True, exist_ok=True)
    try:
        with (root / SPEC).open("x", encoding="utf-8") as file:
            file.write(guide("spec").template.replace("<Title>", title))
    except FileExistsError:
        raise UsageError(
            f"{root / SPEC} already exists.", "`toprope skill status` there names the next step."
        ) from None
    return root, title
