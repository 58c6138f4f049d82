"""What `skill eval` does with its flags."""

import dataclasses
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import click

from toprope.base.errors import UsageError
from toprope.base.paths import checkout_around
from toprope.base.text import printable
from toprope.cli.main import INTERRUPTED
from toprope.cli.output import at_terminal, echo, print_json
from toprope.cli.skill import eval_output
from toprope.evals import outputs
from toprope.evals.dry import dry_run
from toprope.evals.evaluation import Evaluation, Options, select_cases
from toprope.evals.records import Confinement, Rig
from toprope.evals.results import Results
from toprope.evals.settings import FILE_NAME, CustomHarness, Settings, builders_harness, load_settings
from toprope.evals.triggers import trigger_cases
from toprope.project.consent import Consents
from toprope.project.loading import find_config, load_project
from toprope.project.topology import workspace_at
from toprope.skills.cases import Case, case_files
from toprope.skills.layout import CASES, MANIFEST, find_root
from toprope.skills.validation import Skill, load_valid
from toprope.vcs.workspace import Workspace


class Request(NamedTuple):
    options: Options
    path: Path
    case: str | None
    behavior: str | None
    dry: bool
    triggers: bool
    trigger_file: Path | None
    harness: str | None
    effort: str | None
    sandbox: Confinement | None
    trust: bool
    html: Path | None
    junit: Path | None
    report: Path | None
    verbose: bool
    as_json: bool

    @classmethod
    def of(cls, flags: dict[str, Any]) -> "Request":
        options = Options(**{name: value for name, value in flags.items() if name not in cls._fields})
        own = {name: value for name, value in flags.items() if name in cls._fields}
        own["triggers"] |= bool(own["trigger_file"])
        return cls(options, **own)

    @property
    def reports(self) -> dict[str, Path]:
        files = {"--html": self.html, "--junit": self.junit, "--report": self.report}
        return {option: file for option, file in files.items() if file}


def run(request: Request) -> int:
    if request.triggers and (request.dry or request.options.compares):
        raise UsageError("--triggers has no baseline and no dry run.", "Run it by itself.")
    if request.options.against == "":
        raise UsageError("--against is empty.", "Give a git revision or a folder, or use --baseline.")
    root = find_root(request.path)
    settings, warnings = load_settings(root)
    for warning in warnings:
        echo(f"warning: {warning}", err=True)
    skill = load_valid(root)
    listed = trigger_cases(skill, request.trigger_file) if request.triggers else _cases_at(request.path, skill)
    cases = select_cases(listed, request.case, request.behavior)
    if not (request.dry or request.harness or settings.harness):
        settings.harness = _configured_harness(root, request.trust)
    rig = settings.rig(root, None if request.dry else settings.agent(request.harness, request.effort), request.sandbox)
    return _dry(request, skill, rig, cases) if request.dry else _evaluate(request, settings, skill, rig, cases)


def _configured_harness(root: Path, granted: bool) -> str | CustomHarness | None:
    """From Toprope's config: that of the skill's project or, if it has none, of the current folder."""
    directory = root if find_config(root) else Path.cwd()
    project = load_project(directory, checkout_around(directory) or directory)
    harness = builders_harness(project)
    if isinstance(harness, CustomHarness) and (command := f"agent: {harness.command}") in project.commands:
        consents = Consents(workspace_at(Path(project.root), anywhere=True).identity, "command")
        if consents.missing([command]):
            # Kept apart, since an agent may pass --trust here, and must not trust the command for runs.
            message = f"{project.file} asks to run `{harness.command}` as the agent."
            _ask_consent(consents, [f"eval: run {harness.command}"], message, granted)
    return harness


def _cases_at(path: Path, skill: Skill) -> list[Case]:
    """A case's file stands for that case, and any other path for them all."""
    if not (path.is_file() and (file := Path(os.path.abspath(path))).is_relative_to(skill.root / CASES)):
        return skill.cases
    if file not in case_files(skill.root):
        raise UsageError(f"{path} is not a case.", f"A case is a YAML file directly in {CASES}/.")
    return [case for case in skill.cases if case.id == file.stem]


def _dry(request: Request, skill: Skill, rig: Rig, cases: list[Case]) -> int:
    if request.reports or request.options.out:
        echo("warning: a dry run writes no report and no results. --json prints what it finds.", err=True)
    tried = dry_run(skill, rig, cases)
    ok = all(case.ok for case in tried)
    print_json({"ok": ok, "cases": tried}) if request.as_json else eval_output.print_dry(tried)
    return int(not ok)


def _evaluate(request: Request, settings: Settings, skill: Skill, rig: Rig, cases: list[Case]) -> int:
    if not skill.manifest:
        raise UsageError(f"There is no {MANIFEST} to evaluate.", "Write it, or try the cases alone with --dry.")
    if request.triggers and rig.agent and rig.agent.command:
        raise UsageError("A custom harness does not say when it loads a skill.", "Pick another with --harness.")
    _require_trust(skill, rig, request.trust)
    _prepare_outputs(request, cases)
    options = dataclasses.replace(request.options, concurrency=request.options.concurrency or settings.concurrency)
    evaluation = Evaluation(skill, rig, cases, options)
    with eval_output.progress() as progress, suppress(KeyboardInterrupt):
        evaluation.run(progress)
    if not evaluation.arms:
        return INTERRUPTED
    results = evaluation.results()
    print_json(results) if request.as_json else eval_output.print_results(results)
    if options.max_usd and evaluation.unpriced and not evaluation.stopped:
        echo("warning: this harness reports no cost, so --max-usd had no effect.", err=True)
    if request.verbose:
        eval_output.print_transcripts(results)
    _write_reports(request, results, cases)
    return INTERRUPTED if evaluation.interrupted else int(not results.ok)


def _require_trust(skill: Skill, rig: Rig, granted: bool) -> None:
    """Confined, a case's commands need no trust. A way out of the confinement does."""
    if not rig.shared or rig.confinement == "none":
        return
    identity = Workspace.at(skill.root).identity if checkout_around(skill.root) else str(skill.root.resolve())
    message = f"{FILE_NAME} asks that trials may read and write {', '.join(rig.shared)}."
    texts = [f"eval: read and write {path}" for path in rig.shared]
    _ask_consent(Consents(identity, "command"), texts, message, granted)


def _ask_consent(consents: Consents, texts: list[str], message: str, granted: bool) -> None:
    if untrusted := consents.missing(texts):
        if not (granted or (at_terminal() and click.confirm(printable(f"{message} Allow it?"), err=True))):
            raise UsageError(message, "If you trust that, and this skill's cases, run the command again with --trust.")
        consents.give(untrusted)


def _prepare_outputs(request: Request, cases: list[Case]) -> None:
    if len({file.resolve() for file in request.reports.values()}) < len(request.reports):
        raise UsageError("Two reports would be written to one file.", "Give each a path of its own.")
    for option, file in request.reports.items():
        outputs.prepare_report(option, file)
    if request.options.out:
        outputs.prepare_out(request.options.out, cases)


def _write_reports(request: Request, results: Results, cases: list[Case]) -> None:
    if request.junit or request.report:
        from toprope.evals.reports import ci

        for file, render in ((request.junit, ci.junit), (request.report, ci.vitest)):
            if file:
                file.write_bytes(render(results))
    if request.html:
        from toprope.evals.reports.page import page

        request.html.write_bytes(page(results, cases))
    for file in request.reports.values():
        echo(f"Wrote {file}", err=True)
