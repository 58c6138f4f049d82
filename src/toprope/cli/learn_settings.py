"""`learn on`, `off`, `status`, `forget` and `restore`."""

from typing import Any

import click

from toprope.base.errors import UsageError
from toprope.base.paths import path_from
from toprope.cli.output import at_terminal, echo, print_json
from toprope.engine.runs import SUGGEST, select_runs, suggestions_here
from toprope.flows.capture.declines import Declines
from toprope.flows.capture.memory import DAILY_CAP, NOT_JUDGED, Memory
from toprope.flows.capture.saving import restore
from toprope.harness.places import PLACES
from toprope.harness.settings import Addition, apply_edits, edited_files, hook_entry, plan_edits
from toprope.vcs.workspace import Workspace

VERBS = ("on", "off", "status", "forget", "restore")
HOOK_FILES = {"claude": "settings.json", "codex": "hooks.json"}
OWNER = "learn"


def carry_out(
    verb: str, names: tuple[str, ...], workspace: Workspace, daily_cap: int | None, hooks: bool, as_json: bool
) -> None:
    takes_name, root, memory = verb in ("forget", "restore"), workspace.root, Memory(workspace.identity)
    if len(names) != takes_name:
        wanted = "one name" if takes_name else "no argument"
        raise UsageError(f"`learn {verb}` takes {wanted}.", f"Type: toprope learn {verb}{' NAME' * takes_name}")
    if verb == "restore":
        path = path_from(root, restore(names[0], root))
        return _show({"restored": path}, f"Restored {path}. The same command undoes that.", as_json)
    declines = Declines(root)
    if verb == "forget":
        declines.forget(names[0])
    elif verb == "on":
        if hooks:
            _set_hooks([name for name in HOOK_FILES if PLACES[name].present()])
        declines.switch_on()
        memory.switch(daily_cap or memory.daily_cap or DAILY_CAP)
    elif verb == "off":
        memory.switch(None)
        if hooks and not memory.is_on_elsewhere():
            _set_hooks([])
    facts = _facts(workspace, memory, declines)
    return _show(facts, _in_words(facts), as_json)


def _set_hooks(harnesses: list[str]) -> None:
    wanted = [
        Addition(str(PLACES[name].folder() / HOOK_FILES[name]), entries=[hook_entry("Stop", "toprope hook learn")])
        for name in harnesses
    ]
    edits = plan_edits(OWNER, wanted)
    for edit in edits:
        echo("\n".join([edit.file, *edit.diff, ""]), err=True)
    if edits and (not at_terminal() or click.confirm("Make these edits?", default=True)):
        apply_edits(OWNER, edits)
        if "codex" in harnesses:
            echo("Codex runs a new hook only once you have trusted it there, under /hooks.", err=True)


def _facts(workspace: Workspace, memory: Memory, declines: Declines) -> dict[str, Any]:
    latest = select_runs("checkout = ? and workflow = ?", str(workspace.root), SUGGEST, limit=1)
    return {
        "automatic": memory.daily_cap is not None and not declines.switched_off_by,
        "switched_off_by": [path_from(workspace.root, file) for file in declines.switched_off_by],
        "daily_cap": memory.daily_cap,
        "judged_today": memory.judged_today(),
        "hooks": edited_files(OWNER),
        "declined": declines.names,
        "waiting": {run.id: run.summary.reason for run in suggestions_here(workspace.root)},
        "problem": next(
            (reason for run in latest if (reason := run.summary.reason or "").startswith(NOT_JUDGED)), None
        ),
    }


def _in_words(facts: dict[str, Any]) -> str:
    if facts["automatic"]:
        lines = [f"Automatic suggestions are on here. Judged today: {facts['judged_today']} of {facts['daily_cap']}."]
        lines.append(f"Hooks: {', '.join(facts['hooks']) or 'none'}. pi's extension comes with `toprope setup`.")
    else:
        cause = "".join(f", by {file}" for file in facts["switched_off_by"])
        lines = [f"Automatic suggestions are off here{cause}. `toprope learn on` switches them on."]
    lines.append(f"Declined: {', '.join(facts['declined']) or 'none'}.")
    lines += [f"Waiting: {question}  toprope learn {run}" for run, question in facts["waiting"].items()]
    return "\n".join([*lines, *filter(None, [facts["problem"]])])


def _show(facts: dict[str, Any], text: str, as_json: bool) -> None:
    if as_json:
        print_json(facts)
    else:
        echo(text)
