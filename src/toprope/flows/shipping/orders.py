"""What `ship` and `babysit` have been told to do, by tokens and config."""

from typing import Literal

from toprope.engine.launch import Launch
from toprope.engine.runs import UNFINISHED, Run, select_runs
from toprope.project.loading import WORKSPACE

Mode = Literal["manual", "auto"]
Switch = Literal["on", "off"] | None


def is_on(token: Switch, configured: bool) -> bool:
    return token == "on" if token else configured


def may_merge(launch: Launch, token: Switch) -> bool:
    """A workspace's pull requests depend on each other, so there the config alone never merges one."""
    config = launch.project.config
    return is_on(token, config.pr.merge and config.git.repo != WORKSPACE)


def babysitter_of(url: str) -> Run | None:
    """A pull request has at most one."""
    where = f"workflow = 'babysit' and state in {UNFINISHED} and json_extract(cast(launch as text), ?) = ?"
    return next(iter(select_runs(where, "$.arguments.url", url)), None)


def will_merge(babysitter: Run) -> bool:
    launch = Launch.of(babysitter.id)
    return may_merge(launch, launch.arguments.get("merge"))
