"""The names that a shell offers, each with a hint. What lists them is imported only when it is asked for."""

from pathlib import Path

from toprope.base.text import one_line
from toprope.cli.commands import GROUPS

Words = dict[str, str]


def words_after(args: list[str]) -> Words:
    match args:
        case [*_, "--harness"]:
            from toprope.harness.registry import BUILT_IN

            return dict.fromkeys(BUILT_IN, "")
        case [command] if command in GROUPS["Runs"].keys() - {"verify", "board", "submit"}:
            return _runs()
        case ["sandbox" | "s", "attach" | "remove" | "rm"]:
            return _sandboxes()
        case ["task", "start" | "get" | "update-state" | "delete"] | ["task", *_, "--id"]:
            return _tasks()
        case ["workflow", "run"]:
            return _workflows()
    return {}


def _runs() -> Words:
    from toprope.engine.runs import UNFINISHED, current_runs, runs_here

    runs = [*runs_here(Path.cwd()), *(run for run in current_runs() if run.state in UNFINISHED)]
    return {run.id: f"{run.state}: {run.title}" for run in runs}


def _sandboxes() -> Words:
    from toprope.sandboxes.clones import main_checkout
    from toprope.sandboxes.sandbox import sandboxes_of
    from toprope.vcs.repository import Repository

    return {found.branch or found.name: "" for found in sandboxes_of(main_checkout(Repository.at(Path.cwd())))}


def _tasks() -> Words:
    from toprope.sandboxes.tasks import unfinished_tasks

    return {str(task.id): f"{task.state}: {one_line(task.brief)}" for task in unfinished_tasks()}


def _workflows() -> Words:
    from toprope.flows.custom.finding import find_workflows
    from toprope.vcs.repository import Repository

    return {name: found.summary for name, found in find_workflows(Repository.find(Path.cwd())).items()}
