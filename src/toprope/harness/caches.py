"""Package caches, which a builder must be able to write in order to add a dependency."""

import shutil
import sys
from pathlib import Path

from toprope.base.paths import xdg_home

_UNDER_CACHE = {"pip": "pip", "uv": "uv", "poetry": "pypoetry", "go": "go-build", "yarn": "yarn", "pnpm": "pnpm"}
_UNDER_HOME = {
    "npm": [".npm"],
    "pnpm": [".local/share/pnpm/store"],
    "yarn": [".yarn/berry/cache"],
    "bun": [".bun/install/cache"],
    "cargo": [".cargo/registry", ".cargo/git"],
    "go": ["go/pkg"],
    "mvn": [".m2/repository"],
    "gradle": [".gradle/caches"],
}


def package_caches(*, create: bool) -> list[Path]:
    """A sandbox can only open a folder that exists, so `create` makes those of the tools that are installed."""
    roots = [
        xdg_home("XDG_CACHE_HOME", ".cache"),
        *([Path.home() / "Library/Caches"] if sys.platform == "darwin" else []),
    ]
    caches = [(tool, root / name) for tool, name in _UNDER_CACHE.items() for root in roots]
    caches += [(tool, Path.home() / name) for tool, names in _UNDER_HOME.items() for name in names]
    for tool, cache in caches:
        if create and shutil.which(tool):
            cache.mkdir(parents=True, exist_ok=True)
    return [cache for _, cache in caches if cache.is_dir()]
