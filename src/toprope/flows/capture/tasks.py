"""A finished piece of work, cleaned and cut to a size that a prompt can hold."""

import re
from pathlib import Path

from msgspec import Struct

from toprope.base.text import clip, digest, one_line, plural
from toprope.flows.capture.redaction import Redactor
from toprope.harness.prompts import data, paragraphs
from toprope.harness.transcripts.turns import Turn

ENOUGH_TOOL_CALLS = 5
BAR = f"{ENOUGH_TOOL_CALLS} tool calls or a changed file"
_STEP_WIDTHS = {"call": 600, "output": 300, "agent": 400, "note": 100}
_TOPROPES_OWN = re.compile(r"""\s*(You are Toprope's |(<[\w-]+( name="|>)|[/$])(skill:|toprope:)?toprope-)""")


class Task(Struct):
    """This is a stored format, and holds no secret."""

    id: str
    source: str
    request: str
    steps: list[str]
    answer: str
    files: list[str]
    at: float | None = None
    commit: str | None = None
    """Where it started, if its source says."""
    fingerprints: list[str] = []
    """Of the secrets that were taken out, to know them again in a draft."""

    @property
    def title(self) -> str:
        return one_line(self.request)

    def told(self, limit: int) -> str:
        """For a prompt, in about `limit` characters."""
        return paragraphs(
            data("request", clip(self.request, limit // 4)),
            data("what the agent did", clip("\n".join(self.steps), limit // 2)),
            data("files changed", clip("\n".join(self.files), limit // 8)),
            data("final answer", clip(self.answer, limit // 8)),
        )


def meets_bar(turn: Turn) -> bool:
    return turn.tool_calls >= ENOUGH_TOOL_CALLS or bool(turn.files)


def is_finished_task(turn: Turn) -> bool:
    return turn.answer is not None and not _TOPROPES_OWN.match(turn.request)


def below_bar(turn: Turn) -> str:
    seen = f"The task made {plural(turn.tool_calls, 'tool call')} and changed no file with an editing tool."
    return f"{seen} A skill takes {BAR}.\nTo write one anyway, add --name NAME."


def task_of(turn: Turn, source: str, root: Path, commit: str | None = None) -> Task:
    """Texts are cleaned before they are cut, since half a secret is not recognised."""
    steps, answer = list(turn.steps()), turn.answer or ""
    private = [text for kind, text in steps if kind == "private"]
    clean = Redactor(root, [turn.request, answer, *(text for _, text in steps)], private)
    shown = [
        "output: withheld, as it may hold secrets" if kind == "private" else _step(kind, clean(text))
        for kind, text in steps
    ]
    files = sorted(clean(file).removeprefix("<project>/") for file in turn.files)[:100]
    # A forked session copies its turns, so the session is no part of a task's identity.
    identity = digest(turn.request, turn.at)
    return Task(identity, source, clean(turn.request), shown, clean(answer), files, turn.at, commit, clean.fingerprints)


def _step(kind: str, text: str) -> str:
    return f"{kind}: " + clip(text.strip(), _STEP_WIDTHS[kind]).replace("\n", "\n  ")
