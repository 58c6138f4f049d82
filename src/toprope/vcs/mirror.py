"""Versions the files at a workspace's root, which are in no repository, by pushing snapshots to one."""

import os
import re

from msgspec import Struct

from toprope.base.secrets import SECRET_TEXT, is_secret_file
from toprope.vcs.diff import changed_files
from toprope.vcs.store import SUBMODULE_MODE, Store

REMOTE = "mirror"


class Mirroring(Struct):
    url: str
    branch: str
    tree: str
    changes: list[str]
    withheld: list[str]
    """Files that look like secrets."""


def plan_mirroring(store: Store, remote: str, branch: str) -> Mirroring:
    """`remote` is a URL, a path from the root, or owner/name on GitHub."""
    repository, empty = store.repository, store.repository.empty_tree
    is_name = re.fullmatch(r"\w[\w-]*/[\w.-]+", remote) and not (repository.root / remote).exists()
    url = f"https://{os.environ.get('GH_HOST') or 'github.com'}/{remote}" if is_name else remote
    repository.git("config", f"remote.{REMOTE}.url", os.path.expanduser(url))
    everything = store.snapshot()
    files = store.edits(empty, everything)
    withheld = {*filter(is_secret_file, files), *_holding_secrets(store, everything)}
    tree = store.overlay(empty, everything, {p for p, file in files.items() if file.mode != SUBMODULE_MODE} - withheld)
    changes = changed_files(store, repository.tree_of(repository.remote_tip(REMOTE, branch)), tree)
    return Mirroring(url, branch, tree, [str(file) for file in changes], sorted(withheld))


def mirror(store: Store, mirroring: Mirroring) -> None:
    """Safe to repeat. The commit's only ancestors are the mirror's own, so what was withheld is not in its history."""
    repository = store.repository
    tip = repository.remote_tip(REMOTE, mirroring.branch)
    if repository.tree_of(tip) != mirroring.tree:
        store.publish(mirroring.tree, repository.tree_of(tip))
        parent = ["-p", tip] if tip else []
        commit = repository.git("commit-tree", *parent, "-m", "Snapshot the workspace", mirroring.tree)
        repository.push(REMOTE, commit, mirroring.branch)


def _holding_secrets(store: Store, tree: str) -> list[str]:
    pattern = ("--perl-regexp", "-e", SECRET_TEXT.pattern)
    found = store.git.with_env(LC_ALL="C").fields("grep", "-z", "--files-with-matches", *pattern, tree, accept=(0, 1))
    return [path.removeprefix(f"{tree}:") for path in found]
