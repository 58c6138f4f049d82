"""pi, which has no sandbox of its own."""

from collections.abc import Iterator

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from toprope.harness.cli import HomeFile, option, tool_arguments
from toprope.harness.events import Answered, Event, Failed, Said, Spent, Started, ToolCall, ToolResult, failure_kind
from toprope.harness.job import Usage
from toprope.harness.places import PLACES
from toprope.harness.unsandboxed import Unsandboxed, shadowed


class Cost(Struct):
    total: float = 0


class Tokens(Struct, rename="camel"):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: Cost = field(default_factory=Cost)

    def usage(self) -> Usage:
        # A model without prices reports a cost of zero, which means unknown.
        return Usage(self.input + self.cache_read + self.cache_write, self.output, self.cost.total or None)


class Block(Struct):
    type: str
    text: str = ""
    name: str = ""
    arguments: Raw = field(default_factory=Raw)


class Message(Struct, rename="camel"):
    role: str = ""
    content: list[Block] | str = ""
    model: str | None = None
    usage: Tokens = field(default_factory=Tokens)
    stop_reason: str = ""
    error_message: str = ""

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else "".join(block.text for block in self.content)


class Row(Struct):
    type: str
    id: str | None = None
    message: Message = field(default_factory=Message)


_rows = Decoder(Row)


class Pi(Unsandboxed):
    program = "pi"
    login = "Start `pi` and type /login, or set your provider's API key."
    home_files = (
        HomeFile(".pi/agent/auth.json", is_login=True),
        HomeFile(".pi/agent/models.json"),
        HomeFile(".pi/agent/settings.json", ("defaultProvider", "defaultModel", "retry", "transport", "shellPath")),
    )

    spent = Usage()

    def command(self, prompt: str) -> list[str]:
        job = self.job
        return [
            *self.confinement(),
            *("pi", "--print", "--mode", "json"),
            *([] if job.role.writes else ["--tools", "read,grep,find,ls", "--no-mcp"]),
            *(["--approve"] if job.is_trial else []),
            *option("--model", job.agent.model),
            *option("--thinking", job.agent.effort),
            *option("--session", job.conversation and job.conversation.session),
        ]

    def read(self, line: bytes) -> Iterator[Event]:
        row = _rows.decode(line)
        message = row.message
        if row.type == "session":
            yield Started(row.id)
        elif row.type == "message_end":
            yield from message_events(message)
            if message.role == "assistant":
                self.spent += message.usage.usage()
                yield from (Started(model=message.model), Spent(self.spent))
                if message.stop_reason in ("error", "aborted"):
                    yield Failed(failure_kind(message.error_message), message.error_message or message.stop_reason)
                elif message.stop_reason != "toolUse":
                    yield Answered(message.text)

    def own_mounts(self) -> list[str]:
        return shadowed(PLACES["pi"].folder(), ["sessions/", "auth.json"])


def message_events(message: Message) -> Iterator[Event]:
    if message.role == "toolResult":
        yield ToolResult(message.text)
    elif message.role == "assistant" and isinstance(message.content, list):
        for block in message.content:
            if block.type == "toolCall":
                yield ToolCall(block.name, tool_arguments(block.arguments))
            elif block.type == "text":
                yield Said(block.text)
