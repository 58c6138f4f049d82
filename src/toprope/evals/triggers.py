"""Cases that ask only whether the harness loads the skill."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, convert

from toprope.base.conform import conform
from toprope.base.errors import UsageError
from toprope.base.text import read_text
from toprope.base.yaml import Document
from toprope.evals.records import CheckResult
from toprope.project.config import Prose
from toprope.skills.cases import Case, Check
from toprope.skills.validation import Skill

TRIGGER = "trigger"
SHOULD, SHOULD_NOT = "should-trigger", "should-not-trigger"
DEFAULT_FILE = "evals/triggers.yaml"
TRIALS, SECONDS = 3, 120
_Prompt = Annotated[Prose, Meta(pattern=r"\S")]


class Prompts(Struct):
    should: list[_Prompt] = []
    should_not: list[_Prompt] = []


def trigger_cases(skill: Skill, file: Path | None = None) -> list[Case]:
    if file or (skill.root / DEFAULT_FILE).is_file():
        prompts = _read(file or skill.root / DEFAULT_FILE)
    else:
        prompts = Prompts(skill.spec.should, skill.spec.should_not) if skill.spec else Prompts()
    if not (prompts.should or prompts.should_not):
        hint = f"List prompts under `should:` and `should_not:` in {file or DEFAULT_FILE}."
        raise UsageError("There are no trigger prompts.", hint)
    groups = (SHOULD, prompts.should, "loads the skill"), (SHOULD_NOT, prompts.should_not, "leaves the skill alone")
    return [
        Case(f"{behavior}-{number}", behavior, prompt, [Check(TRIGGER, wanted)], trials=TRIALS, timeout=SECONDS)
        for behavior, listed, wanted in groups
        for number, prompt in enumerate(listed, 1)
    ]


def _read(file: Path) -> Prompts:
    document = Document(read_text(file), str(file))
    return convert(conform(document, Prompts), Prompts)


def grade_trigger(case: Case, loaded: bool) -> CheckResult:
    if loaded == (case.behavior == SHOULD):
        return CheckResult(*case.checks[0], "pass")
    return CheckResult(*case.checks[0], "fail", f"The skill was {'' if loaded else 'not '}loaded for: {case.prompt}")
