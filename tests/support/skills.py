"""Small skills, and repositories of them, for a test's user."""

import os
from pathlib import Path


def manifest(name, body="Do it.\n", extra=""):
    return f"---\nname: {name}\ndescription: Does a job. Use when asked.\n{extra}---\n\n{body}"


def write_skill(user, folder, name=None, **parts):
    return user.write(f"{folder}/SKILL.md", manifest(name or Path(folder).name, **parts)).parent


def commit_all(user, folder):
    user.sh("git init -q; git add -A; git commit -qm Change", cwd=folder)
    return user.git("rev-parse", "HEAD", cwd=folder)


def contents(folder):
    """Every file's bytes and every link's target, by relative path."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            if not path.is_dir() or path.is_symlink():
                found[str(path.relative_to(folder))] = os.readlink(path) if path.is_symlink() else path.read_bytes()
    return found
