"""The line in a commit message that says what was reviewed, so that any clone can tell whether it still holds."""

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Literal

from msgspec import Struct, ValidationError, convert
from msgspec.structs import asdict

from toprope.vcs.git import Git

KEY = "Toprope"

_LINE = re.compile(rf"^{KEY}: (tree=.*)\n?", re.MULTILINE)
_TRAILERS = re.compile(r"\n\n([\w-]+: .*\n?)+$")
# Settings that would make one change look different on two machines.
_SAME_EVERYWHERE = ("core.quotePath=true", "diff.suppressBlankEmpty=false", "diff.indentHeuristic=true")


class Trailer(Struct):
    """This is a stored format."""

    tree: str
    patch: str
    review: Literal["agents", "none", "bookkeeping"]
    checks: Literal["passed", "waived", "none"]
    beside: Literal["nothing", "uncommitted"]
    """What else was in the working tree while the checks ran."""
    approved: Literal["yes", "no"]


def with_trailer(message: str, trailer: Trailer | None) -> str:
    """Only Toprope writes this line, so one that came with the message is dropped."""
    message = _LINE.sub("", message.replace("\0", "")).rstrip()  # Git refuses a NUL.
    if not trailer:
        return message
    words = " ".join(f"{name}={value}" for name, value in asdict(trailer).items())
    gap = "\n" if _TRAILERS.search(message) else "\n\n"
    return f"{message}{gap}{KEY}: {words}\n"


def trailers_in(message: str) -> list[Trailer]:
    found = []
    for line in _LINE.findall(message):
        try:
            found.append(convert(dict(re.findall(r"(\w+)=(\S+)", line)), Trailer))
        except ValidationError:
            continue
    return found


def patch_ids(git: Git, commits: Sequence[str]) -> dict[str, str]:
    """For each commit that changes anything, an id of its diff that survives a rebase."""
    diffs = _diff(git, "--root", "--stdin", stdin="".join(f"{commit}\n" for commit in commits).encode())
    pieces = re.split(rb"(?m)^([0-9a-f]{40,64})\n", diffs)
    return {commit.decode(): _identify(diff) for commit, diff in zip(pieces[1::2], pieces[2::2], strict=True)}


def patch_id(git: Git, old_tree: str, new_tree: str) -> str:
    return _identify(_diff(git, old_tree, new_tree))


def _identify(diff: bytes) -> str:
    """Every byte counts but blob ids and line numbers. `git patch-id` misses the name of a file after a binary one."""
    return sha256(re.sub(rb"(?m)^(index|@@) .*", rb"\1", diff)).hexdigest()[:40]


def _diff(git: Git, *arguments: str, stdin: bytes = b"") -> bytes:
    settings = [word for setting in _SAME_EVERYWHERE for word in ("-c", setting)]
    options = ("-p", "--text", "--no-renames", "--ignore-submodules=none")
    return git.raw(*settings, "diff-tree", *options, *arguments, stdin=stdin)
