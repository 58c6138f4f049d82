"""Every setting, with its default. docs/settings.md is generated from these, and their docstrings."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Text = Annotated[str, Meta(pattern=r"\S")]
Prose = Annotated[str, Meta(extra={"prose": True})]
"""Text in which ` #12` is not meant as a comment."""
Effort = Literal["minimal", "low", "medium", "high", "xhigh", "max"]

ROLE_NAMES = (
    *("builder", "reviewer", "validator", "simplifier", "verifier"),
    *("scout", "specifier", "spec-reviewer", "planner", "plan-reviewer", "debugger", "committer"),
    *("chronicler", "explainer", "shipper", "hook", "prompt", "judge", "skill-judge", "skill-author", "case-author"),
)


class Section(Struct, omit_defaults=True, kw_only=True):
    pass


class CustomHarness(Section):
    command: Text
    """A shell line. It gets the prompt on stdin, or as `{prompt}`."""
    name: Text = "custom"
    """What the evidence calls it."""


class RoleSettings(Section):
    harness: str | CustomHarness | None = None
    """As the top-level key, for this role."""
    model: str | None = None
    """A model of that harness."""
    effort: Effort | None = None
    """As the top-level key, for this role."""


class Check(Section):
    run: Text
    """A shell line. `{files}` stands for the changed files that still exist."""
    paths: list[str] = []
    """Run it only when a changed file matches one of these globs."""
    when: Literal["always", "final"] = "always"
    """`final` runs it once, before the gate."""
    minutes: Positive = 20
    """After this it is ended, and counts as red."""
    exclusive: bool = False
    """One such check at a time, across the repository's worktrees."""


class Access(Section):
    network: bool = False
    """Lets the builder reach the network, loopback included."""
    write: list[str] = []
    """Paths that the builder may write to, beyond the workspace."""


class Limits(Section):
    job_minutes: Positive = 30
    """An agent job is stopped after this, and the run blocks."""
    run_usd: Positive | None = None
    """The run blocks at this cost. Parallel jobs can each spend what is left, and an unknown cost is not counted."""
    agents: Annotated[int, Meta(ge=1, le=256)] = 6
    """Agent jobs at once, across all your runs."""
    backoff_seconds: list[Annotated[float, Meta(ge=0, le=3600)]] = field(default_factory=lambda: [5, 20])
    """The waits before retrying a rate-limited job."""


class Sandbox(Section):
    copy: list[str] = []
    """Ignored files, such as `.env`, to bring into each new sandbox."""
    setup: list[str] = []
    """Shell lines, run once a sandbox is made."""
    teardown: list[str] = []
    """Shell lines, run before a sandbox is removed."""


class Artifacts(Section):
    plans: str = "docs/plans"
    """Where `plan` writes."""
    solutions: str = "docs/solutions"
    """Where `compound` writes learnings."""
    handbooks: str = "docs/handbooks"
    """Where `handbook` writes."""
    concepts: str = "CONCEPTS.md"
    """The glossary."""


class Knowledge(Section):
    read: list[str] = field(default_factory=lambda: ["docs/solutions", "CONCEPTS.md"])
    """Where learnings are searched for. The default follows `artifacts`. A place outside the project needs trust."""
    write: bool = True
    """With false, the project takes no learnings."""


class GitSettings(Section):
    repo: str = "origin"
    """A remote's name, `workspace` for repositories below a folder without git, or `none`."""
    base_map: dict[str, str] = {}
    """Each branch's base: by its name, else its longest family, else `"*"`. Every value counts as a base."""
    remote: str | None = None
    """In a workspace, where the files at its root are mirrored."""
    mirror_branch: str = "main"
    """The mirror's branch."""

    def __post_init__(self) -> None:
        if self.base_map and "*" not in self.base_map:
            raise ValueError('`base_map` needs a "*" entry, for the branches that it does not name')
        for head in self.base_map:
            chain = [head]
            while base := self.base_map.get(chain[-1]):
                if base in chain:
                    raise ValueError(f"`base_map` goes in a circle: {' -> '.join([*chain, base])}")
                chain.append(base)


class CommitSettings(Section):
    branch: Literal["new", "current"] = "new"
    """`new` cuts a branch when you stand on a base. `current` never does, and `ship` then opens no pull request."""
    trailer: bool = True
    """Puts the record that `verify` reads in each commit's message."""


class PullRequestSettings(Section):
    babysit: bool = True
    """`ship` goes on to watch the pull request."""
    merge: bool = False
    """Merges it once it is green."""
    delete_branch: bool = False
    """Deletes the branch after a merge."""
    method: Literal["merge", "squash", "rebase"] | None = None
    """By default, one that the repository allows."""
    bots: list[str] = []
    """Bots whose comments may start a fix."""


class HookPoints(Section):
    before_create: list[str] | None = None
    """Skills, each with its arguments, to run before the push. Only these may add a commit."""
    after_create: list[str] | None = None
    """The same, once the pull request is open."""
    before_merge: list[str] | None = None
    """The same, before this run merges."""
    after_merge: list[str] | None = None
    """The same, after this run has merged."""


class Hooks(Section):
    pr: dict[str, HookPoints] = {}
    """By head branch, which is matched as in `git.base_map`."""
    goal: Any = None
    push: Any = None


class Config(Section):
    harness: str | CustomHarness | None = None
    """The agent CLI for every role: `NAME`, `NAME:MODEL`, or your own command. By default, the first on PATH."""
    effort: Effort | None = None
    """How hard agents think. By default, as the CLI chooses."""
    roles: dict[str, RoleSettings] = {}
    """By role. `toprope status` lists a run's roles."""
    checks: list[Text | Check] | None = None
    """Shell lines, or entries with the keys below. Left unset, they are detected; `[]` means none."""
    access: Access = field(default_factory=Access)
    limits: Limits = field(default_factory=Limits)
    sandbox: Sandbox = field(default_factory=Sandbox)
    artifacts: Artifacts = field(default_factory=Artifacts)
    knowledge: Knowledge = field(default_factory=Knowledge)
    git: GitSettings = field(default_factory=GitSettings)
    repos: dict[str, str] = {}
    """In a workspace, each repository's base."""
    commit: CommitSettings = field(default_factory=CommitSettings)
    pr: PullRequestSettings = field(default_factory=PullRequestSettings)
    hooks: Hooks = field(default_factory=Hooks)
    notify: str | None = None
    """A shell line for when a background run stops, with `{message}`, `{run}` and `{state}`. `false` turns it off."""
    worktrees: Any = None
    dogfood: Any = None

    def __post_init__(self) -> None:
        self.notify = "" if self.notify in ("false", "off", "no") else self.notify

    def unused_keys(self) -> list[str]:
        """Keys of Sassy Skills that are accepted and have no effect here."""
        values = {"worktrees": self.worktrees, "dogfood": self.dogfood}
        values |= {"hooks.goal": self.hooks.goal, "hooks.push": self.hooks.push}
        return [key for key, value in values.items() if value is not None]


def keys_for_branch(table: dict[str, Any], branch: str) -> list[str]:
    """The keys that speak for a branch, best first: its name, its families from the longest, then "*"."""
    families = [key for key in table if key.endswith("*") and branch.startswith(key[:-1])]
    return ([branch] if branch in table else []) + sorted(families, key=len, reverse=True)
