"""A spec and eval cases for a draft, by an author who is not shown it."""

from typing import Annotated, Literal

import yaml
from msgspec import Meta, Struct

from toprope.base.secrets import HIDDEN
from toprope.base.text import one_line
from toprope.flows.capture.proof import REPLAY, TRIALS, VARIATION
from toprope.flows.capture.tasks import Task
from toprope.flows.roles import role
from toprope.skills.layout import CASES, slug
from toprope.skills.spec_lines import spec_lines


class Check(Struct):
    kind: Literal["shell", "file_exists", "judge"]
    value: str


class Variation(Struct):
    prompt: str
    checks: Annotated[list[Check], Meta(min_length=1)]
    setup: str = ""


class Cases(Struct):
    intent: Annotated[str, Meta(description="The outcome that the procedure is for, in a sentence.")]
    trigger: Annotated[str, Meta(description="Completes: it should apply when ...")]
    behavior: Annotated[str, Meta(description="A short name for the procedure.")]
    requirement: Annotated[str, Meta(description="Completes: the agent SHALL ...")]
    outcome: Annotated[str, Meta(description="What can be seen afterwards.")]
    replay: Annotated[list[Check], Meta(description="The checks for the original request.")]
    variations: Annotated[list[Variation], Meta(min_length=1, max_length=4)]
    setup: Annotated[str, Meta(description="Shell commands that every case needs first, the replay too.")] = ""


CASE_AUTHOR = role("case-author", Cases)


def spec_text(cases: Cases, name: str, existing: str | None, ids: list[str]) -> str:
    """An existing spec only gains a behavior, after its others."""
    intent, trigger, behavior, requirement, outcome = (
        one_line(text, 1000) for text in (cases.intent, cases.trigger, cases.behavior, cases.requirement, cases.outcome)
    )
    if existing and slug(behavior) in ids:
        return existing
    head = existing or f"# {name}\n\n## Intent\n\n{intent}\n\n## Triggers\n\n- **SHOULD** apply when {trigger}\n"
    before, after = _split_after_behaviors(head)
    added = (
        f"### Behavior: {behavior}\n\nThe agent SHALL {requirement}\n\n"
        f"#### Scenario: A request like the original\n\n- **WHEN** {trigger}\n- **THEN** {outcome}\n"
    )
    return f"{before.rstrip()}\n\n{added}" + (after and f"\n{after}")


def _split_after_behaviors(spec: str) -> tuple[str, str]:
    sections = (line for line in spec_lines(spec) if line.kind == "heading" and line.depth == 2)
    if not any(section.content.lower() in ("behaviors", "behaviours") for section in sections):
        return f"{spec.rstrip()}\n\n## Behaviors", ""
    lines = spec.split("\n")
    end = next((section.number - 1 for section in sections), len(lines))
    return "\n".join(lines[:end]), "\n".join(lines[end:])


def case_files(cases: Cases, task: Task, start: str | None, head: str | None) -> dict[str, str]:
    """There is a replay only if the commit that the task started on is known, and its request is whole."""
    tag, files = task.id[:6], {}
    if start and cases.replay and not any(gap in task.request for gap in (HIDDEN, "<home>")):
        files[f"{REPLAY}-{tag}"] = Variation(task.request.replace("<project>", "."), cases.replay)
    files |= {f"{VARIATION}-{tag}-{number}": case for number, case in enumerate(cases.variations, 1)}
    return {f"{CASES}/{id}.yaml": _yaml(case, cases, start or head) for id, case in files.items()}


def _yaml(case: Variation, cases: Cases, commit: str | None) -> str:
    fields = {
        "behavior": slug(cases.behavior),
        "commit": commit,
        "prompt": case.prompt,
        "setup": "\n".join(filter(None, (cases.setup, case.setup))),
        "checks": [{check.kind: check.value} for check in case.checks],
        "trials": TRIALS,
    }
    given = {key: value for key, value in fields.items() if value}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=120)
