"""A map of the code that a task touches. Toprope checks each citation, and later roles start from the record."""

import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.planning.documents import keep
from toprope.flows.planning.grounding import grounding
from toprope.flows.planning.plan_draft import bullets, flat
from toprope.flows.roles import role
from toprope.flows.trust import require_trust_to_read
from toprope.harness.prompts import data, paragraphs

Breadth = Literal["quick", "medium", "thorough"]

_BREADTHS: dict[Breadth, str] = {
    "quick": "Be quick: the entry point, the nearest precedent and its test.",
    "medium": "Cover the code that would change, its direct callers and its tests.",
    "thorough": "Be thorough: every caller, other names for the same thing, config, docs and history.",
}
_CITATION = re.compile(r"(?<![\w/:.@-])([\w./@-]*\w\.[A-Za-z]\w{0,7}):(\d{1,9})(?:[-–](\d{1,9}))?\b")


class Fact(Struct):
    note: str
    file: str | None = None
    line: int | None = None

    def citations(self) -> list[tuple[str, int | None]]:
        """A note may call the fact's own file by its last name."""
        own = _cited_in(self.file or "") or ([(self.file, self.line or None)] if self.file else [])
        names = {Path(file).name: file for file, _ in own}
        return [*own, *((names.get(file, file), line) for file, line in _cited_in(self.note))]

    def __str__(self) -> str:
        return f"`{self.file}{f':{self.line}' if self.line else ''}`: {self.note}" if self.file else self.note


class Findings(Struct):
    summary: str
    landmarks: list[Fact] = []
    precedent: list[Fact] = []
    constraints: list[Fact] = []
    tests: list[Fact] = []
    gaps: list[str] = []
    confidence: Literal["low", "medium", "high"] = "medium"

    @property
    def facts(self) -> dict[str, list[Fact]]:
        return {name: getattr(self, name) for name in ("landmarks", "precedent", "constraints", "tests")}


class Survey(Findings):
    unfounded: list[str] = []
    """Why each of the scout's other facts was dropped."""

    def markdown(self) -> str:
        lists = {name: [str(fact) for fact in facts] for name, facts in self.facts.items()}
        lists |= {"gaps": self.gaps, "cited, but not found": self.unfounded}
        return paragraphs(
            f"## Scout\n\n{flat(self.summary)} (Confidence: {self.confidence}.)",
            *(bullets(f"{name.capitalize()}:", items) for name, items in lists.items()),
        )


SCOUT = role("scout", Findings)


def scout(context: Context, task: str, earlier: str = "", breadth: Breadth = "medium") -> Outcome:
    require_trust_to_read(context)
    found = survey(context, paragraphs(task, earlier), breadth)
    keep(context, paragraphs(f"# {flat(context.run.title)}", task, found.markdown()))
    onward = f"`toprope spec {context.run.id}` or `toprope plan {context.run.id}` goes on from this."
    return Outcome(paragraphs(found.markdown(), onward), {"scout": found})


def survey(context: Context, task: str, breadth: Breadth = "medium") -> Survey:
    prompt = paragraphs(data("task", task), grounding(context, task), _BREADTHS[breadth])
    findings = context.agent(SCOUT, prompt).value
    return context.step("citations", lambda: _verified(findings, context.workspace.root), Survey)


def _verified(findings: Findings, root: Path) -> Survey:
    result = Survey(findings.summary, gaps=findings.gaps, confidence=findings.confidence)
    result.unfounded = faults_in(root, _cited_in(findings.summary))
    for name, facts in findings.facts.items():
        for fact in facts:
            faults = faults_in(root, fact.citations())
            result.unfounded += faults
            result.facts[name].extend([] if faults else [fact])
    return result


def _cited_in(text: str) -> list[tuple[str, int | None]]:
    return [(file, int(last or first)) for file, first, last in _CITATION.findall(text)]


def faults_in(root: Path, citations: list[tuple[str, int | None]]) -> list[str]:
    return [fault for file, line in dict.fromkeys(citations) if (fault := _fault(root, file, line))]


def _fault(root: Path, file: str, line: int | None) -> str | None:
    try:
        path = (root / file).resolve(strict=True)
        if not path.is_relative_to(root):
            return f"{file} is outside the project"
        if line is None:
            return None
        with path.open("rb") as opened:
            return None if 1 <= line <= sum(1 for _ in opened) else f"{file} has no line {line}"
    except (OSError, ValueError):
        return f"{file} is no file here"
