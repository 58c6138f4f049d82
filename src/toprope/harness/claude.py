"""Claude Code."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field
from msgspec.json import Decoder

from toprope.base.confinement import has_bubblewrap, write_confined
from toprope.harness.cli import Harness, HomeFile, option, tool_arguments
from toprope.harness.events import Answered, Event, Failed, Said, Spent, Started, ToolCall, ToolResult, failure_kind
from toprope.harness.job import Usage
from toprope.harness.places import read_settings

READING_TOOLS = "Read,Grep,Glob"
WRITING_TOOLS = f"{READING_TOOLS},Bash,Edit,Write,NotebookEdit,Skill"
TRIAL_TOOLS = f"{WRITING_TOOLS},WebFetch,WebSearch"
RATE_LIMIT_RETRIES = 2
# `--restricted` drops every settings file, allow rules and a repository's hooks with them. These are carried over.
CONNECTION_SETTINGS = ("model", "effortLevel", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")


class Tokens(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None

    def usage(self) -> Usage:
        cached = (self.cache_read_input_tokens or 0) + (self.cache_creation_input_tokens or 0)
        return Usage(self.input_tokens + cached, self.output_tokens)


class Block(Struct):
    type: str
    text: str = ""
    name: str = ""
    input: Raw = field(default_factory=Raw)
    content: Raw = field(default_factory=Raw)


class Message(Struct):
    id: str = ""
    content: list[Block] | str = ""
    usage: Tokens = field(default_factory=Tokens)


class RateLimit(Struct, rename="camel"):
    status: str = ""
    resets_at: Annotated[float, Meta(ge=0, lt=1e11)] | None = None


class Row(Struct):
    type: str
    subtype: str = ""
    session_id: str | None = None
    model: str | None = None
    message: Message | str = ""
    attempt: int = 0
    error_status: int | None = None
    rate_limit_info: RateLimit | None = None
    is_error: bool = False
    api_error_status: int | None = None
    result: str = ""
    errors: list[str] = []
    structured_output: Raw = field(default_factory=Raw)
    usage: Tokens = field(default_factory=Tokens)
    total_cost_usd: float | None = None


_rows = Decoder(Row)


class Claude(Harness):
    program = "claude"
    login = "Log in with `claude auth login`, or set ANTHROPIC_API_KEY."
    takes_schema = True
    caps_cost = True
    home_files = (
        HomeFile(".claude/.credentials.json", is_login=True),
        HomeFile(".claude/settings.json", (*CONNECTION_SETTINGS, "env")),
        HomeFile(".claude.json", ("primaryApiKey",)),
    )

    settled = Usage()
    running = Usage()
    last_message = ""
    resets_at: float | None = None

    @classmethod
    def missing_for_confinement(cls) -> str | None:
        usable = sys.platform == "darwin" or (has_bubblewrap() and shutil.which("socat"))
        return None if usable else "a working bubblewrap, and socat"

    def command(self, prompt: str) -> list[str]:
        job = self.job
        command = ["claude", "-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]
        command += [] if job.is_trial else ["--restricted"]  # It would hide the workspace's skills.
        if job.is_trial:
            command += ["--permission-mode", "acceptEdits", "--allowedTools", TRIAL_TOOLS]
        elif job.role.writes:
            command += ["--tools", WRITING_TOOLS, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
            command += [word for path in job.writable if path.is_dir() for word in ("--add-dir", str(path))]
        else:
            command += ["--tools", READING_TOOLS, "--permission-mode", "dontAsk"]
        return [
            *command,
            *option("--settings", None if job.is_trial else json.dumps(self._settings())),
            *option("--model", job.agent.model),
            *option("--effort", job.agent.effort),
            *option("--max-budget-usd", job.max_usd and job.max_usd + (self.spent_before.usd or 0)),
            *option("--json-schema", self.schema_file.read_text() if self.typed else None),
            *option("--resume", job.conversation and job.conversation.session),
        ]

    def environment(self) -> dict[str, str]:
        users = {name: str(value) for name, value in read_settings(self._user_settings).get("env", {}).items()}
        env = super().environment() | {name: value for name, value in users.items() if "GIT_CONFIG" not in name}
        env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
        return env | ({"CLAUDE_CODE_SHELL_PREFIX": str(self._write_shell_wrapper())} if self._wraps_shell else {})

    def read(self, line: bytes) -> Iterator[Event]:
        row = _rows.decode(line)
        if row.subtype == "init":
            yield Started(row.session_id, row.model)
        elif row.subtype == "api_retry":
            if row.error_status == 401:
                yield Failed("login", "the API answered 401", hopeless=True)
            elif row.error_status == 429 and row.attempt > RATE_LIMIT_RETRIES:
                yield Failed("rate limit", "the API answered 429", self.resets_at, hopeless=True)
        elif row.rate_limit_info and row.rate_limit_info.status == "rejected":
            self.resets_at = row.rate_limit_info.resets_at
        elif row.type == "result":
            yield from self._result(row)
        elif isinstance(row.message, Message):
            yield from message_events(row.type, row.message)
            if row.type == "assistant" and row.message.id != self.last_message:
                self.last_message, self.running = row.message.id, self.running + row.message.usage.usage()
                yield Spent(self.settled + self.running)

    def _result(self, row: Row) -> Iterator[Event]:
        tokens, self.running = self.settled + row.usage.usage(), Usage()
        usd = None if row.total_cost_usd is None else max(0, row.total_cost_usd - (self.spent_before.usd or 0))
        self.settled = Usage(tokens.tokens_in, tokens.tokens_out, usd)
        yield Spent(self.settled)
        message = row.result or "; ".join(row.errors) or row.subtype
        if row.subtype == "error_max_budget_usd":
            yield Failed("budget", message)
        elif row.subtype == "error_max_structured_output_retries":
            yield Answered("")
        elif row.is_error:
            yield Failed(failure_kind(f"{row.api_error_status} {message}"), message, self.resets_at)
        else:
            yield Answered(row.result, row.structured_output.copy())

    @property
    def _user_settings(self) -> Path:
        return Path(self.job.env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")

    @property
    def _wraps_shell(self) -> bool:
        """On Linux, Claude's own sandbox cannot reach loopback, so with `access.network` bubblewrap takes over."""
        return self.job.role.writes and self.job.confined and self.job.network and sys.platform == "linux"

    def _settings(self) -> dict[str, Any]:
        job, users = self.job, read_settings(self._user_settings)
        projects = [
            read_settings(job.directory / ".claude" / name) for name in ("settings.json", "settings.local.json")
        ]
        denied = [rule for found in (users, *projects) for rule in found.get("permissions", {}).get("deny", [])]
        settings = {key: users[key] for key in CONNECTION_SETTINGS if key in users}
        settings["permissions"] = {"deny": ["Bash(toprope:*)", *denied]}
        if job.role.writes and job.confined and not self._wraps_shell:
            settings["sandbox"] = {
                "enabled": True,
                "failIfUnavailable": True,
                "allowUnsandboxedCommands": False,
                "filesystem": {"allowWrite": [*map(str, job.writable)], "denyWrite": [*map(str, job.protected)]},
                "network": {"allowedDomains": ["*"], "allowLocalBinding": True} if job.network else {},
            }
        return settings

    def _write_shell_wrapper(self) -> Path:
        confinement = write_confined([self.job.directory, self.scratch, *self.job.writable], self.job.protected)
        shell = self.job.env.get("SHELL", "")
        shell = shell if os.path.basename(shell) in ("bash", "zsh") else "bash"
        wrapper = self.job.folder / "confine"
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([*confinement, shell])} -c "$1"\n')
        wrapper.chmod(0o700)
        return wrapper


def message_events(speaker: str, message: Message) -> Iterator[Event]:
    for block in message.content if isinstance(message.content, list) else ():
        if block.type == "tool_use":
            yield ToolCall(block.name, tool_arguments(block.input))
        elif block.type == "tool_result":
            yield ToolResult(bytes(block.content).decode(errors="replace"))
        elif block.type == "text" and speaker == "assistant":
            yield Said(block.text)
