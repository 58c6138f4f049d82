"""What the debugger returns. It is a stored format."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from toprope.flows.planning.plan_draft import bullets, flat
from toprope.flows.planning.thinking import Turn
from toprope.flows.roles import role
from toprope.flows.scout import Fact
from toprope.harness.prompts import paragraphs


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
    def test_lines(self) -> list[str]:
        files = f"In: {', '.join(self.test_files)}" if self.test_files else ""
        command = f"Run by: {self.test_command}" if self.test_command else ""
        return [line for line in (self.test, files, command) if line]

    def markdown(self) -> str:
        return paragraphs(
            f"## Diagnosis\n\nConfidence: {self.confidence}. {flat(self.reproduction) or 'It was not reproduced.'}",
            bullets("Causal chain:", [str(link) for link in self.chain]),
            f"Proposed fix: {flat(self.fix)}",
            bullets("Risks:", self.risks),
            bullets("Regression test, which must fail without the fix:", self.test_lines or ["Add one."]),
        )


DEBUGGER = role("debugger", Turn[Diagnosis])
