"""Runs the project's checks. An exit code decides, never an agent's report."""

import re
from contextlib import nullcontext
from pathlib import Path

from toprope.base import globs, process
from toprope.base.locks import slot
from toprope.base.shell import failing_early, first_program, listing_missing, with_parameters
from toprope.base.text import digest, one_line, uncoloured
from toprope.engine.context import Context
from toprope.flows.changes.change import CheckResult
from toprope.project.config import Check
from toprope.vcs.replica import replica_variables
from toprope.vcs.workspace import Snapshot, Snapshots

KEPT_OUTPUT_BYTES = 32_000
NOT_FOUND = 127


def run_check(context: Context, check: Check, snapshots: Snapshots | None, *, rerun: bool = True) -> CheckResult:
    """In the working tree. Without snapshots it runs on everything, whatever has changed."""
    ran_on = snapshots.current if snapshots else {}

    def run() -> CheckResult:
        files = _files(context, check, snapshots) if snapshots else []
        if files is None:
            return CheckResult(check.run, "skipped", None, "", 0, ran_on)
        result = _execute(context, check, files, context.project_root, context.env, ran_on)
        if result.status == "failed" and rerun:
            again = _execute(context, check, files, context.project_root, context.env, ran_on, "once more")
            if again.status == "passed":
                return CheckResult(check.run, "flaky", 0, result.output, result.seconds + again.seconds, ran_on)
        return result

    return context.step("check", run, CheckResult, (check.run, ran_on))


def run_check_aside(context: Context, check: Check, snapshots: Snapshots, snapshot: Snapshot, when: str) -> CheckResult:
    """On a replica of any snapshot, which leaves the user's files as they are. `when` tells the user which."""

    def run() -> CheckResult:
        with context.workspace.replica(snapshot) as root:
            folder = root / context.project_root.relative_to(context.workspace.root)
            files = [file for file in _files(context, check, snapshots) or [] if (folder / file).exists()]
            if "{files}" in check.run and not files:
                return CheckResult(check.run, "skipped", None, "", 0, snapshot)
            return _execute(context, check, files, folder, context.env | replica_variables(folder), snapshot, when)

    return context.step("check-aside", run, CheckResult, (check.run, snapshot))


def missing_programs(commands: list[str], directory: Path, env: dict[str, str]) -> dict[str, str]:
    """The program that each command starts with, where the shell cannot find it."""
    programs = {command: program for command in commands if (program := first_program(command))}
    if not programs:
        return {}
    absent = process.run(listing_missing(programs.values()), directory, env=env).stdout.split()
    return {command: program for command, program in programs.items() if program in absent}


def _files(context: Context, check: Check, snapshots: Snapshots) -> list[str] | None:
    """What `{files}` stands for, or None if the change gives this check nothing to do."""
    if not check.paths and "{files}" not in check.run:
        return []
    root = context.project_root
    changed = [context.workspace.root / path for path in context.workspace.paths(snapshots.base, snapshots.candidate)]
    relative = [str(path.relative_to(root)) for path in changed if path.is_relative_to(root)]
    matching = _named_by(check.paths, relative, context) if check.paths else relative
    existing = [f"./{path}" if path.startswith("-") else path for path in matching if (root / path).exists()]
    return existing if (existing if "{files}" in check.run else matching) else None


def _named_by(patterns: list[str], paths: list[str], context: Context) -> list[str]:
    """A config above the checkout, such as a workspace's, names its files through the checkout's folder."""
    file, repository, prefix = context.launch.project.file, context.workspace.versioned.get(""), ""
    if file and repository and (above := Path(file).parent.parent) in repository.common_dir.parent.parents:
        prefix = f"{repository.common_dir.parent.relative_to(above)}/"
    named = {*globs.matching(paths, patterns), *globs.matching([prefix + path for path in paths], patterns)}
    return [path for path in paths if path in named or prefix + path in named]


def _was_not_found(done: process.Finished) -> bool:
    """Detection may choose `python -m pytest`. Any other missing module may be the builder's to write."""
    return done.exit_code == NOT_FOUND or bool(re.fullmatch(r".*python.*: No module named pytest\n", done.stdout))


def _execute(
    context: Context,
    check: Check,
    files: list[str],
    folder: Path,
    env: dict[str, str],
    ran_on: Snapshot,
    when: str = "",
) -> CheckResult:
    command = [
        "/bin/sh",
        "-c",
        with_parameters(failing_early(check.run), {"files": '"$@"'}),
        "sh",
        *(files * ("{files}" in check.run)),
    ]
    turn = slot(f"check-{digest(context.workspace.identity)}", 1, process.pause) if check.exclusive else nullcontext()
    with context.progress.activity(one_line(check.run, 40) + f" ({when})" * bool(when)) as activity, turn:
        done = process.run(
            command, folder, env=env, timeout=60 * check.minutes, merge_output=True, keep=KEPT_OUTPUT_BYTES
        )
        result = CheckResult(check.run, "passed", done.exit_code, uncoloured(done.stdout), done.seconds, ran_on)
        if not done.ok:
            result.status = "timed out" if done.timed_out else "missing" if _was_not_found(done) else "failed"
        activity.result, activity.ok = result.status, done.ok
    return result
