"""Where workflows are looked for. Nothing here runs one."""

import ast
import os
import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from toprope.base.errors import UsageError
from toprope.base.paths import config_dir
from toprope.base.text import MAX_FILE_BYTES, digest, one_line, read_text
from toprope.sandboxes.clones import main_checkout
from toprope.vcs.repository import Repository

Source = Literal["worktree", "repository", "user", "example"]

PROJECT_FOLDERS = (".toprope/workflows", ".skipper/workflow")
EXAMPLES = Path(__file__).parents[2] / "examples"
MAX_FILES = 2000


class Found(Struct):
    name: str
    source: Source
    path: str

    @property
    def summary(self) -> str:
        """The first line of a Python file's docstring, or of the comment that opens a TypeScript file."""
        try:
            text = read_text(Path(self.path))
            if self.path.endswith(".py"):
                return one_line((ast.get_docstring(ast.parse(text)) or "").partition("\n")[0])
        except (UsageError, SyntaxError, ValueError, RecursionError, MemoryError):
            return "(cannot be read)"
        comment = re.match(r"\s*(?://|/\*+[\s*]*)(.*)", text)
        return one_line(comment[1].removesuffix("*/")) if comment else ""

    def needing_trust(self) -> list[str]:
        """A workflow may import its neighbours, so trust is for the text of its whole folder."""
        if self.source in ("user", "example"):
            return []
        folder = Path(self.path).parent
        contents = [(file.relative_to(folder).as_posix(), _content(file)) for file in _files_in(folder)]
        names = ", ".join(name for name, _ in contents[:8]) + ", …" * (len(contents) > 8)
        return [f"workflows in {folder.parent.name}/{folder.name}: {names} (text {digest(contents)})"]


def find_workflows(repository: Repository | None) -> dict[str, Found]:
    """By name. The worktree's beat the repository's, which beat the user's."""
    roots: dict[Path, Source] = {}
    if repository:
        roots = {repository.root: "worktree", main_checkout(repository): "repository"}
    folders = [(root / folder, source) for root, source in roots.items() for folder in PROJECT_FOLDERS]
    folders += [(config_dir() / "workflows", "user"), (Path.home() / ".config/skipper/workflow", "user")]
    found: dict[str, Found] = {}
    for folder, source in [*folders, (EXAMPLES, "example")]:
        for file in filter(_is_workflow, sorted(folder.glob("*"))):
            found.setdefault(plain_name(file.stem), Found(file.stem, source, str(file)))
    return dict(sorted(found.items()))


def plain_name(name: str) -> str:
    return name.lower().replace("_", "-")


def _is_workflow(file: Path) -> bool:
    is_helper = file.name.startswith(("_", ".")) or file.name.endswith((".d.ts", ".test.ts"))
    return file.suffix in (".py", ".ts") and not is_helper and file.is_file()


def _files_in(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, children, names in os.walk(folder, followlinks=True):
        children[:] = [child for child in children if child != "node_modules"]
        files += [file for name in names if (file := Path(parent, name)).is_file()]
        if len(files) > MAX_FILES:
            raise UsageError(f"{folder} holds more than {MAX_FILES:,} files.", "Keep only workflows there.")
    return sorted(files)


def _content(file: Path) -> bytes:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{file} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.", "Keep only workflows there.")
    return file.read_bytes()
