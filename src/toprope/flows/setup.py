"""Writes a project's config from what can be detected, or says where it has drifted."""

import os
from functools import reduce
from pathlib import Path

from msgspec import Struct

from toprope.engine.context import Context
from toprope.engine.gates import Choices, Gate, Outcome, Section
from toprope.flows.changes.checks import missing_programs
from toprope.flows.chat.install import Install
from toprope.flows.chat.offer import offer_suite, remove_suite
from toprope.flows.chat.suite import ScopeName, check_installs, locked, scopes
from toprope.flows.planning.pages import Page, page_sections, read_page, write_pages
from toprope.harness.prompts import paragraphs
from toprope.project.config_text import HEADER, is_set, with_setting
from toprope.project.consent import Consents
from toprope.project.drift import drift, is_shared, own_root
from toprope.project.loading import CONFIG_NAMES, Project, load_project, project_from
from toprope.project.survey import Setting, survey
from toprope.vcs.git import user_environment
from toprope.vcs.repository import Repository


class Proposal(Struct):
    root: str
    page: Page
    untrusted: list[str]
    drift: list[str]
    """What would still not fit, because values that are set are kept."""


def setup(context: Context, scope: ScopeName | None = None, subagents: bool = False, remove: bool = False) -> Outcome:
    checkout = Path(context.step("checkout", lambda: str(_checkout(Path(context.launch.directory))), str))
    if remove:
        return Outcome("\n".join(remove_suite(context.child("suite"), checkout, scope)))
    if not context.step("project", lambda: _is_project(checkout, scope), bool):
        offered = offer_suite(context.child("suite"), checkout, scope, subagents)
        return Outcome(paragraphs(*offered, "For a project's config, run `toprope setup` in that project."))
    proposal = _configure(context)
    page = proposal.page
    lines = [str(page) if page.text != page.before else f"{page.path} needs nothing added.", *proposal.drift]
    text = paragraphs("\n".join(lines), *offer_suite(context.child("suite"), checkout, scope, subagents))
    return Outcome(text, {"config": str(Path(proposal.root, page.path)), "drift": proposal.drift})


def check_setup(directory: Path) -> tuple[Project, list[str]]:
    """Reads only."""
    project = load_project(directory, checkout := _checkout(directory))
    found = _drift(project, checkout)
    skipped = [
        line for scope in scopes(checkout).values() if locked(scope) for line in Install(scope).changes().skipped
    ]
    return project, [*found * _is_project(checkout, None), *check_installs(checkout), *skipped]


def _is_project(checkout: Path, scope: ScopeName | None) -> bool:
    """A config in the home folder would speak for every project below it."""
    return checkout != Path.home().resolve() and (scope != "user" or (checkout / ".git").exists())


def _configure(context: Context) -> Proposal:
    while True:
        proposal = context.step("survey", lambda: _propose(context), Proposal)
        pages = [proposal.page] * (proposal.page.text != proposal.page.before)
        if (pages or proposal.untrusted) and not context.step("given", lambda: context.launch.overrides.trust, bool):
            context.gate(_gate(proposal, pages), proposal)
        if write_pages(context, pages, Path(proposal.root)):
            break
        context.say("The config was edited since it was shown, so it is read again.")
    context.step("trust", lambda: Consents(context.workspace.identity, "command").give(proposal.untrusted), None)
    return proposal


def _propose(context: Context) -> Proposal:
    directory = Path(context.launch.directory)
    checkout = _checkout(directory)
    project = load_project(directory, checkout)
    shared, root = is_shared(project, checkout), own_root(project, checkout)
    path = os.path.relpath(project.file, root) if project.file and not shared else CONFIG_NAMES[0]
    before = text = read_page(root, path)
    for setting in survey(root):
        if before is None or not (is_set(before, setting) or _adds_nothing(project, setting)):
            text = with_setting(HEADER if text is None else text, setting)
    proposed = project_from(root / path, text or "", checkout)
    untrusted = Consents(context.workspace.identity, "command").missing(proposed.commands)
    shadowed = [f"Here, it takes the place of {project.file}."] * shared
    return Proposal(str(root), Page(path, before, text or ""), untrusted, [*shadowed, *_drift(proposed, checkout)])


def _adds_nothing(project: Project, setting: Setting) -> bool:
    if setting.name == "knowledge.read":
        return not setting.value[2:]  # The learnings and the glossary are read wherever `artifacts` puts them.
    return bool(reduce(getattr, setting.name.split("."), project.config) == setting.value)


def _checkout(directory: Path) -> Path:
    return repository.root if (repository := Repository.find(directory)) else directory


def _drift(project: Project, checkout: Path) -> list[str]:
    root = own_root(project, checkout)
    missing = missing_programs([check.run for check in project.checks if not check.paths], root, user_environment())
    lines = [f"The check `{command}` needs {program}, which was not found." for command, program in missing.items()]
    return [*drift(project, checkout), *lines]


def _gate(proposal: Proposal, pages: list[Page]) -> Gate:
    sections = [
        *page_sections(pages),
        Section("Toprope would run or allow these, as you", proposal.untrusted),
        Section("Look twice", proposal.drift, "warning"),
    ]
    choices: Choices = {"approve": "write it, and trust its commands" if pages else "trust them"}
    title = f"Write {proposal.page.path}?" if pages else "The config needs nothing added. Trust its commands?"
    return Gate("setup", title, choices, False, sections, details={"config": proposal.page.text})
