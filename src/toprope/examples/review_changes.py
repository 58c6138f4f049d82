"""Review your uncommitted changes from two angles at once, and edit nothing."""

from functools import partial

from msgspec import Struct

from toprope.api import Context, Role, data


class Problem(Struct):
    place: str
    problem: str


class Problems(Struct):
    problems: list[Problem]


CRITIC = Role("critic", Problems)

ANGLES = {
    "behaviour": "Find inputs or states for which this change gives a wrong result, crashes or is unsafe.",
    "tests": "Find behaviour that this change adds or alters and that no test would notice breaking.",
}
RULES = "Read the code around it. Give each problem's place as file:line. Leave out matters of style."


def review_changes(context: Context) -> str:
    diff = context.shell(["git", "diff", "--no-ext-diff", "--no-color", "HEAD"]).stdout
    new = context.shell(["git", "ls-files", "--others", "--exclude-standard"]).stdout
    if not (diff or new):
        return "There is nothing uncommitted to review."
    change = f"{data('diff', diff)}\n{data('new files, to be read', new)}"
    reviews = context.parallel({name: partial(review, angle=angle, change=change) for name, angle in ANGLES.items()})
    lines = [f"{found.place}: {found.problem} ({name})" for name, problems in reviews.items() for found in problems]
    return "\n".join(lines) or "No problems were found."


def review(context: Context, angle: str, change: str) -> list[Problem]:
    return context.agent(CRITIC, f"{angle} {RULES}\n\n{change}").value.problems
