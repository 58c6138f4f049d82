"""Options and arguments that the commands which drive a run have in common."""

import functools
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

import click

from toprope.base.errors import UsageError
from toprope.base.text import MAX_FILE_BYTES, read_text
from toprope.cli.output import json_option
from toprope.engine.launch import Overrides
from toprope.project.config import Effort


class Driving(NamedTuple):
    overrides: Overrides
    detach: bool = False
    as_json: bool = False
    sandbox: str | None = None
    """The branch of the sandbox to run in, or "" for one that is named after the run."""
    task: int | None = None


_POSITIVE = click.FloatRange(0, min_open=True)
_EFFORT = click.Choice(get_args(Effort), case_sensitive=False)
_DRIVING = [
    click.option("--harness", metavar="NAME[:MODEL]", help="The agent CLI for every role, such as codex."),
    click.option("--effort", type=_EFFORT, metavar="LEVEL", help=f"Thinking effort: {', '.join(_EFFORT.choices)}."),
    click.option("--network", is_flag=True, help="Let the builder reach the network, loopback included."),
    click.option("--write", multiple=True, metavar="PATH", help="Let the builder write there too."),
    click.option("--max-usd", type=_POSITIVE, metavar="USD", help="Block once the run has cost this much."),
    click.option("--job-minutes", type=_POSITIVE, metavar="N", help="Stop an agent job after this long."),
    click.option("--trust", is_flag=True, help="Trust the repository's commands without asking."),
    click.option("--detach", is_flag=True, help="Go on in the background; `toprope wait` follows it."),
    json_option,
]

file_option = click.option("--file", metavar="PATH", help="Read the text from a file, or with - from stdin.")
branch_option = click.option(
    "--branch",
    type=click.Choice(["infer", "new", "current"], case_sensitive=False),
    default="infer",
    help="Cut a branch or stay. By default, one is cut only from a base branch.",
)


def driving_options(command: Callable[..., int]) -> Callable[..., int]:
    """Adds the options, and passes them on as one argument, `driving`."""

    @functools.wraps(command)
    def gather(**given: Any) -> int:
        given["write"] = tuple(str(Path(path).expanduser().absolute()) for path in given["write"])
        overrides = Overrides(**{name: given.pop(name) for name in Overrides.__struct_fields__})
        return command(driving=Driving(overrides, given.pop("detach"), given.pop("as_json")), **given)

    decorated: Callable[..., int] = gather
    for option in reversed(_DRIVING):
        decorated = option(decorated)
    return decorated


def sandbox_option(command: Callable[..., int]) -> Callable[..., int]:
    """Goes directly below `driving_options`. `start` then runs the flow in the sandbox."""

    @click.option(
        "--sandbox",
        is_flag=False,
        flag_value="",
        metavar="[BRANCH]",
        help="Work in a worktree of its own, and leave this checkout alone.",
    )
    @click.option("--task", type=int, hidden=True)
    @functools.wraps(command)
    def gather(driving: Driving, sandbox: str | None, task: int | None, **given: Any) -> int:
        return command(driving=driving._replace(sandbox=sandbox, task=task), **given)

    return gather


def names_document(word: str) -> bool:
    is_path = os.path.isfile(word) or not re.search(r"\s", word)
    return is_path and word.lower().endswith((".md", ".markdown", ".txt"))


def given_text(words: Sequence[str], file: str | None) -> str:
    """The words of the command line, or the content of `--file`."""
    if words and file:
        raise UsageError("The text was given both as words and by --file.", "Give one of them.")
    if file:
        return (_piped_text() if file == "-" else read_text(Path(file))).strip()
    return " ".join(words).encode(errors="replace").decode().strip()


def _piped_text() -> str:
    if len(piped := sys.stdin.buffer.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise UsageError(f"The text on stdin is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
    return piped.decode("utf-8-sig", "replace")
