"""Git for a folder that has none. The repository lives in Toprope's state, and the folder gains no file."""

import re
from collections.abc import Iterable
from pathlib import Path

from toprope.base.locks import slot
from toprope.base.paths import state_dir
from toprope.base.text import digest
from toprope.vcs.git import Git
from toprope.vcs.repository import Repository
from toprope.vcs.store import add_all

ALWAYS_IGNORED = ("node_modules/", ".venv/", "__pycache__/", ".pytest_cache/", ".DS_Store")

_SETTINGS = (
    "[user]\nname = Toprope\nemail = toprope@localhost\n[commit]\ngpgsign = false\n[core]\nhooksPath = /dev/null\n"
)


class PrivateRepository(Repository):
    private = True

    def __init__(self, root: Path, left_out: Iterable[str] = (), ignore_rules: str = "") -> None:
        """`left_out` are folders of the root. `ignore_rules` is text as in a .gitignore."""
        git_dir = state_dir("private", digest(str(root)))
        super().__init__(root, git_dir, git_dir)
        self.git = Git(root, {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)})
        folders = ["/" + re.sub(r"([*?[\\])", r"\\\1", folder) for folder in left_out]
        rules, exclude = "\n".join([*ALWAYS_IGNORED, ignore_rules, *folders, ""]), git_dir / "info" / "exclude"
        with slot(f"private-{git_dir.name}", 1):
            if not exclude.exists():
                self._create()
            if not exclude.exists() or exclude.read_text(encoding="utf-8") != rules:
                exclude.write_text(rules, encoding="utf-8")
                self.git("read-tree", "--empty")  # Or files that are ignored from now on would stay tracked.

    def take_baseline(self) -> None:
        """Makes the files as they are the point from which the next change is measured."""
        add_all(self.git)
        self.git("commit", "--quiet", "--allow-empty", "--message=Snapshot")

    def recent_subjects(self, count: int = 12) -> str:
        return ""

    def _create(self) -> None:
        Git(self.git_dir)("init", "--quiet", "--bare", "--template=", "--initial-branch=files")
        with (self.git_dir / "config").open("a") as config:
            config.write(_SETTINGS + "bare = false\n")
        (self.git_dir / "info").mkdir(exist_ok=True)
