"""OpenCode."""

import json
from collections.abc import Iterator

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from toprope.base.paths import xdg_home
from toprope.harness.cli import HomeFile, option, tool_arguments
from toprope.harness.events import Answered, Event, Failed, Said, Spent, Started, ToolCall, ToolResult, failure_kind
from toprope.harness.job import Usage
from toprope.harness.places import PLACES
from toprope.harness.unsandboxed import Unsandboxed, shadowed

AGENT = "toprope"
# An agent's own rules come after the user's, and the last match decides.
READING_RULES = {"*": "deny"} | dict.fromkeys(("read", "grep", "glob", "list"), "allow")
CONNECTION_SETTINGS = ("model", "small_model", "provider")


class Cache(Struct):
    read: int = 0
    write: int = 0


class Tokens(Struct):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: Cache = field(default_factory=Cache)


class ToolState(Struct):
    input: Raw = field(default_factory=Raw)
    output: str = ""
    error: str = ""


class Part(Struct):
    text: str = ""
    tool: str = ""
    state: ToolState = field(default_factory=ToolState)
    reason: str = ""
    tokens: Tokens = field(default_factory=Tokens)
    cost: float = 0

    def usage(self) -> Usage:
        # A model without prices reports a cost of zero, which means unknown.
        tokens, cache = self.tokens, self.tokens.cache
        return Usage(tokens.input + cache.read + cache.write, tokens.output + tokens.reasoning, self.cost or None)


class Details(Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None


class Problem(Struct):
    name: str = ""
    data: Details = field(default_factory=Details)


class Row(Struct):
    type: str
    session: str | None = field(default=None, name="sessionID")
    part: Part = field(default_factory=Part)
    error: Problem = field(default_factory=Problem)


_rows = Decoder(Row)


class Opencode(Unsandboxed):
    program = "opencode"
    login = "Log in with `opencode auth login`."
    home_files = (
        HomeFile(".local/share/opencode/auth.json", is_login=True),
        HomeFile(".config/opencode/opencode.json", CONNECTION_SETTINGS),
    )

    spent = Usage()
    last_message = ""

    def command(self, prompt: str) -> list[str]:
        job = self.job
        return [
            *self.confinement(),
            *("opencode", "run", "--format", "json", "--agent", AGENT, "--dir", str(job.directory)),
            *("--title", f"Toprope {job.role.name}"),  # Otherwise a model is asked for one.
            *(["--auto"] if job.role.writes else []),
            *option("--model", job.agent.model),
            *option("--variant", job.agent.effort),
            *option("--session", job.conversation and job.conversation.session),
        ]

    def environment(self) -> dict[str, str]:
        env = super().environment()
        config = json.loads(env.get("OPENCODE_CONFIG_CONTENT") or "{}")
        agent = {"mode": "primary", "permission": {} if self.job.role.writes else READING_RULES}
        config |= {"agent": config.get("agent", {}) | {AGENT: agent}, "snapshot": False, "share": "disabled"}
        # A repository's config can name plugins, servers and formatters, which nobody has trusted.
        untrusted = {} if self.job.is_trial else {"OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
        return env | untrusted | {"OPENCODE_CONFIG_CONTENT": json.dumps(config)}

    def own_mounts(self) -> list[str]:
        data = xdg_home("XDG_DATA_HOME", ".local/share") / "opencode"
        data.mkdir(parents=True, exist_ok=True)
        return [
            *("--bind", str(data), str(data)),
            *shadowed(PLACES["opencode"].folder()),
            *shadowed(xdg_home("XDG_CACHE_HOME", ".cache") / "opencode"),
            *shadowed(xdg_home("XDG_STATE_HOME", ".local/state") / "opencode", hidden=["locks"]),
        ]

    def read(self, line: bytes) -> Iterator[Event]:
        row = _rows.decode(line)
        part, problem = row.part, row.error
        yield Started(row.session)
        match row.type:
            case "step_start":
                self.last_message = ""
            case "text":
                self.last_message += part.text
                yield Said(part.text)
            case "tool_use":
                yield ToolCall(part.tool, tool_arguments(part.state.input))
                yield ToolResult(part.state.output or part.state.error)
            case "step_finish":
                self.spent += part.usage()
                yield Spent(self.spent)
                if part.reason != "tool-calls":
                    yield Answered(self.last_message)
            case "error":
                message = problem.data.message or problem.name
                yield Failed(failure_kind(f"{problem.data.status_code} {message}"), message)
