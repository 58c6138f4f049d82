"""What a trial is given: the fixture, and the skill without what would give the answers away."""

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from toprope.base.errors import UsageError
from toprope.base.paths import checkout_around
from toprope.base.secrets import is_secret_file
from toprope.evals.bundle import Bundle, pack
from toprope.skills.cases import Case
from toprope.skills.layout import FIXTURES, MANIFEST, SPEC, slug
from toprope.skills.validation import Skill
from toprope.vcs.git import Git

GENERATOR = "toprope-eval"
"""Near the start of every report, so that one left in the skill's folder is never taken for part of the skill."""

_WITHHELD = {"evals", SPEC, "SPEC.md", "spec.yaml", ".skillet.yaml"}
_CLUTTER = {".git", "__pycache__", ".DS_Store"}


def pack_skill(root: Path, outputs: Collection[Path] = ()) -> Bundle:
    root = root.resolve()
    withheld = [*(root / name for name in _WITHHELD), *(path.resolve() for path in outputs if path.resolve() != root)]

    def skip(name: str, target: Path) -> bool:
        secret = is_secret_file(name) or is_secret_file(target.name)
        return secret or name in _WITHHELD or target.name in _CLUTTER or any(map(target.is_relative_to, withheld))

    bundle = pack(root, checkout_around(root) or root, skip)
    files = {name for name, e in bundle.items() if e.link or not (e.content is None or _is_report(name, e.content))}
    kept = files | {str(folder) for name in files for folder in Path(name).parents}
    return {name: entry for name, entry in bundle.items() if name in kept}


def _is_report(name: str, content: bytes) -> bool:
    """An empty one is where the shell is about to send this evaluation's output."""
    return name.endswith((".json", ".html", ".xml")) and (not content or GENERATOR.encode() in content[:300])


def pack_earlier_skill(root: Path, reference: str) -> Bundle:
    """`reference` is a git revision of this skill, or the folder of another version."""
    if (Path(reference) / MANIFEST).is_file():
        return pack_skill(Path(reference))
    if not Git(root).maybe("rev-parse", "--verify", "--quiet", "--end-of-options", reference):
        message = f"--against {reference}: git knows no such revision in {root}, and it is no skill's folder."
        raise UsageError(message, "`git log --oneline` lists revisions.")
    prefix = Git(root).maybe("rev-parse", "--show-prefix")
    with _checked_out(root, f"{reference}:{prefix or ''}", f"--against {reference}") as folder:
        if not (folder / MANIFEST).is_file():
            raise UsageError(
                f"At {reference} this skill has no {MANIFEST}.", "Use --baseline to compare with no skill."
            )
        return pack_skill(folder)


def folder_name(skill: Skill) -> str:
    """Whatever the frontmatter says, the skill is installed under a plain name."""
    return slug(skill.name) or "skill"


def pack_fixture(skill: Skill, case: Case, repository: Path | None = None) -> Bundle:
    """A copy of the skill among the files would spoil the baseline, so it is left out."""
    copy = re.compile(rf"(^|/)\.[\w-]+/skills/{re.escape(folder_name(skill))}$")
    own = (checkout := checkout_around(skill.root)) and os.path.relpath(skill.root.resolve(), checkout)
    bundle = Bundle()
    if commit := case.commit:
        with _checked_out(repository or skill.root, commit, f"`commit: {commit}` in case {case.id}") as folder:
            bundle |= pack(folder, folder, lambda name, _: bool(copy.search(name)) or name == own)
    if case.fixture:
        fixtures = skill.root / FIXTURES
        bundle |= pack(fixtures / case.fixture, fixtures, lambda name, _: bool(copy.search(name)))
    return bundle


@contextmanager
def _checked_out(repository: Path, tree: str, origin: str) -> Iterator[Path]:
    """The files of a git tree in a temporary folder. The repository is only read."""
    top = checkout_around(repository)
    found = top and Git(top).maybe("rev-parse", "--verify", "--quiet", "--end-of-options", tree)
    if not (top and found):
        raise UsageError(f"{origin}: git knows no `{tree}` in {repository}.", "`git log --oneline` lists revisions.")
    with tempfile.TemporaryDirectory(prefix="toprope-") as scratch:
        git, folder = Git(top).with_env(GIT_INDEX_FILE=f"{scratch}/index"), Path(scratch, "files")
        folder.mkdir()
        git("-c", "core.sparseCheckout=false", "read-tree", found)
        git("checkout-index", "--all", f"--prefix={folder}/")
        yield folder
