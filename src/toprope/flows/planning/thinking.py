"""What `spec` and `plan` share: what is known already, the user's answers, and a critique."""

from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from msgspec import Meta, Struct

from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.flows.planning.grounding import grounding
from toprope.flows.roles import Finding
from toprope.flows.scout import Breadth, survey
from toprope.harness.job import Role
from toprope.harness.prompts import data, paragraphs
from toprope.project.plans.outline import as_written, outline, section

T = TypeVar("T")

MAX_QUESTIONS = 8


class Question(Struct):
    text: str
    recommendation: str
    reason: str = ""


class Turn(Struct, Generic[T]):
    question: Annotated[Question, Meta(description="If you cannot go on without the user.")] | None = None
    result: T | None = None

    def __post_init__(self) -> None:
        if not (self.question or self.result):
            raise ValueError("give either `question` or `result`")


@dataclass
class Matter:
    """All that is known of a task."""

    task: str
    earlier: str
    """An earlier result, or what a chat has settled."""
    spec: str
    scout: str
    learnings: str
    exchanges: str = ""

    @property
    def prompt(self) -> str:
        scouted = "" if self.scout in self.earlier else data("the scout's record", self.scout)
        return paragraphs(data("task", self.task), data("already settled", self.earlier), scouted, self.exchanges)


def look_into(context: Context, task: str, earlier: str, breadth: Breadth) -> Matter:
    """Scouts only if nobody has. Sherpa's specs hold their scout's findings."""
    lines = outline(earlier)
    spec, scout = (as_written(section(lines, name)) for name in ("spec", "scout"))
    if not (spec or scout):
        scout = survey(context, paragraphs(task, earlier), breadth).markdown()
    return Matter(task, "\n".join(line.written for line in lines), spec, scout, grounding(context, task or earlier))


@dataclass
class Interview(Generic[T]):
    """One role's conversation, in which it may put questions to the user, one at a time."""

    context: Context
    role: Role[Turn[T]]
    matter: Matter
    session: str | None = None

    def result(self, request: str = "") -> T:
        """`request` asks for a change to an earlier result."""
        prompt, follow_up, asked = paragraphs(self.matter.prompt, self.matter.learnings), request, 0
        while True:
            response = self.context.agent(self.role, prompt, follow_up=follow_up, session=self.session)
            self.session, turn = response.session, response.value
            if turn.result and not (turn.question and turn.question.text.strip() and asked < MAX_QUESTIONS):
                return turn.result
            assert turn.question
            exchange, asked = self._ask(turn.question), asked + 1
            self.matter.exchanges = paragraphs(self.matter.exchanges, exchange)
            enough = "Ask nothing more: assume what is left, and say so." if asked == MAX_QUESTIONS else ""
            follow_up = paragraphs(follow_up, exchange, enough)

    def _ask(self, question: Question) -> str:
        choices: Choices = {"answer": "reply in your own words", "approve": "take the recommendation"}
        sections = [
            Section("", question.text.splitlines()),
            Section("Recommended", [*question.recommendation.splitlines(), *question.reason.splitlines()], "good"),
        ]
        details = {"question": question.text, "recommendation": question.recommendation}
        title = f"The {self.role.name} has a question."
        answer = self.context.gate(Gate("question", title, choices, sections=sections, details=details))
        said = answer.text if answer.action == "answer" else "Take the recommendation."
        asked = f"{question.text}\nRecommended: {question.recommendation}"
        return paragraphs(data("question", asked), data("the user's answer", said))


def describe_critique(findings: list[Finding]) -> list[str]:
    return [f"{finding.severity}: {finding.title}\n{finding.detail}".strip() for finding in findings]
