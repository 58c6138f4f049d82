"""Any command that takes a prompt and prints an answer."""

from collections.abc import Iterator

from toprope.base.shell import with_parameters
from toprope.harness.cli import Harness
from toprope.harness.events import Event, Said


class Custom(Harness):
    program = "sh"
    login = "Check the command's login."

    def command(self, prompt: str) -> list[str]:
        line = self.job.agent.command or ""
        values = [str(self.job.directory), prompt.replace("\0", "") if "{prompt}" in line else ""]
        return ["/bin/sh", "-c", with_parameters(line, {"workspace": '"$1"', "prompt": '"$2"'}), "sh", *values]

    def stdin(self, prompt: str) -> str:
        return "" if "{prompt}" in (self.job.agent.command or "") else prompt

    def environment(self) -> dict[str, str]:
        agent = self.job.agent
        schema = str(self.schema_file) if self.typed else None
        extra = {"TOPROPE_SCHEMA": schema, "TOPROPE_MODEL": agent.model, "TOPROPE_EFFORT": agent.effort}
        return super().environment() | {name: value for name, value in extra.items() if value}

    def read(self, line: bytes) -> Iterator[Event]:
        yield Said(line.decode(errors="replace"))
