"""What each role is handed."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from pathlib import PurePosixPath

from msgspec import Struct

from toprope.base.text import clip
from toprope.engine.context import Context
from toprope.flows.changes.change import Change, CheckResult, Raised, Task
from toprope.flows.packs import pack_guidance
from toprope.harness.prompts import data, paragraphs
from toprope.project.rules import project_rules
from toprope.vcs.diff import LOCK_FILES, by_file
from toprope.vcs.workspace import Snapshot, Workspace

MAX_DIFF_CHARACTERS = 80_000
MAX_COLLECTED_CHARACTERS = 8 << 20


class Materials(Struct):
    diff: str
    rules: str
    cut: list[str]
    """Files whose diff did not fit."""


def gather(context: Context, old: Snapshot, new: Snapshot, without: Collection[str] = ()) -> Materials:
    return context.step("diff", lambda: _materials(context, old, new, without), Materials, (old, new))


def rules_for(context: Context, paths: Iterable[str] = ()) -> str:
    """The project's rule files and what its pack says. Call it inside a step."""
    pack = pack_guidance(context)
    return paragraphs(project_rules(context.workspace.root, paths), pack.knowledge, pack.style)


def describe_task(task: Task) -> str:
    criteria = "\n".join(f"- {criterion}" for criterion in task.criteria)
    return paragraphs(data("intent", task.intent), data("criteria", criteria), data("background", task.background))


def describe_checks(results: list[CheckResult], limit: int) -> str:
    described = (
        f"$ {check.command}\n{check.status}, exit {check.exit_code}\n{clip(check.output, limit)}" for check in results
    )
    return data("checks", "\n".join(described) or "None ran.")


def describe_findings(findings: list[Raised]) -> str:
    def describe(raised: Raised) -> str:
        return "\n".join(filter(None, [str(raised), raised.finding.detail, raised.evidence]))

    return data("findings", clip("\n\n".join(map(describe, findings)), 30_000))


def review_prompt(change: Change, materials: Materials) -> str:
    settled = [raised for raised in change.findings if raised.status in ("waived", "refuted")]
    return paragraphs(
        describe_task(change.task),
        data("project rules", materials.rules),
        describe_checks(list(change.checks.values()), 2000),
        data("diff", materials.diff),
        "These findings are settled. Do not raise them again." if settled else "",
        describe_findings(settled),
    )


def _materials(context: Context, old: Snapshot, new: Snapshot, without: Collection[str]) -> Materials:
    files = [file for file in context.workspace.files(old, new) if file.path not in without]
    patches, sizes = _patches(context.workspace, old, new)
    patches = {path: patch for path, patch in patches.items() if path not in without}
    room, cut = MAX_DIFF_CHARACTERS, []
    # Smallest first, each taking at most an even share of what is left, so that one huge file starves no other.
    for index, path in enumerate(sorted(patches, key=sizes.__getitem__)):
        share = room // (len(patches) - index)
        if sizes[path] > share:
            patches[path] = (
                patches[path][:share] + "\n[Cut here. Read the rest in the working tree.]" if share > 200 else ""
            )
            cut.append(path)
        room -= len(patches[path])
    listing = clip("\n".join(f"{file}{', lock file, not shown' * _is_lock_file(file.path)}" for file in files), 8000)
    diff = paragraphs(listing, *(f"--- {path}\n{patch}" for path, patch in patches.items() if patch))
    return Materials(diff, rules_for(context, [file.path for file in files]), sorted(cut))


def _patches(workspace: Workspace, old: Snapshot, new: Snapshot) -> tuple[dict[str, str], dict[str, int]]:
    lines: dict[str, list[str]] = defaultdict(list)
    sizes: dict[str, int] = defaultdict(int)
    collected = 0

    def collect(path: str, line: str) -> None:
        nonlocal collected
        if sizes[path] < MAX_DIFF_CHARACTERS and (collected < MAX_COLLECTED_CHARACTERS or not lines[path]):
            lines[path].append(line[:MAX_DIFF_CHARACTERS])
            collected += len(line) + 50
        sizes[path] += len(line) + 1

    workspace.stream_patch(old, new, by_file(collect))
    return {path: "\n".join(kept) for path, kept in lines.items() if not _is_lock_file(path)}, sizes


def _is_lock_file(path: str) -> bool:
    return any(fnmatch(PurePosixPath(path).name, pattern) for pattern in LOCK_FILES)
