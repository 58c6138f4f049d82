"""What `setup` can tell of a project from its folders and its git."""

from pathlib import Path
from typing import Any, NamedTuple

from toprope.project.detect import detect_checks
from toprope.vcs.repository import USUAL_BASES, Repository

_STAGES = ("develop", "development", "dev", "staging")
_PLACES = {
    "plans": ("docs/plans", "doc/plans", "plans", ".sherpa"),
    "solutions": ("docs/solutions", "docs/learnings", "doc/solutions", "learnings"),
    "handbooks": ("docs/handbooks", "docs/handbook", "doc/handbooks", "handbook"),
    "concepts": ("CONCEPTS.md", "GLOSSARY.md", "docs/CONCEPTS.md", "docs/GLOSSARY.md", "docs/glossary.md"),
}
_DECISIONS = ("docs/adr", "docs/adrs", "docs/decisions", "doc/adr", "adr")


class Setting(NamedTuple):
    section: str
    """Empty for a key at the top."""
    key: str
    value: Any
    comment: str

    @property
    def name(self) -> str:
        return f"{self.section}.{self.key}".lstrip(".")


def survey(root: Path) -> list[Setting]:
    places = {key: next((name for name in names if (root / name).exists()), names[0]) for key, names in _PLACES.items()}
    read = [places["solutions"], places["concepts"], *(name for name in _DECISIONS if (root / name).is_dir())]
    found = [
        Setting("", "checks", detect_checks(root), "Toprope runs these itself, and their exit codes decide"),
        Setting("artifacts", "plans", places["plans"], "where `plan` writes"),
        Setting("artifacts", "solutions", places["solutions"], "where `compound` writes learnings"),
        Setting("artifacts", "handbooks", places["handbooks"], "where `handbook` writes"),
        Setting("artifacts", "concepts", places["concepts"], "the glossary"),
        Setting("knowledge", "read", read, "searched for earlier learnings"),
        *_topology(root),
        Setting("pr", "merge", False, "true lets `babysit` merge every green pull request"),
    ]
    return [setting for setting in found if setting.value not in ([], {})]


def nested_repositories(root: Path) -> dict[str, Repository]:
    first = [marker.parent for marker in root.glob("[!.]*/.git")]
    second = [marker.parent for marker in root.glob("[!.]*/[!.]*/.git") if marker.parent.parent not in first]
    folders = sorted((*first, *second))
    return {str(folder.relative_to(root)): found for folder in folders if (found := Repository.find(folder))}


def branches_on(repository: Repository, remote: str) -> set[str]:
    """Those on the remote as last fetched or, without any, the local ones."""
    listed = repository.git("for-each-ref", "--format=%(refname)", f"refs/remotes/{remote}/").splitlines()
    names = {ref.removeprefix(f"refs/remotes/{remote}/") for ref in listed} - {"HEAD"}
    return names or {*repository.branches(), *filter(None, [repository.position()[1]])}


def _topology(root: Path) -> list[Setting]:
    kinds = "a remote's name, `workspace` (repositories below this folder) or `none`"
    if repository := Repository.find(root):
        return [
            Setting("git", "repo", _remote(repository), kinds),
            Setting("git", "base_map", _base_map(repository), "a branch, or a family such as fix/*: its base"),
        ]
    repos = {name: _base_map(found).get("*", "main") for name, found in nested_repositories(root).items()}
    return [
        Setting("git", "repo", "workspace" if repos else "none", kinds),
        Setting("", "repos", repos, "each repository: the base of its pull requests"),
    ]


def _remote(repository: Repository) -> str:
    remotes = repository.remotes()
    return "origin" if "origin" in remotes or not remotes else remotes[0]


def _base_map(repository: Repository) -> dict[str, str]:
    """Work goes to the first of the usual stages that exists, and each stage to the next."""
    remote = _remote(repository)
    names, default = branches_on(repository, remote), repository.default_branch(remote)
    trunk = default if default and default not in _STAGES else next((n for n in USUAL_BASES if n in names), None)
    develop = [name for name in _STAGES[:-1] if name in names][:1]
    chain = [*develop, *names & {"staging"}, *filter(None, [trunk])]
    chain = chain[chain.index(default) :] if default in _STAGES and default in chain else chain
    return dict(zip(["*", *chain], chain, strict=False))
