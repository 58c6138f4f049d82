"""Mechanical rules for what a person should look at twice before approving."""

import re
from collections import Counter, defaultdict
from functools import cache

from toprope.base.secrets import SECRET_TEXT, is_secret_file
from toprope.base.text import plural
from toprope.vcs.diff import by_file
from toprope.vcs.workspace import Snapshots, Workspace

_TEST_FILE = re.compile(r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_[^/]*$|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$")
_CI_FILE = re.compile(
    r"(^|/)(\.github/(workflows|actions)/|\.circleci/|\.buildkite/|\.ci/|\.husky/|\.githooks/"
    r"|(\.gitlab-ci|\.travis|azure-pipelines|bitbucket-pipelines)\.ya?ml$|Jenkinsfile$)"
)
_CONFIG_FILE = re.compile(
    r"(^|/)(\.(toprope|sassywares|claude|codex|pi|agents)/|(AGENTS|CLAUDE)\.md$|(GNUm|[Mm])akefile$|conftest\.py$"
    r"|(pyproject|Cargo|\.?ruff)\.toml$|(pytest|tox|mypy)\.ini$|setup\.cfg$|package\.json$|tsconfig[^/]*\.json$"
    r"|[^/]*\.config\.\w+$|\.(eslintrc|pre-commit-config|gitignore|gitattributes|coveragerc|mcp\.json)[^/]*$)"
)
_SIGNS = {
    "test": re.compile(r"\bdef test|\bfunc Test|#\[(\w+::)?test\]|@Test\b|\b(it|test)(\.\w+)?\s*\("),
    "assertion": re.compile(r"\bassert|\bexpect\s*\(|\.should\b|\bt\.(Error|Fatal)|\brequire\.\w+\(|\braises\("),
    "skip": re.compile(
        r"pytest\.(mark\.)?(skip|xfail)|unittest\.(skip|expectedFailure)|@skip|\.skipTest\(|\bt\.Skip|#\[ignore"
        r"|\b(it|test|describe)\.(skip|only|todo)\b|\bx(it|test|describe)\s*\(|@(Disabled|Ignore)\b"
    ),
}


def flags_for(workspace: Workspace, snapshots: Snapshots) -> list[str]:
    edits, balances = workspace.edits(snapshots.base, snapshots.candidate), _count_signs(workspace, snapshots)
    flags = [f"{path}: {problem}" for path in edits for problem in _problems(path, edits[path].status, balances[path])]
    for prefix, repository in workspace.repositories.items():
        flags += [
            f"{prefix}{path}: edits in this submodule are not in the commit" for path in repository.dirty_submodules()
        ]
    return flags


def _problems(path: str, status: str, balance: Counter[str]) -> list[str]:
    if status == "D" and _TEST_FILE.search(path):
        return ["test file deleted"]
    rules = {
        f"{plural(-balance['test'], 'test')} deleted": balance["test"] < 0,
        f"{plural(balance['skip'], 'test')} skipped": balance["skip"] > 0,
        f"{plural(-balance['assertion'], 'assertion')} lost": balance["assertion"] < 0,
        "CI file edited": _CI_FILE.search(path),
        "config edited": _CONFIG_FILE.search(path),
        "looks like a secret": balance["secret"] or (status != "D" and is_secret_file(path)),
    }
    return [problem for problem, applies in rules.items() if applies]


def _count_signs(workspace: Workspace, snapshots: Snapshots) -> dict[str, Counter[str]]:
    """For each file, how many lines of each kind were added, less those removed."""
    balances: dict[str, Counter[str]] = defaultdict(Counter)

    def count(path: str, line: str) -> None:
        if line[:1] == "+" and SECRET_TEXT.search(line):
            balances[path]["secret"] += 1
        if line[:1] in "+-" and _holds_tests(path) and not line[1:].lstrip().startswith(("# ", "#assert", "//")):
            for kind, sign in _SIGNS.items():
                balances[path][kind] += bool(sign.search(line, 1, 1000)) * (1 if line[0] == "+" else -1)

    workspace.stream_patch(snapshots.base, snapshots.candidate, by_file(count), ["-U0"])
    return balances


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


@cache
def _holds_tests(path: str) -> bool:
    return is_test_file(path) or path.endswith(".rs")
