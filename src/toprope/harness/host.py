"""The chat that called Toprope. Its jobs are handed over as files, and no process is started."""

from collections.abc import Iterator

from toprope.base.errors import UsageError
from toprope.harness.cli import Harness
from toprope.harness.events import Event


class Host(Harness):
    program = "sh"
    login = ""

    def command(self, prompt: str) -> list[str]:
        raise UsageError("`host` can do only a run's jobs.", "Name an agent CLI with --harness.")

    def read(self, line: bytes) -> Iterator[Event]:
        return iter(())
