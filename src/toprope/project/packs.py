"""Project packs, in Sherpa's format: a project's knowledge, style rules and extra reviewers."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec import Struct, convert, field

from toprope.base import process
from toprope.base.errors import TopropeError
from toprope.base.text import last_lines, read_text
from toprope.project.config import Prose
from toprope.project.pack_files import repository_pack_files, user_pack_files
from toprope.vcs.git import user_environment

COMMAND_SECONDS = 10
MAX_OUTPUT_BYTES = 24_000


class _Layer(Struct, rename="camel"):
    knowledge: Prose = ""
    code_style_rules: str = ""
    architecture_rules: str = ""
    reviewers: list[str] = []
    code_style_audit: Any = None
    project_state_path: Any = None
    validate: Any = None


class _Layers(_Layer):
    initialize: str = ""
    spec: _Layer = field(default_factory=_Layer)
    plan: _Layer = field(default_factory=_Layer)
    implement: _Layer = field(default_factory=_Layer)


class _File(Struct, rename="camel"):
    name: str = ""
    detect: str = ""
    session_instructions: Prose = ""
    pack: _Layers = field(default_factory=_Layers)


class Pack(Struct):
    name: str
    file: str
    from_repository: bool
    detect: str
    session_instructions: str
    knowledge: str
    style_command: str
    architecture_command: str
    reviewers: dict[str, str]
    """The instructions of each, which are empty if none were found."""

    @property
    def commands(self) -> list[str]:
        """What needs trust. The user's own packs need none."""
        lines = (self.detect, self.style_command, self.architecture_command)
        return [f"pack: {line}" for line in lines if line and self.from_repository]

    def run(self, line: str, directory: Path) -> process.Finished:
        """For a user who is in `directory`."""
        command = [shutil.which("bash") or "/bin/sh", "-c", line]
        env = user_environment() | {"CWD": str(directory)}
        return process.run(command, _base(Path(self.file)), env=env, timeout=COMMAND_SECONDS, keep=MAX_OUTPUT_BYTES)

    def failure(self, line: str, done: process.Finished) -> str:
        how = f"took over {COMMAND_SECONDS} seconds" if done.timed_out else f"exited {done.exit_code}"
        return " ".join(
            [f"In the pack {self.file}, `{line}` {how}, in {_base(Path(self.file))}.", *last_lines(done.stderr, 1)]
        )


def read_packs(root: Path) -> tuple[list[Pack], list[str]]:
    """Those that could apply to a checkout, in the order in which they are tried, and a line on each broken one."""
    own, packs, problems = repository_pack_files(root), [], []
    for file in (*own, *user_pack_files()):
        try:
            packs.append(_read(file, root, from_repository=file in own))
        except TopropeError as error:
            problems.append(f"A broken pack is skipped. {' '.join(str(error).splitlines())}")
    return packs, problems


def active_pack(packs: list[Pack], directory: Path, trusted: Collection[str]) -> tuple[Pack | None, list[str]]:
    """The first whose `detect` passes, and a line on each that could not be tried. Nothing untrusted is run."""
    problems: list[str] = []
    for pack in packs:
        if any(command not in trusted for command in pack.commands):
            problems.append(f"The pack {pack.file} is skipped until you trust it: `toprope trust`.")
        elif not pack.detect or (done := pack.run(pack.detect, directory)).ok:
            return pack, problems
        elif done.timed_out or done.exit_code in (126, 127) or "syntax error" in done.stderr.lower():
            problems.append(pack.failure(pack.detect, done))
    return None, problems


def _read(file: Path, root: Path, *, from_repository: bool) -> Pack:
    from toprope.base.conform import conform
    from toprope.base.yaml import Document

    document = Document(read_text(file), str(file))
    given = convert(conform(document, _File), _File, strict=False)
    if not (given.detect.strip() or from_repository):
        raise document.error((), "there is no `detect`.", "Add a command that exits 0 in this pack's project.")
    top = given.pack
    layers = (top, top.spec, top.plan, top.implement)
    knowledge = [f"Load the skill {top.initialize} first." if top.initialize else "", *(at.knowledge for at in layers)]
    names = [name for at in layers for entry in at.reviewers for name in entry.replace(",", " ").split()]
    return Pack(
        given.name or file.stem,
        str(file),
        from_repository,
        given.detect.strip(),
        given.session_instructions.strip(),
        "\n".join(filter(None, map(str.strip, knowledge))),
        (top.implement.code_style_rules or top.code_style_rules).strip(),
        (top.plan.architecture_rules or top.architecture_rules).strip(),
        {name: _reviewer_instructions(name, root, _base(file)) for name in names},
    )


def _base(file: Path) -> Path:
    return next((folder for folder in file.parents if folder.name in (".claude", ".codex")), file.parent)


def _reviewer_instructions(name: str, root: Path, base: Path) -> str:
    """A subagent's file, less its front matter."""
    for folder in (base, root / ".claude", Path.home() / ".claude") if re.fullmatch(r"\w[\w.-]*", name) else ():
        file = folder / "agents" / f"{name}.md"
        leaves_repository = folder.is_relative_to(root) and not file.resolve().is_relative_to(root)
        if file.is_file() and not leaves_repository:
            return re.sub(r"(?s)\A\s*---\n.*?\n---\n", "", read_text(file)).strip()
    return ""
