"""What each agent needs in its settings: rules on which commands the user confirms, and the start-of-chat hook."""

import json
from pathlib import Path

from toprope.base.chat import ALLOWED, CONFIRMED
from toprope.base.paths import state_home
from toprope.flows.chat.subagents import subagent_files
from toprope.flows.chat.suite import SUITE, has_pi_package, plugin_folder
from toprope.harness.json_entries import Entry
from toprope.harness.places import PLACES
from toprope.harness.settings import Addition, hook_entry

HOOK = "toprope hook start"
HEADER = "# Written by `toprope setup`, and taken out by `toprope setup --remove`.\n"


def wiring(agent: str, project: Path | None, *, subagents: bool) -> list[Addition]:
    """`project` is None for user scope."""
    folder = PLACES[agent].folder(project)
    additions = _WIRING[agent](folder, project)
    if subagents:
        additions += [Addition(str(folder / "agents" / name), text) for name, text in subagent_files(agent).items()]
    if subagents and agent == "claude" and not project:
        additions[0].entries.append(Entry(["permissions", "allow"], f"Read(/{state_home()}/runs/*/*/prompt.md)"))
    return additions


def _claude(folder: Path, project: Path | None) -> list[Addition]:
    entries = [
        *(Entry(["permissions", "ask"], f"Bash(toprope {command}:*)") for command in CONFIRMED),
        *(Entry(["permissions", "allow"], f"Bash(toprope {command}:*)") for command in ALLOWED),
        Entry(["sandbox", "excludedCommands"], "toprope:*"),
        *([] if plugin_folder() else [hook_entry("SessionStart", HOOK)]),
    ]
    return [Addition(str(folder / "settings.json"), entries=entries)]


def _codex(folder: Path, project: Path | None) -> list[Addition]:
    rules = "".join(
        f'prefix_rule(pattern=["toprope", {json.dumps(commands)}], decision="{decision}")\n'
        for commands, decision in ((CONFIRMED, "prompt"), (ALLOWED, "allow"))
    )
    return [
        Addition(str(folder / "rules/toprope.rules"), HEADER + rules),
        Addition(str(folder / "hooks.json"), entries=[hook_entry("SessionStart", HOOK)]),
    ]


def _pi(folder: Path, project: Path | None) -> list[Addition]:
    return [] if has_pi_package() else _copies(SUITE / "pi", folder / "extensions")


def _opencode(folder: Path, project: Path | None) -> list[Addition]:
    file = next(filter(Path.exists, [folder / "opencode.jsonc"]), folder / "opencode.json")
    entries = [Entry(["permission", "bash", f"toprope {command}*"], "ask", listed=False) for command in CONFIRMED]
    return [Addition(str(file), entries=entries), *_copies(SUITE / "opencode", folder / "plugins")]


def _gemini(folder: Path, project: Path | None) -> list[Addition]:
    """It counts in milliseconds, and reads no policy from a project."""
    hook = hook_entry("SessionStart", f"{HOOK} --json", timeout=10_000)
    rules = "".join(
        f'\n[[rule]]\ntoolName = "run_shell_command"\ndecision = "{decision}"\npriority = {priority}\n'
        f"commandPrefix = {json.dumps([f'toprope {command}' for command in commands])}\n"
        for commands, decision, priority in ((CONFIRMED, "ask_user", 990), (ALLOWED, "allow", 100))
    )
    policy = [] if project else [Addition(str(folder / "policies/toprope.toml"), HEADER + rules)]
    return [Addition(str(folder / "settings.json"), entries=[hook]), *policy]


def _copies(source: Path, folder: Path) -> list[Addition]:
    return [Addition(str(folder / file.name), file.read_text("utf-8")) for file in sorted(source.iterdir())]


_WIRING = {"claude": _claude, "codex": _codex, "pi": _pi, "opencode": _opencode, "gemini": _gemini}
