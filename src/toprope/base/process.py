"""Starts children in their own process group, with a time limit and bounded memory, and ends them."""

import os
import selectors
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from errno import ENOENT
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from toprope.base.errors import TopropeError

TOPROPE = (sys.executable, "-P", "-m", "toprope")
"""This very install, whatever PATH and the current folder hold."""

KEPT_BYTES = 1 << 20
MAX_LINE_BYTES = 4 << 20
GRACE_SECONDS = 5

interrupted = threading.Event()
"""Set on Ctrl-C, so that every thread ends its child and raises KeyboardInterrupt."""


class Finished(Struct):
    exit_code: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class Capture:
    """The start and the end of a stream, whatever its length."""

    def __init__(self, limit: int) -> None:
        self.head_limit, self.tail_limit = limit // 4, limit - limit // 4
        self.head, self.tail, self.size = bytearray(), bytearray(), 0

    def add(self, chunk: bytes) -> None:
        room = self.head_limit - len(self.head)
        self.size += len(chunk)
        self.head += chunk[:room]
        self.tail += chunk[room:]
        del self.tail[: -self.tail_limit]

    def text(self) -> str:
        missing = self.size - len(self.head) - len(self.tail)
        gap = f"\n[{missing:,} bytes left out]\n".encode() if missing else b""
        return (self.head + gap + self.tail).decode(errors="replace")


class Lines:
    """Hands on a stream line by line, dropping any line past the size limit."""

    def __init__(self, on_line: Callable[[bytes], None]) -> None:
        self.on_line = on_line
        self.partial = bytearray()

    def __call__(self, chunk: bytes) -> None:
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            if len(self.partial) <= MAX_LINE_BYTES:
                self.on_line(bytes(self.partial) + piece)
            self.partial.clear()
        if len(self.partial) <= MAX_LINE_BYTES:
            self.partial += rest


def run(
    command: str | Sequence[str],
    directory: Path,
    *,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float | None = None,
    merge_output: bool = False,
    keep: int = KEPT_BYTES,
    on_output: Callable[[bytes], object] | None = None,
) -> Finished:
    """Runs a shell line or an argument list. Whatever `on_output` raises ends the child and is passed on."""
    started = time.monotonic()
    child = _start(command, directory, env, stdin, merge_output)
    stdout, stderr = Capture(keep), Capture(keep)
    with child:
        try:
            for from_stdout, chunk in _output(child, started + timeout if timeout else float("inf")):
                (stdout if from_stdout else stderr).add(chunk)
                if on_output and from_stdout:
                    on_output(chunk)
            timed_out = child.poll() is None
        finally:
            _end_group(child)
    return Finished(child.returncode, stdout.text(), stderr.text(), time.monotonic() - started, timed_out)


def start_toprope(
    arguments: Sequence[str], env: Mapping[str, str], log: BinaryIO, inherited: Sequence[int] = ()
) -> int:
    """In the background, where it outlives this command. Gives its process id."""
    return subprocess.Popen(
        [*TOPROPE, *arguments],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=inherited,
        start_new_session=True,
    ).pid


def pause(seconds: float) -> None:
    """Sleeps, on any thread, until the time is up or the user interrupts."""
    if interrupted.wait(seconds):
        raise KeyboardInterrupt


def _start(
    command: str | Sequence[str], directory: Path, env: Mapping[str, str] | None, stdin: str, merge_output: bool
) -> "subprocess.Popen[bytes]":
    arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    pause(0)
    # Input comes from a file: it ends by itself, and a child that never reads it blocks nobody.
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode(errors="replace"))
        source.seek(0)
        try:
            return subprocess.Popen(
                arguments,
                cwd=directory,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_output else subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            why = "it was not found" if error.filename == arguments[0] and error.errno == ENOENT else error.strerror
            raise TopropeError(f"Cannot start {arguments[0]} in {directory}: {why}.") from None


def _output(child: "subprocess.Popen[bytes]", deadline: float) -> Iterator[tuple[bool, bytes]]:
    """Reads until the child exits, without waiting for what it left in the background."""
    with selectors.DefaultSelector() as selector:
        for pipe in filter(None, (child.stdout, child.stderr)):
            selector.register(pipe, selectors.EVENT_READ)
        exited = False
        while time.monotonic() < deadline:
            pause(0)
            if not exited and child.poll() is not None:
                exited, deadline = True, time.monotonic() + 1
            ready = selector.select(0 if exited else 0.05 if selector.get_map() else 0.001)
            if exited and not ready:
                return
            for key, _ in ready:
                if chunk := os.read(key.fd, 1 << 16):
                    yield key.fileobj is child.stdout, chunk
                else:
                    selector.unregister(key.fileobj)


def _end_group(child: "subprocess.Popen[bytes]") -> None:
    """SIGTERM comes first: agent CLIs end their own shell commands on it, and cannot on SIGKILL."""
    for ending, patience in ((signal.SIGTERM, GRACE_SECONDS), (signal.SIGKILL, None)):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, ending)
        with suppress(subprocess.TimeoutExpired):
            child.wait(patience)


def end_marked(marks: Mapping[str, str | None]) -> None:
    """Ends the processes that inherited these variables (None: any value), wherever they detached to."""
    import psutil

    def is_marked(process: psutil.Process) -> bool:
        try:
            environment = process.environ()
        except (psutil.Error, OSError):
            return False
        return all(name in environment and value in (None, environment[name]) for name, value in marks.items())

    for ending in (signal.SIGTERM, signal.SIGKILL):
        marked = [process for process in psutil.process_iter() if process.pid != os.getpid() and is_marked(process)]
        if not marked:
            return
        for process in marked:
            with suppress(psutil.Error):
                process.send_signal(ending)
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(is_marked, marked)) and time.monotonic() < deadline:
            time.sleep(0.01)
