"""Gets the checks green: by the builder's repairs, or else by the user's word."""

from toprope.base.text import last_lines, plural
from toprope.engine.context import Context
from toprope.engine.gates import Answer, Choices, Gate, Section
from toprope.flows.changes.briefing import describe_checks
from toprope.flows.changes.building import build, require_clear_change, rework
from toprope.flows.changes.change import Change, CheckResult
from toprope.flows.changes.checks import missing_programs, run_check, run_check_aside
from toprope.harness.prompts import paragraphs
from toprope.project.config import Check
from toprope.project.consent import Consents

REPAIRS = 2
REWRITES = 2
SHOWN_LINES = 25
RESTLESS = "files that change under the checks"


def prepare_checks(context: Context) -> dict[str, str]:
    """Before any agent is paid: blocks on a missing command, and gives the waivers that the run starts with."""
    checks, waivers = context.launch.project.checks, {}
    if not checks:
        return {}
    unconditional = [check.run for check in checks if not check.paths]
    while missing := context.step(
        "programs", lambda: missing_programs(unconditional, context.project_root, context.env), dict
    ):
        lines = [f"`{command}` needs {program}" for command, program in missing.items()]
        choices: Choices = {"resume": "look again, once installed", "waive": "go on without"}
        answer = context.gate(Gate("checks", "A check's command was not found.", choices, True, [Section("", lines)]))
        if answer.action == "waive":
            waivers = {_waiver(command): answer.text for command in missing}
            break
    return waivers | _remembered_waivers(context, checks)


def make_green(context: Context, change: Change, *, final: bool = False) -> None:
    every = {check.run: check for check in (*context.launch.project.checks, *change.task.checks)}
    checks = [check for check in every.values() if final or check.when == "always"]
    repairs = 0
    while red := _run_until_still(context, change, checks):
        if repairs < REPAIRS and not any(result.status == "missing" for result in red):
            repairs += 1
            build(context, change, paragraphs("These checks fail. Mend the cause.", describe_checks(red, 12_000)))
            continue
        answer = context.gate(_red_block(context, change, red))
        if answer.action == "waive":
            _waive(context, change, red, answer)
        elif answer.action == "revise":
            rework(context, change, answer.text)
        change.snapshots = context.look()


def _run_until_still(context: Context, change: Change, checks: list[Check]) -> list[CheckResult]:
    """The red results. They count only if the change is the same afterwards, which a formatter can upset."""
    rewrites = 0
    while True:
        require_clear_change(context, change)
        before = change.snapshots
        due = [check for check in checks if not _holds(change, change.checks.get(check.run))]
        for check in due:
            waived = _waiver(check.run) in change.waivers
            result = change.checks[check.run] = run_check(context, check, before, rerun=not waived)
            result.status = "waived" if waived and result.red else result.status
        if due:
            change.snapshots = context.look(by_tool=True)
        if change.snapshots.candidate == before.candidate or RESTLESS in change.waivers:
            for result in change.checks.values():
                result.ran_on = change.snapshots.current if result.ran_on == before.current else result.ran_on
            return [change.checks[check.run] for check in checks if change.checks[check.run].red]
        if (rewrites := rewrites + 1) > REWRITES:
            _block_restless(context, change)


def _holds(change: Change, result: CheckResult | None) -> bool:
    return result is not None and not result.red and result.ran_on == change.snapshots.current


def _block_restless(context: Context, change: Change) -> None:
    advice = Section("", ["If a check writes a file that is part of the change, have it removed and ignored."])
    choices: Choices = {"resume": "run them again", "revise": "tell the builder", "waive": "accept the last results"}
    answer = context.gate(
        Gate("checks", "The change is different after every run of the checks.", choices, True, [advice])
    )
    if answer.action == "waive":
        change.waivers[RESTLESS] = answer.text
    elif answer.action == "revise":
        rework(context, change, answer.text)
    change.snapshots = context.look()


def _red_block(context: Context, change: Change, red: list[CheckResult]) -> Gate:
    sections, details = [], []
    for result in red:
        red_before = _was_red(context, change, result)
        history = {True: ", and was red before this run too", False: ", and passed before this run", None: ""}
        status = "names a command that was not found" if result.status == "missing" else result.status
        output = last_lines(result.output, SHOWN_LINES) or ["(no output)"]
        more = [f"… `toprope log {context.run.id}` has the rest."] * (len(output) == SHOWN_LINES)
        sections.append(Section(f"`{result.command}` {status}{history[red_before]}", [*more, *output], "bad"))
        details.append({"command": result.command, "status": result.status, "red_before": red_before})
    choices: Choices = {
        "revise": "tell the builder what to do about it",
        "resume": "run the checks again",
        "waive": "go on with it red; with --remember, in every run that finds it red at the start",
    }
    title = f"{plural(len(red), 'check')} still red."
    return Gate(
        "checks", title, choices, True, [*sections, Section("Notes", change.notes)], details={"checks": details}
    )


def _was_red(context: Context, change: Change, result: CheckResult) -> bool | None:
    """At the start, for a check of the project's. A task's own is meant to be red until the task is done."""
    check = next((check for check in context.launch.project.checks if check.run == result.command), None)
    if not check or result.status == "missing":
        return None
    before = run_check_aside(context, check, change.snapshots, change.snapshots.start, "without the change")
    return None if before.status in ("skipped", "missing") else before.red


def _waive(context: Context, change: Change, red: list[CheckResult], answer: Answer) -> None:
    for result in red:
        result.status, change.waivers[_waiver(result.command)] = "waived", answer.text
    if answer.remember:
        remembered = Consents(context.workspace.identity, "waiver")
        context.step("remember", lambda: remembered.give([result.command for result in red], answer.text), None)


def _remembered_waivers(context: Context, checks: list[Check]) -> dict[str, str]:
    """A remembered waiver lasts while its check is red at the start of a run, and is forgotten once it is not."""
    remembered = Consents(context.workspace.identity, "waiver")
    reasons = context.step("waivers", remembered.given, dict[str, str])
    if not (doubtful := [check for check in checks if check.run in reasons]):
        return {}
    context.look()
    green = [check.run for check in doubtful if not run_check(context, check, None, rerun=False).red]
    context.look(by_tool=True)
    context.step("forget", lambda: remembered.withdraw(green), None)
    return {_waiver(check.run): reasons[check.run] for check in doubtful if check.run not in green}


def _waiver(command: str) -> str:
    return f"check `{command}`"
