"""A diagnosis: as the debugger returns it, which is a stored format, and as Markdown from which any flow can fix it."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from toprope.flows.planning.plan_draft import bullets, flat, ticks_around
from toprope.flows.planning.thinking import Turn
from toprope.flows.roles import role
from toprope.flows.scout import Fact
from toprope.harness.prompts import paragraphs
from toprope.project.plans.model import Phase, Plan
from toprope.project.plans.outline import as_written, outline, section, title_of

_CRITERIA = ["The cause is mended, and not only the symptom.", "A regression test covers the bug."]


class Diagnosis(Struct):
    title: Annotated[str, Meta(pattern=r"\S", description="The fix in one line, as a commit subject.")]
    chain: Annotated[list[Fact], Meta(min_length=1, description="From the trigger to the symptom, link by link.")]
    fix: str
    risks: list[str] = []
    reproduction: Annotated[str, Meta(description="What you ran and saw. Empty if you did not see it fail.")] = ""
    confidence: Literal["low", "medium", "high"] = "medium"
    test: Annotated[str, Meta(description="What the regression test does and asserts.")] = ""
    test_files: Annotated[list[str], Meta(description="Where it goes, with its fixtures.")] = []
    test_command: Annotated[str, Meta(description="A shell line that runs it, from the project's root.")] = ""

    @property
    def command(self) -> str:
        return "\n".join(filter(str.strip, self.test_command.replace("\0", "").splitlines())).strip()

    def markdown(self) -> str:
        test = [self.test or "Add one.", *(f"In `{file}`" for file in self.test_files)]
        fence = ticks_around(self.command, 3)
        return paragraphs(
            f"## Diagnosis\n\nConfidence: {self.confidence}. {flat(self.reproduction) or 'It was not reproduced.'}",
            bullets("Causal chain:", [str(link) for link in self.chain]),
            f"Proposed fix: {flat(self.fix)}",
            bullets("Risks:", self.risks),
            bullets("Regression test, which must fail without the fix:", test),
            f"{fence}sh\n{self.command}\n{fence}" if self.command else "",
        )


DEBUGGER = role("debugger", Turn[Diagnosis])


def plan_to_fix(text: str, added: str) -> Plan | None:
    """One phase, if the text holds a diagnosis. The report around it is only background."""
    lines = outline(text)
    if not (own := section(lines, "diagnosis")) or not any(line.text.startswith("Regression test") for line in own):
        return None
    title = title_of(lines)
    command = as_written([line for line in own if line.language == "sh"])
    files = [found[1] for line in own if (found := re.fullmatch(r"[-*] In `(.+)`\s*", line.text))]
    intent = paragraphs(title, as_written(own), added)
    rest = as_written(lines[: own[0].number - 1] + lines[own[-1].number :])
    return Plan(title, rest, [Phase("", "", intent, _CRITERIA, [command] if command else [])], test_files=files)


def as_history(text: str) -> str:
    """So that a later run does not fix the same bug again."""
    return re.sub(r"(?im)^(#{2,} +diagnosis)(?=\s*$)", r"\1, since fixed", text)
