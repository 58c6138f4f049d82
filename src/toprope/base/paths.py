"""Where Toprope keeps its own files."""

import os
from pathlib import Path

DATABASE = "toprope.db"


def xdg_home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def config_dir() -> Path:
    return xdg_home("XDG_CONFIG_HOME", ".config") / "toprope"


def data_dir() -> Path:
    """For worktrees, which cannot lie in the state folder: no agent may write there."""
    return xdg_home("XDG_DATA_HOME", ".local/share").resolve() / "toprope"


def state_home() -> Path:
    home = Path(os.environ.get("TOPROPE_HOME") or xdg_home("XDG_STATE_HOME", ".local/state") / "toprope")
    return home.expanduser().absolute()


def state_dir(*parts: str) -> Path:
    """A folder of the user's state, made on first use and readable by them alone."""
    folder = state_home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in parts:
        folder /= part
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def upwards(start: Path) -> list[Path]:
    return [start, *start.parents]


def checkout_around(folder: Path) -> Path | None:
    """Without starting git."""
    return next((parent for parent in upwards(folder.resolve()) if (parent / ".git").exists()), None)


def path_from(root: Path, path: Path) -> str:
    """Whole, if it lies outside."""
    return str(path.relative_to(root) if path.is_relative_to(root) else path)
