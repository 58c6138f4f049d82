"""Codex."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec import Struct, field
from msgspec.json import Decoder

from toprope.base import process
from toprope.harness.cli import Harness, HomeFile, option
from toprope.harness.events import Answered, Event, Failed, Said, Spent, Started, ToolCall, ToolResult, failure_kind
from toprope.harness.job import Usage


class PatchedFile(Struct):
    path: str = ""


class Item(Struct):
    type: str = ""
    text: str = ""
    command: str = ""
    aggregated_output: str = ""
    changes: list[PatchedFile] = []


class Tokens(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class Problem(Struct):
    message: str = ""


class Row(Struct):
    type: str
    thread_id: str | None = None
    message: str = ""
    item: Item = field(default_factory=Item)
    usage: Tokens = field(default_factory=Tokens)
    error: Problem = field(default_factory=Problem)


_rows = Decoder(Row)


class Codex(Harness):
    program = "codex"
    login = "Log in with `codex login`."
    takes_schema = True
    requires_every_field = True
    home_files = (HomeFile(".codex/auth.json", is_login=True), HomeFile(".codex/config.toml"))

    last_message = ""

    @classmethod
    def missing_for_confinement(cls) -> str | None:
        return None if _sandbox_works() else "a working `codex sandbox`"

    def command(self, prompt: str) -> list[str]:
        job = self.job
        sandbox = "read-only" if not job.role.writes else "workspace-write" if job.confined else "danger-full-access"
        settings = {
            "approval_policy": "never",
            "model_reasoning_effort": job.agent.effort,
            "sandbox_workspace_write.network_access": job.network,
            "sandbox_workspace_write.exclude_slash_tmp": True,
            "sandbox_workspace_write.writable_roots": [str(path) for path in job.writable if path.exists()],
        }
        if job.is_trial:
            settings["allow_login_shell"] = False  # /etc/profile resets PATH, and an empty home cannot restore it.
        # The user's config may keep variables from the agent's shell, and these must arrive.
        guards = {name: value for name, value in self.environment().items() if _is_guard(name)}
        settings |= {f"shell_environment_policy.set.{name}": value for name, value in guards.items()}
        overrides = [
            f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items() if value is not None
        ]
        return [
            *("codex", "exec", "--json", "--ignore-rules", "--skip-git-repo-check", "--sandbox", sandbox),
            *(word for override in overrides for word in ("-c", override)),
            *option("--model", job.agent.model),
            *option("--output-schema", self.schema_file if self.typed else None),
            *option("resume", job.conversation and job.conversation.session),
            "-",
        ]

    def read(self, line: bytes) -> Iterator[Event]:
        row = _rows.decode(line)
        match row.type, row.item.type:
            case "thread.started", _:
                yield Started(row.thread_id)
            case "item.started", "command_execution":
                yield ToolCall("shell", {"command": row.item.command})
            case "item.completed", "command_execution":
                yield ToolResult(row.item.aggregated_output)
            case "item.completed", "file_change":
                yield from (ToolCall("edit", {"path": file.path}) for file in row.item.changes)
            case "item.completed", "agent_message":
                self.last_message = row.item.text
                yield Said(row.item.text)
            case "error", _ if "401 Unauthorized" in row.message:
                yield Failed("login", row.message, hopeless=True)
            case "turn.failed", _:
                yield Failed(failure_kind(row.error.message), row.error.message)
            case "turn.completed", _:
                tokens_in = max(0, row.usage.input_tokens - self.spent_before.tokens_in)
                yield Spent(Usage(tokens_in, max(0, row.usage.output_tokens - self.spent_before.tokens_out)))
                yield Answered(self.last_message)


def _is_guard(name: str) -> bool:
    return name.startswith(("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "TOPROPE_"))


@cache
def _sandbox_works() -> bool:
    return process.run(["codex", "sandbox", "true"], Path("/"), timeout=20).ok
