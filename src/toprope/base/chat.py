"""Whether a command was typed by a chat's agent, what that agent may run, and whether its sandbox is in the way."""

import os

from toprope.base.errors import TopropeError

ALLOWED = (
    *("scout", "spec", "plan", "handoff", "work", "implement", "lfg", "debug"),
    *("review", "simplify", "validate", "commit", "ship", "babysit", "compound", "handbook"),
    *("status", "wait", "diff", "log", "verify", "revise", "resume", "submit", "cancel", "doctor"),
)
"""These pass no gate, and run only what the user has trusted."""

CONFIRMED = ("approve", "answer", "waive", "trust", "setup", "persist", "learn")
"""These speak for the user, or write outside the project."""

MARKERS = ("CLAUDECODE", "CODEX_THREAD_ID", "PI_CODING_AGENT", "OPENCODE", "GEMINI_CLI")
_WAYS_OUT = {
    "CODEX_THREAD_ID": "Codex needs the rules that `toprope setup` writes to ~/.codex/rules/toprope.rules.",
    "CLAUDECODE": 'Claude Code needs "toprope:*" in `sandbox.excludedCommands`, which `toprope setup` adds.',
}


def in_chat() -> bool:
    return any(marker in os.environ for marker in MARKERS)


def in_chats_sandbox() -> bool:
    """Each of these sandboxes makes the home read-only."""
    return in_chat() and os.path.isdir(home := os.path.expanduser("~")) and not os.access(home, os.W_OK)


def escalation_advice() -> list[str]:
    """Under a rule that prompts, Codex still runs the confirmed command inside its sandbox."""
    advice = f"Ask for escalated permissions to run any of: {', '.join(CONFIRMED)}."
    return [advice] if "CODEX_THREAD_ID" in os.environ else []


def sandbox_advice() -> str:
    """What to allow. Empty outside a chat's sandbox."""
    if not in_chats_sandbox():
        return ""
    lines = [
        "This chat's sandbox is in the way. Run `toprope` as a command of its own: no pipe, redirect, $VARIABLE or cd.",
        *escalation_advice(),
        *(advice for marker, advice in _WAYS_OUT.items() if marker in os.environ),
        "If that is missing, ask the user to run `toprope setup` in a terminal. Or they can make $TOPROPE_HOME and"
        " the repository's .git writable in the sandbox, and set `harness: host`.",
    ]
    return "\n".join(lines)


def require_room(*, starts_agents: bool, git_folders: list[str]) -> None:
    """An agent that is started inside the sandbox would wait for its model for ever."""
    if not in_chats_sandbox():
        return
    if closed := [folder for folder in git_folders if not os.access(folder, os.W_OK)]:
        raise TopropeError(f"Toprope cannot write to {closed[0]}.", sandbox_advice())
    if starts_agents:
        raise TopropeError("Toprope cannot start an agent from inside a sandbox.", sandbox_advice())
