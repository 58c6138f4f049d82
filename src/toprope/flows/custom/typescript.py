"""Runs one of Skipper's workflows under bun, with shim.ts between it and the context.

A call is a file, announced by a mark on bun's stdout so that it keeps its place among what is printed. The reply is
a file too, announced by a byte on a named pipe. A suspension, like any exception here, ends bun.
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct
from msgspec.json import decode, encode

from toprope.base import process
from toprope.base.errors import TopropeError
from toprope.base.text import last_lines, uncoloured
from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.custom.python import error_at

SHIM = Path(__file__).with_name("shim.ts")


class Shell(Struct, tag="shell"):
    command: str
    stdin: str | None = None


class Prompt(Struct, tag="prompt"):
    text: str


def require_bun() -> None:
    if not shutil.which("bun"):
        raise TopropeError("TypeScript workflows run under bun, which is not on PATH.", "Run `npm install -g bun`.")


def run_typescript(context: Context, file: Path, given: Any) -> Outcome:
    require_bun()
    mark = os.urandom(16).hex()
    with tempfile.TemporaryDirectory(prefix="toprope-") as scratch:
        folder = Path(scratch)
        os.mkfifo(folder / "bell")
        (folder / "reply").write_bytes(encode(given))
        # The repository's own bunfig.toml could name code to preload, which nobody has been asked to trust.
        (folder / "bunfig.toml").touch()
        with (folder / "bell").open("r+b", buffering=0) as bell:

            def hear(line: bytes) -> None:
                text, is_call, _ = line.decode(errors="replace").partition(mark)
                sys.stdout.write(text if is_call else f"{text}\n")
                if is_call:
                    (folder / "reply").write_bytes(encode(_serve(context, file, (folder / "call").read_bytes())))
                    bell.write(b"!")

            lines = process.Lines(hear)
            command = ["bun", f"--config={folder / 'bunfig.toml'}", str(SHIM), str(file), scratch, mark]
            done = process.run(command, context.workspace.root, env=context.env, on_output=lines)
            sys.stdout.write(lines.partial.decode(errors="replace"))
    if not done.ok:
        raise _located(done, file, context)
    if done.stderr.strip():
        context.say(uncoloured(done.stderr).rstrip())
    return Outcome()


def _serve(context: Context, file: Path, message: bytes) -> object:
    try:
        call = decode(message, type=Shell | Prompt)
    except DecodeError as error:
        raise error_at(str(file), None, f"`shell` and `prompt` take text: {error}.") from None
    if isinstance(call, Prompt):
        return context.prompt(call.text, writes=True)
    done = context.shell(call.command, stdin=call.stdin or "")
    return {"stdout": done.stdout, "stderr": done.stderr, "exitCode": done.exit_code}


def _located(done: process.Finished, file: Path, context: Context) -> TopropeError:
    said = uncoloured(done.stderr)
    (context.run.folder / "error.log").write_text(said, encoding="utf-8")
    place = re.search(rf"({re.escape(str(file.resolve().parent))}/[^:\n]+):(\d+)", said)
    error = re.search(r"^\w*[Ee]rror: .*", said, re.MULTILINE)
    what = error[0] if error else "\n".join([f"bun exited with {done.exit_code}.", *last_lines(said, 10)])
    return error_at(place[1], int(place[2]), what) if place else error_at(str(file), None, what)
