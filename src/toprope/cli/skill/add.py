"""`skill add`."""

from pathlib import Path

import click

from toprope.base.errors import UsageError
from toprope.base.text import one_line, printable
from toprope.cli.output import at_terminal, echo, json_option, print_json, width, wrapped
from toprope.cli.skill import changes as report
from toprope.cli.skill import options
from toprope.skills.install import adding
from toprope.skills.install.discovery import Found, discover
from toprope.skills.install.fetching import Fetcher
from toprope.skills.install.sources import Source, parse_source
from toprope.skills.rules import nearest


@click.command(cls=options.GreedyCommand, epilog="Example: toprope skill add owner/repo@pdf -a claude-code codex")
@click.argument("source")
@options.global_option
@options.project_option
@options.agent_option
@click.option("-s", "--skill", "names", multiple=True, metavar="NAME...", help="These skills, or with '*' all.")
@click.option("-l", "--list", "only_list", is_flag=True, help="Show the source's skills, and install nothing.")
@click.option("--all", "everything", is_flag=True, help="Every skill, for every agent that is present.")
@click.option("--copy", is_flag=True, help="Give each agent a copy, not a link.")
@click.option("--full-depth", is_flag=True, help="Search the whole source, not only the usual folders.")
@options.yes_option
@options.force_option
@json_option
def add(
    source: str,
    user: bool,
    project: bool,
    agents: tuple[str, ...],
    names: tuple[str, ...],
    only_list: bool,
    everything: bool,
    copy: bool,
    full_depth: bool,
    yes: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Install skills from owner/repo[/path][@skill][#ref], a git URL or a ./path, and pin them."""
    parsed = parse_source(source, Path.cwd())
    if only_list:
        _list(parsed, full_depth, as_json)
        return
    scope = options.one_scope(user, project)
    if elsewhere := options.lock_elsewhere(scope):
        _agree_to_second_lock(elsewhere, project or yes or everything, as_json)
    changes = adding.add(
        parsed,
        scope,
        names=names,
        agents=agents or (["*"] if everything else []),
        copy=copy,
        force=force,
        full_depth=full_depth,
        choose=lambda skills: skills if yes or everything or len(skills) == 1 else _ask(skills, as_json),
    )
    if as_json:
        print_json([report.row(change, "installed") for change in changes])
    else:
        report.show(changes, "installed")
    report.show_notes(changes, {})


def _agree_to_second_lock(elsewhere: str, agreed: bool, as_json: bool) -> None:
    if agreed:
        echo(f"note: {elsewhere} Starting a second one here.", err=True)
    elif as_json or not at_terminal() or not click.confirm(printable(f"{elsewhere}\nStart a second one here?")):
        raise UsageError(elsewhere, "Run this in that folder, or with -p to start a second lock here.")


def _list(source: Source, full_depth: bool, as_json: bool) -> None:
    with Fetcher() as fetcher:
        checkout = fetcher.fetch(source)
        skills = adding.offered(checkout, catalogue := discover(checkout.start, full_depth))
    if as_json:
        print_json([{"name": found.name, "description": found.description} for found in skills])
    else:
        _show(skills)
    for note in adding.skipped(checkout, catalogue):
        echo(wrapped(note), err=True, fg="yellow")


def _show(skills: list[Found]) -> None:
    rows = [(f"{number:>3}  {found.name}", one_line(found.description)) for number, found in enumerate(skills, 1)]
    column = max(len(label) for label, _ in rows) + 2
    fits = all(column + len(about) <= width() for _, about in rows)
    for label, about in rows:
        echo(label.ljust(column) + about if fits else wrapped(f"{label}\n       {about}", hang=0))


def _ask(skills: list[Found], as_json: bool) -> list[Found]:
    if as_json or not at_terminal():
        names = one_line(", ".join(found.name for found in skills), 300)
        raise UsageError(f"The source has {len(skills)} skills: {names}.", "Name some with -s, or take all with -y.")
    _show(skills)
    known = {key: found for number, found in enumerate(skills, 1) for key in (str(number), found.name)}
    while True:
        words = click.prompt("Which? Numbers, names or `all`").replace(",", " ").split()
        if words == ["all"]:
            return skills
        if unknown := next((word for word in words if word not in known), None):
            echo(wrapped(f"There is no skill `{unknown}`. {nearest(unknown, list(known))}".rstrip()))
        elif words:
            return list(dict.fromkeys(known[word] for word in words))
