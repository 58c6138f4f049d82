"""What a confined command must be able to read so that every program on PATH still runs."""

import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from toprope.base.confinement import SYSTEM_FOLDERS

# Version managers whose programs on PATH are shims, or that look for their installs through HOME.
MANAGED = (
    *(".nvm", ".pyenv", ".rbenv", ".asdf", ".volta", ".rustup", ".sdkman/candidates", ".tool-versions"),
    *(".local/lib", ".local/share/uv/python", ".local/share/mise", ".config/mise", ".local/share/pnpm"),
)
_NAMED_BY = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "RUSTUP_HOME", "JAVA_HOME")
_SYSTEM = tuple(f"{folder}/" for folder in SYSTEM_FOLDERS)
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar")
_MAX_HOPS = 20


@cache
def toolchains(command: str | None, private: tuple[Path, ...]) -> list[Path]:
    """Never a folder that is, or holds, one of `private`."""
    folders = [os.path.normpath(entry) for entry in os.get_exec_path() if os.path.isabs(entry) and os.path.isdir(entry)]
    folders = [folder for folder in folders if not f"{os.path.realpath(folder)}/".startswith(_SYSTEM)]
    programs = [*(program for folder in folders for program in _linked_from(folder)), *map(str, scripts_in(command))]
    programs += filter(os.path.isabs, (os.environ.get(variable, "") for variable in _NAMED_BY))
    reached = {hop for program in programs for hop in _hops(program) if not hop.startswith(_SYSTEM)}
    wanted = {*map(Path, folders), *(Path.home() / name for name in MANAGED), *map(Path, reached)}
    wanted |= {_install_root(path) for path in wanted}
    wanted |= {path.resolve() for path in wanted if path.is_dir()}
    allowed = (path for path in wanted if path.exists() and not any(kept.is_relative_to(path) for kept in private))
    return _outermost(allowed)


def scripts_in(command: str | None) -> list[Path]:
    """The programs and scripts that a custom harness names by their full path."""
    words: list[str] = []
    with suppress(ValueError):
        words = shlex.split(command or "")
    files = (word for word in words if os.path.isabs(word) and os.path.isfile(word))
    return [Path(file) for file in files if file.endswith(_SCRIPTS) or os.access(file, os.X_OK)]


def _linked_from(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        targets = (_next_hop(entry.path) for entry in entries if entry.is_symlink())
        return [target for target in targets if not target.startswith(_SYSTEM) and os.path.isfile(target)]
    return []


def _hops(path: str) -> Iterator[str]:
    for _ in range(_MAX_HOPS):
        yield path
        if not os.path.islink(path):
            return
        path = _next_hop(path)


def _next_hop(link: str) -> str:
    target = os.readlink(link)
    return os.path.normpath(target if os.path.isabs(target) else f"{os.path.realpath(os.path.dirname(link))}/{target}")


def _install_root(path: Path) -> Path:
    """A program needs what was installed with it: its node_modules, or the `lib` beside its `bin`."""
    if "node_modules" in path.parts:
        return Path(*path.parts[: path.parts.index("node_modules") + 1])
    folder = path if path.is_dir() else path.parent
    is_prefix = folder.name == "bin" and any((folder.parent / name).is_dir() for name in ("lib", "libexec"))
    return folder.parent if (is_prefix or folder.name == "shims") and folder.parent != Path.home() / ".local" else path


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(paths):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept
