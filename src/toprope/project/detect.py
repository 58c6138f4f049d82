"""Guesses a project's checks from its files, for when the config names none."""

import json
import re
import shlex
import shutil
from pathlib import Path

from toprope.base.errors import UsageError

_NODE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_RUNNERS = {
    "uv.lock": "uv run pytest",
    "poetry.lock": "poetry run pytest",
    ".venv": ".venv/bin/python -m pytest",
}
_PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_PYTEST_FILES = ("pytest.ini", "conftest.py", "test_*.py", "test*/conftest.py", "test*/test_*.py", "test*/*/test_*.py")


def detect_checks(root: Path) -> list[str]:
    """Make comes last, because its targets mostly wrap the other tools."""
    return [*_python(root), *_node(root), *_cargo(root), *_go(root)] or _make(root)


def _python(root: Path) -> list[str]:
    first = next((file for pattern in _PYTEST_FILES for file in root.glob(pattern)), None)
    is_named = any("pytest" in _text(root / name) for name in _PYTEST_SETTINGS)
    if not (first or is_named):
        return []
    runner = next((command for marker, command in _PYTHON_RUNNERS.items() if (root / marker).exists()), None)
    is_at_hand = shutil.which("pytest") or (root / ".venv/bin/pytest").exists()
    if first and not (is_named or is_at_hand) and "TestCase" in _text(first):
        command = re.sub("(python -m )?pytest", "python -m unittest", runner or "python3 -m unittest")
        is_found = first.parent == root or first.with_name("__init__.py").exists()
        return [command if is_found else f"{command} discover -s {shlex.quote(str(first.parent.relative_to(root)))}"]
    return [runner or ("pytest" if is_at_hand else "python3 -m pytest")]


def _node(root: Path) -> list[str]:
    file = root / "package.json"
    try:
        package = json.loads(_text(file) or "{}")
        scripts, declared = dict(package.get("scripts") or {}), str(package.get("packageManager", "")).split("@")[0]
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(
            f"Cannot read the scripts in {file}: {error}.", "Mend it, or set `checks` in the config."
        ) from None
    locked = next((manager for name, manager in _NODE_MANAGERS.items() if (root / name).exists()), "npm")
    manager = declared if declared in ("npm", *_NODE_MANAGERS.values()) else locked
    wanted = [name for name in ("lint", "typecheck", "test") if name in scripts]
    return [f"{manager} run {name}" for name in wanted if "no test specified" not in str(scripts[name])]


def _cargo(root: Path) -> list[str]:
    return ["cargo test"] if (root / "Cargo.toml").exists() else []


def _go(root: Path) -> list[str]:
    return ["go vet ./...", "go test ./..."] if (root / "go.mod").exists() else []


def _make(root: Path) -> list[str]:
    makefile = next(filter(None, (_text(root / name) for name in ("GNUmakefile", "makefile", "Makefile"))), "")
    targets = {name for names in re.findall(r"^([\w -]+):(?!=)", makefile, re.MULTILINE) for name in names.split()}
    return [f"make {name}" for name in ("lint", "test" if "test" in targets else "check") if name in targets]


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
