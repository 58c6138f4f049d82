"""Two open-source projects with their own test suites, and the edits that agents make there."""

import json
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from support.scripted import Repo
from support.user import TOOLS, User


@dataclass
class Project:
    cli: str
    source: str
    """Its folder among the tools."""
    set_up: str
    """Shell that provides what its tests need, as a developer's checkout has it."""
    config: dict
    changelog: str
    features: list[tuple[str, str, str]]
    """Each has a name, an expression of `x`, and its value for the sample."""
    files_of: Callable[[str, str, str], dict[str, str]]
    """A feature's module and test."""
    test_command: str
    """For one test file, which stands as {}."""
    bug: str
    bug_place: tuple[str, int]
    regression_test: tuple[str, str]
    fix: str


ITSDANGEROUS = Project(
    cli="claude",
    source="python-project/itsdangerous-2.2.0",
    set_up=f"printf '%s\\n' __pycache__ .pytest_cache > .gitignore; ln -s {TOOLS}/pytest/bin/pytest ../bin",
    config={"checks": ["PYTHONPATH=src pytest -q"]},
    changelog="CHANGES.rst",
    features=[
        ("parts", 'x.split(".")', '["a", "b"]'),
        ("head", 'x.rpartition(".")[0]', '"a"'),
        ("size", "len(x)", "3"),
    ],
    files_of=lambda name, expression, value: {
        f"src/itsdangerous/{name}.py": f"def {name}(x):\n    return {expression}\n",
        f"tests/test_{name}.py": f"from itsdangerous.{name} import {name}\n\n\n"
        f'def test_{name}():\n    assert {name}("a.b") == {value}\n',
    },
    test_command="PYTHONPATH=src pytest -q {}",
    bug="A signed value is still valid with an accented letter appended",
    bug_place=("src/itsdangerous/encoding.py", 32),
    regression_test=(
        "tests/test_accents.py",
        "from itsdangerous.encoding import base64_decode\nfrom itsdangerous import BadData\nimport pytest\n\n\n"
        'def test_accents():\n    with pytest.raises(BadData):\n        base64_decode("YWJj\\xe9")\n',
    ),
    fix="""sed -i 's/errors="ignore"/errors="replace"/; s/urlsafe_b64decode(string)/b64decode(string, b"-_", True)/'""",
)
MINIMIST = Project(
    cli="codex",
    source="js-project/node_modules/minimist",
    set_up=f"echo node_modules > .gitignore; cp -a {TOOLS}/js-project/node_modules .",
    config={"checks": ["node_modules/.bin/tape 'test/*.js'"], "sandbox": {"copy": ["node_modules"]}},
    changelog="CHANGELOG.md",
    features=[("words", "x._", "['w']"), ("keys", "Object.keys(x)", "['_', 'v']"), ("verbose", "x.v", "true")],
    files_of=lambda name, expression, value: {
        f"{name}.js": f"module.exports = function (args) {{ var x = require('.')(args); return {expression}; }};\n",
        f"test/{name}.js": f"require('tape')('{name}', function (t) {{\n"
        f"\tt.deepEqual(require('../{name}')(['w', '-v']), {value});\n\tt.end();\n}});\n",
    },
    test_command="node {}",
    bug="--a 1 --a.b 2 throws a TypeError",
    bug_place=("index.js", 87),
    regression_test=(
        "test/dotted_number.js",
        "require('tape')('a key below a number', function (t) {\n"
        "\tt.deepEqual(require('..')(['--a', '1', '--a.b', '2']).a, { b: 2 });\n\tt.end();\n});\n",
    ),
    fix=r"""sed -i "s/if (o\[key\] === undefined/& || typeof o[key] === 'number' \\&\\& i + 2 === keys.length/" """,
)


def writing(files):
    """Shell that writes them."""
    return "; ".join(f"printf %s {shlex.quote(text)} > {path}" for path, text in files.items())


class Checkout(Repo):
    """The project as one commit on main, with its checks in its config, and no agent yet."""

    def __init__(self, folder, system_bin, project):
        if not (TOOLS / project.source).exists():
            pytest.skip(f"{project.source} is not installed for tests: run tests/tools/install")
        User.__init__(self, folder, system_bin)
        self.project = project
        self.root = self.cwd = shutil.copytree(TOOLS / project.source, folder / "project")
        self.write(".toprope/config.yaml", json.dumps(project.config))
        self.sh(f"{project.set_up}; git init -q; git add -A; git commit -qm 'Start from a release'")

    def assert_green(self, cwd=None):
        self.sh(self.project.config["checks"][0], cwd=cwd)
