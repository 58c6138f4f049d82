"""A skill that is not saved yet. It lives in its run's folder, so nothing is in the repository before the user says."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from toprope.base.text import read_text
from toprope.engine.context import Context
from toprope.flows.capture.judging import Suggestion
from toprope.flows.capture.proof import Proof
from toprope.flows.capture.redaction import leaks
from toprope.flows.capture.tasks import Task
from toprope.skills.layout import MANIFEST
from toprope.skills.validation import validate

# Warnings for a skill at large, and faults in one that is being written now.
_ALSO_REFUSED = {"body-empty", "link-dead", "link-outside", "hidden-unicode", "frontmatter-delimiter"}
_HINTS = {"name-folder": "Keep the folder's name. For another, run `toprope learn --name NAME`."}


@dataclass
class Draft:
    suggestion: Suggestion
    tasks: list[Task]
    workshop: Path
    replaces: str | None = None
    """The SKILL.md that is there now."""
    text: str = ""
    evidence: dict[str, str] = field(default_factory=dict)
    """spec.md and the cases, by their paths in the skill."""
    proof: Proof | None = None
    recap: str = ""
    session: str | None = None

    @classmethod
    def begin(cls, context: Context, suggestion: Suggestion, tasks: list[Task]) -> "Draft":
        draft = cls(suggestion, tasks, context.run.folder / "drafts" / suggestion.name)
        draft.replaces = context.step("installed", draft.installed, str | None)
        return draft

    @property
    def name(self) -> str:
        return self.suggestion.name

    @property
    def destination(self) -> Path:
        return Path(self.suggestion.folder)

    @property
    def files(self) -> dict[str, str]:
        return self.evidence | {MANIFEST: self.text}

    def installed(self, path: str = MANIFEST) -> str | None:
        return read_text(self.destination / path) if (self.destination / path).is_file() else None

    def stage(self) -> Path:
        """The skill's folder as saving would leave it."""
        folder = self.workshop / "staged" / self.name
        shutil.rmtree(folder, ignore_errors=True)
        if self.destination.is_dir():
            shutil.copytree(self.destination, folder, symlinks=True)
        for path, text in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).unlink(missing_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        return folder

    def faults(self, *, strict: bool = False) -> list[str]:
        """Of the files that saving would write."""
        folder = self.stage()
        written = {folder / path for path in self.files}
        refused = {"name-folder", *(_ALSO_REFUSED if strict else ())}
        return [
            f"{problem.file.relative_to(folder)}:{problem.line}: {problem.message} "
            + _HINTS.get(problem.rule, problem.hint)
            for problem in validate(folder).problems
            if problem.file in written and (problem.severity == "error" or problem.rule in refused)
        ]

    def leaks(self, text: str, root: Path) -> list[str]:
        return leaks(text, root, [fingerprint for task in self.tasks for fingerprint in task.fingerprints])
