"""The part of `setup` that offers the suite, shows what would change, and takes it out again."""

from pathlib import Path

from toprope.base.errors import TopropeError
from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Section
from toprope.flows.chat.install import Changes, Install
from toprope.flows.chat.suite import ScopeName, describe_installs, locked, present_agents, scopes
from toprope.flows.commit import commit
from toprope.skills.install.changes import FORCE_HINT
from toprope.vcs.ledger import Trees
from toprope.vcs.workspace import Snapshots

SKILLS_ONLY, NOTHING = "skills only", "nothing"
_SCOPES: dict[str, ScopeName | None] = {"user (recommended)": "user", "project": "project", "not now": None}
_AFTERWARDS = {
    "claude": "In a new Claude Code chat, type /toprope-plan and a task.",
    "codex": "In Codex, trust the hook under /hooks, then type $toprope-plan and a task.",
    "pi": "In a new pi chat, type /toprope-plan and a task.",
    "opencode": "In a new OpenCode chat, type /toprope-plan and a task.",
    "gemini": "In a new Gemini CLI chat, ask it to use toprope-plan for a task.",
}


def offer_suite(context: Context, root: Path, scope: ScopeName | None, subagents: bool) -> list[str]:
    """Gives paragraphs for the outcome."""
    if not (agents := context.step("agents", present_agents, list[str])):
        return ["No agent CLI was found, so no skills were installed."]
    config, is_new = context.config, False
    lines: list[str] = []
    subagents = subagents or "host" in (config.harness, *(role.harness for role in config.roles.values()))
    for name in [scope] if scope else _installed(context, root) or _ask_scope(context, root):
        install = Install(scopes(root).get(name) or scopes(root)["user"], subagents)
        users_edits = [] if install.scope.is_user else context.step("edits", context.workspace.uncommitted, list[str])
        changed, said = _carry_out(context.child(name), install, f"Install Toprope's skills in {name} scope?")
        lines, is_new = lines + said, is_new or changed
        if changed and not install.scope.is_user:
            lines += _offer_commit(context.child("commit"), install, users_edits)
    installs = context.step("installs", lambda: describe_installs(root), list[str])
    return ["\n".join(group) for group in (lines, installs, [_AFTERWARDS[agent] for agent in agents if is_new])]


def remove_suite(context: Context, root: Path, scope: ScopeName | None) -> list[str]:
    lines = []
    for name, place in scopes(root).items():
        if scope in (None, name):
            title = f"Take Toprope's skills and settings out of {name} scope?"
            lines += _carry_out(context.child(name), Install(place, removing=True), title)[1]
    return lines or ["Nothing was removed."]


def _installed(context: Context, root: Path) -> list[ScopeName]:
    return context.step("scopes", lambda: [name for name, at in scopes(root).items() if locked(at)], list[ScopeName])


def _ask_scope(context: Context, root: Path) -> list[ScopeName]:
    if _unattended(context):
        return []
    lines = [
        "user: for you, in every project, with nothing to commit.",
        "project: committed here, so that the team has one pinned version.",
    ]
    sections = [Section("", lines), Section("Found", context.step("found", lambda: describe_installs(root), list[str]))]
    title = "Where should the skills go that run Toprope from your agent's chat?"
    gate = Gate("scope", title, {"answer": "pick one"}, sections=sections, options=list(_SCOPES))
    return [scope] if (scope := _SCOPES[context.gate(gate).text]) else []


def _carry_out(context: Context, install: Install, title: str) -> tuple[bool, list[str]]:
    """Whether anything was changed, and what to say."""
    changes = context.step("changes", install.changes, Changes)
    if changes.empty:
        return False, changes.skipped
    choice = "" if _unattended(context) else context.gate(_gate(title, changes, install), changes).text
    if choice == NOTHING:
        return False, []

    def apply() -> bool:
        # After a crash, part of what was shown is already done.
        if still_as_shown := all(changes.diffs.get(file) == diff for file, diff in install.changes().diffs.items()):
            try:
                install.apply(settings=choice != SKILLS_ONLY)
            except TopropeError as error:
                raise TopropeError(error.message, error.hint.replace(FORCE_HINT, "Move it aside first.")) from None
        return still_as_shown

    if not context.step("apply", apply, bool):
        context.say("The settings were edited since they were shown, so they are read again.")
        return _carry_out(context, install, title)
    verb = "Took Toprope out of" if install.removing else "Wrote"
    places = dict.fromkeys(f"{Path(file).parent}/toprope*" if _is_bundled(file) else file for file in changes.diffs)
    files = [f"{verb} {place}." for place in places if choice != SKILLS_ONLY]
    return True, ["Removed the skills."] * bool(install.removing and changes.skills) + files + changes.skipped


def _gate(title: str, changes: Changes, install: Install) -> Gate:
    sections = [Section("", [changes.skills] * bool(changes.skills))]
    sections += [Section(file, diff) for file, diff in changes.diffs.items() if not _is_bundled(file)]
    sections.append(Section("Files of Toprope's own", [file for file in changes.diffs if _is_bundled(file)]))
    sections.append(Section("Look twice", changes.skipped, "warning"))
    choices: Choices = {"approve": "make these changes", "answer": "pick an option instead"}
    options = [NOTHING] if install.removing else [SKILLS_ONLY, NOTHING]
    return Gate("suite", title, choices, sections=sections, options=options)


def _is_bundled(file: str) -> bool:
    """Toprope's own extensions and subagents, which are named and not printed."""
    return Path(file).name.startswith("toprope") and Path(file).parent.name in ("agents", "extensions", "plugins")


def _offer_commit(context: Context, install: Install, users_edits: list[str]) -> list[str]:
    if not context.step("versioned", lambda: (install.scope.base / ".git").exists(), bool) or _unattended(context):
        return []
    written = context.step("paths", install.paths, list[str])
    paths, left_out = [p for p in written if p not in users_edits], [p for p in written if p in users_edits]
    sections = [Section("", paths), Section("Left out, as they held uncommitted edits before", left_out, "warning")]
    choices: Choices = {"approve": "commit them, and nothing else", "answer": "leave them uncommitted"}
    gate = Gate("suite-commit", "Commit these?", choices, sections=sections, options=["not now"])
    gate.message = "Add Toprope's skills"
    shown = context.step("shown", context.tracker.opened, dict[str, Trees])
    if (answer := context.gate(gate, paths)).action != "approve":
        return []
    edited = context.step("edited", lambda: _edited_since(context, Snapshots(shown)), list[str])
    paths = [path for path in paths if not any(f"{file}/".startswith(f"{path}/") for file in edited)]
    return [commit(context, paths, message=answer.message or gate.message).text] if paths else []


def _edited_since(context: Context, shown: Snapshots) -> list[str]:
    return context.workspace.paths(shown.current, Snapshots(context.tracker.opened()).current)


def _unattended(context: Context) -> bool:
    return context.step("given", lambda: context.launch.overrides.trust, bool)
