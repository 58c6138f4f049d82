"""Every setting, with its default."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

Positive = Annotated[float, Meta(gt=0, le=1e6)]
Text = Annotated[str, Meta(pattern=r"\S")]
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
    name: Text = "custom"


class RoleSettings(Section):
    harness: str | CustomHarness | None = None
    model: str | None = None
    effort: Effort | None = None


class Check(Section):
    run: Text
    paths: list[str] = []
    when: Literal["always", "final"] = "always"
    minutes: Positive = 20
    exclusive: bool = False


class Access(Section):
    network: bool = False
    write: list[str] = []


class Limits(Section):
    job_minutes: Positive = 30
    run_usd: Positive | None = None
    agents: Annotated[int, Meta(ge=1, le=256)] = 6
    backoff_seconds: list[Annotated[float, Meta(ge=0, le=3600)]] = field(default_factory=lambda: [5, 20])


class Sandbox(Section):
    copy: list[str] = []
    setup: list[str] = []
    teardown: list[str] = []


class Artifacts(Section):
    plans: str = "docs/plans"
    solutions: str = "docs/solutions"
    handbooks: str = "docs/handbooks"
    concepts: str = "CONCEPTS.md"


class Knowledge(Section):
    read: list[str] = field(default_factory=lambda: ["docs/solutions", "CONCEPTS.md"])
    write: bool = True


class GitSettings(Section):
    repo: str = "origin"
    base_map: dict[str, str] = {}
    remote: str | None = None
    mirror_branch: str = "main"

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
    trailer: bool = True


class PullRequestSettings(Section):
    babysit: bool = True
    merge: bool = False
    delete_branch: bool = False
    method: Literal["merge", "squash", "rebase"] | None = None
    bots: list[str] = []


class HookPoints(Section):
    before_create: list[str] | None = None
    after_create: list[str] | None = None
    before_merge: list[str] | None = None
    after_merge: list[str] | None = None


class Hooks(Section):
    pr: dict[str, HookPoints] = {}
    goal: Any = None
    push: Any = None


class Config(Section):
    harness: str | CustomHarness | None = None
    effort: Effort | None = None
    roles: dict[str, RoleSettings] = {}
    checks: list[Text | Check] | None = None
    """Left unset, they are detected."""
    access: Access = field(default_factory=Access)
    limits: Limits = field(default_factory=Limits)
    sandbox: Sandbox = field(default_factory=Sandbox)
    artifacts: Artifacts = field(default_factory=Artifacts)
    knowledge: Knowledge = field(default_factory=Knowledge)
    git: GitSettings = field(default_factory=GitSettings)
    repos: dict[str, str] = {}
    commit: CommitSettings = field(default_factory=CommitSettings)
    pr: PullRequestSettings = field(default_factory=PullRequestSettings)
    hooks: Hooks = field(default_factory=Hooks)
    notify: str | None = None
    worktrees: Any = None
    dogfood: Any = None

    def unused_keys(self) -> list[str]:
        """Keys of Sassy Skills that are accepted and have no effect here."""
        values = {"worktrees": self.worktrees, "dogfood": self.dogfood}
        values |= {"hooks.goal": self.hooks.goal, "hooks.push": self.hooks.push}
        return [key for key, value in values.items() if value is not None]


def keys_for_branch(table: dict[str, Any], branch: str) -> list[str]:
    """The keys that speak for a branch, best first: its name, its families from the longest, then "*"."""
    families = [key for key in table if key.endswith("*") and branch.startswith(key[:-1])]
    return ([branch] if branch in table else []) + sorted(families, key=len, reverse=True)
