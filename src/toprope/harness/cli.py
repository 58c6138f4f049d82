"""What Toprope needs to know about one agent CLI."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import msgspec

from toprope.harness.events import Event
from toprope.harness.job import Job, Usage

MAX_ARGUMENT_BYTES = 256 << 10


class HomeFile(NamedTuple):
    """A file that a CLI needs in an otherwise empty home in order to reach its model."""

    path: str
    keys: tuple[str, ...] = ()
    """If given, the file is a JSON object and only these keys are carried over."""
    is_login: bool = False
    """The CLI rewrites it on refreshing a token, and the new token must get back to the user."""


class Harness(ABC):
    """One instance launches, and reads the output of, one job."""

    program: ClassVar[str]
    login: ClassVar[str]
    takes_schema: ClassVar[bool] = False
    """If not, the schema goes into the prompt."""
    requires_every_field: ClassVar[bool] = False
    caps_cost: ClassVar[bool] = False
    """If not, the job is stopped once the cost that it reports passes the limit."""
    home_files: ClassVar[tuple[HomeFile, ...]] = ()

    def __init__(self, job: Job, scratch: Path) -> None:
        self.job = job
        self.scratch = scratch
        """A temporary folder that the agent may write to."""
        self.schema_file = job.folder / "schema.json"
        self.spent_before = job.conversation.spent if job.conversation else Usage()

    @classmethod
    def installed(cls) -> bool:
        return shutil.which(cls.program) is not None

    @classmethod
    def missing_for_confinement(cls) -> str | None:
        """What this machine lacks to keep a writing job inside its folders."""
        return None

    @abstractmethod
    def command(self, prompt: str) -> list[str]: ...

    @abstractmethod
    def read(self, line: bytes) -> Iterator[Event]:
        """May raise msgspec's errors for a line that is no event."""

    def stdin(self, prompt: str) -> str:
        return prompt

    def environment(self) -> dict[str, str]:
        return self.job.env | {"TOPROPE_ROLE": self.job.role.name, "TMPDIR": str(self.scratch)}

    @property
    def typed(self) -> bool:
        return self.job.role.result is not str


def option(flag: str, value: object) -> list[str]:
    return [] if value is None else [flag, str(value)]


def tool_arguments(raw: msgspec.Raw) -> dict[str, Any]:
    """Decoded only while small, since a few megabytes of JSON can fill a hundred in memory."""
    arguments = msgspec.json.decode(raw) if 0 < len(raw) <= MAX_ARGUMENT_BYTES else None
    return arguments if isinstance(arguments, dict) else {}
