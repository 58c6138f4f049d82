"""Gemini CLI. It has no setting for effort, and reports no cost."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from toprope.harness.cli import HomeFile, option, tool_arguments
from toprope.harness.events import Answered, Event, Failed, Said, Spent, Started, ToolCall, ToolResult, failure_kind
from toprope.harness.job import Usage
from toprope.harness.places import PLACES
from toprope.harness.unsandboxed import Unsandboxed, shadowed

READING_POLICY = """
[[rule]]
toolName = ["read_file", "read_many_files", "glob", "grep_search", "list_directory"]
decision = "allow"
priority = 999
[[rule]]
toolName = "*"
decision = "deny"
priority = 998
"""


class Stats(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class Problem(Struct):
    message: str = ""


class Row(Struct):
    type: str
    session_id: str | None = None
    model: str | None = None
    role: str = ""
    content: str = ""
    tool_name: str = ""
    parameters: Raw = field(default_factory=Raw)
    output: str = ""
    status: str = ""
    error: Problem = field(default_factory=Problem)
    stats: Stats = field(default_factory=Stats)


_rows = Decoder(Row)


class Gemini(Unsandboxed):
    program = "gemini"
    login = "Start `gemini` and type /auth to choose a login, or set GEMINI_API_KEY."
    home_files = (
        HomeFile(".gemini/oauth_creds.json", is_login=True),
        HomeFile(".gemini/settings.json", ("security", "model", "privacy")),
    )

    @cached_property
    def pieces(self) -> list[str]:
        """Of the message that is coming in."""
        return []

    def command(self, prompt: str) -> list[str]:
        job, policy = self.job, self.scratch / "reading.toml"
        policy.write_text(READING_POLICY)
        return [
            *self.confinement(),
            *("gemini", "--skip-trust", "--output-format", "stream-json"),
            *("--extensions", "none", "--allowed-mcp-server-names", self.scratch.name),  # No server has that name.
            *(
                ["--approval-mode", "yolo"]
                if job.role.writes
                else ["--approval-mode", "default", "--policy", str(policy)]
            ),
            *option("--model", job.agent.model),
            *option("--resume", job.conversation and job.conversation.session),
        ]

    def environment(self) -> dict[str, str]:
        # It reads a repository's settings, hooks and all, only if the folder is on that list before it starts.
        distrust = {
            "GEMINI_CLI_TRUSTED_FOLDERS_PATH": str(self.scratch / "none.json"),
            "GEMINI_CLI_TRUST_WORKSPACE": "",
        }
        return super().environment() | distrust | {"GEMINI_CLI_NO_RELAUNCH": "true"}

    def own_mounts(self) -> list[str]:
        # It replaces projects.json by renaming, which a mount forbids, and can rebuild it from tmp/.
        return shadowed(PLACES["gemini"].folder(), ["tmp/", "history/", "oauth_creds.json"], hidden=["projects.json"])

    def read(self, line: bytes) -> Iterator[Event]:
        row = _rows.decode(line)
        match row.type:
            case "init":
                yield Started(row.session_id, row.model)
            case "message" if row.role == "assistant":
                self.pieces.append(row.content)
            case "tool_use":
                yield from self._flush()
                yield ToolCall(row.tool_name, tool_arguments(row.parameters))
            case "tool_result":
                yield ToolResult(row.output or row.error.message)
            case "result":
                answer, problem = "".join(self.pieces), row.error.message or row.status
                yield from self._flush()
                yield Spent(Usage(row.stats.input_tokens, row.stats.output_tokens))
                yield Answered(answer) if row.status == "success" else Failed(failure_kind(problem), problem)

    def _flush(self) -> list[Said]:
        said = "".join(self.pieces)
        self.pieces.clear()
        return [Said(said)] if said else []
