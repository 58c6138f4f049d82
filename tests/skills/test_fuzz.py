"""Seeded damage to what users write. The readers report it, and never crash."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from toprope.base.errors import UsageError
from toprope.skills.editing import mended
from toprope.skills.install.sources import parse_source
from toprope.skills.validation import validate

FULL = Path(__file__).with_name("cases") / "ok-full"
PIECES = [
    *" \t\n\r#-*`~:'\"[]{}()<>&!|%@/\\.?1é\0\x85\xa0\u2028\ufeff\u200b",
    *("---\n", "<!--", "```", "### Behavior: ", "**WHEN**", "](", "%00", "..", "\n  ", "\n- "),
    *("&a ", "*a", "!!binary ", '"\\0"', "1e999", ".nan", "9" * 120, "[]", "name: ", "commit: ", "trials: "),
]


def damaged(text):
    chance = random.Random(7)
    for _ in range(300):
        changed = text
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(changed) + 1)
            piece = "".join(chance.choices(PIECES, k=chance.randint(0, 3)))
            changed = changed[:start] + piece + changed[start + chance.choice([0, 1, 8]) :]
        yield changed


@pytest.mark.parametrize("name", ["spec.md", "SKILL.md", "evals/cases/one.yaml"])
def test_a_damaged_file_gets_problems_on_lines_that_it_has(tmp_path, name):
    root = shutil.copytree(FULL, tmp_path / "tidy-notes")
    for text in damaged((FULL / name).read_text()):
        (root / name).write_bytes(text.encode())
        lines = [problem.line for problem in validate(root).problems if problem.file == root / name]
        assert all(1 <= line <= len(text.splitlines()) + 1 for line in lines), text
        assert mended(mended(text)) == mended(text)


@pytest.mark.parametrize("typed", ["o/r/a@x#v1", "https://gitlab.com/g/r/-/tree/v1/a", "git@h.test:o/r#v1", "./a"])
def test_a_damaged_source_never_becomes_an_option_or_leaves_its_repository(tmp_path, typed):
    for text in damaged(typed):
        with suppress(UsageError):
            source = parse_source(text, tmp_path)
            assert "-" not in (source.location[0], source.ref[:1]) and ".." not in source.path.split("/"), text
