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
from toprope.base.text import MAX_FILE_BYTES, closest, read_text
from toprope.cli.output import json_option
from toprope.engine.launch import Overrides
from toprope.project.config import Effort

TOKENS = ("mode", "branch", "merge", "delete-branch")


class Driving(NamedTuple):
    overrides: Overrides
    detach: bool = False
    as_json: bool = False
    sandbox: str | None = None
    """The branch of the sandbox to run in, or "" for one that is named after the run."""
    task: int | None = None


class TokenCommand(click.Command):
    """Reads a word such as `branch:new` as `--branch new`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {option for parameter in self.params for option in parameter.opts}
        end = args.index("--") if "--" in args else len(args)
        for index, word in enumerate(args[:end]):
            name, colon, value = word.lower().partition(":")
            if colon and name in TOKENS and value.isalpha():
                if f"--{name}" not in known:
                    ctx.fail(f"`{ctx.info_name}` takes no {name}, and was given `{word}`.")
                args[index] = f"--{name}={value}"
            elif colon and (meant := closest(word.lower(), self.tokens, 0.85)) and meant.endswith(f":{value}"):
                ctx.fail(f"`{word}` is no token. Did you mean `{meant}`? If it is a word of yours, put `--` before it.")
            elif word == "--sandbox" and index + 1 < end and not _could_be_branch(args[index + 1]):
                args[index] = "--sandbox="
        typed = list(args[:end])
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing:
            _require_clear_words(ctx, typed)
        return rest

    @property
    def tokens(self) -> list[str]:
        options = [(option.opts[0].lstrip("-"), option.type) for option in self.params]
        choices = [(name, kind.choices) for name, kind in options if name in TOKENS and isinstance(kind, click.Choice)]
        return [f"{name}:{value}" for name, values in choices for value in values]


def _require_clear_words(ctx: click.Context, typed: list[str]) -> None:
    """Without quotes, a brief can lose words to options, and the wrong thing would be built."""
    words = list(ctx.params.get("words", ()))
    if not all(word in typed and _could_be_branch(word) and not os.path.isdir(word) for word in words):
        return
    start = typed.index(words[0]) if words else len(typed)
    if len(words) > 2 and typed[start : start + len(words)] != words:
        ctx.fail("An option stands among the words. Put them in quotes, with options before or after.")
    branch, has_source = ctx.params.get("sandbox"), ctx.params.get("file") or ctx.params.get("last")
    if typed[:start][-2:] == ["--sandbox", branch] and f"{branch}{''.join(words[:1])}".isalpha() and not has_source:
        ctx.fail(f"`{branch}` may be a branch or start the brief. Write --sandbox={branch}, or put --sandbox last.")


def _could_be_branch(word: str) -> bool:
    """What follows `--sandbox` may instead be the brief, a token or a plan's file."""
    return not (re.search(r"[\s:#]", word) or os.path.isfile(word))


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
