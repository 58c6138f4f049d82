"""The title and body of a pull request."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from toprope.base.secrets import without_secrets
from toprope.base.text import clip, one_line, printable, read_text
from toprope.engine.context import Context
from toprope.flows.changes.briefing import gather
from toprope.flows.roles import role
from toprope.flows.shipping.evidence import END, START
from toprope.flows.shipping.outgoing import Outgoing
from toprope.harness.prompts import data, paragraphs
from toprope.vcs.workspace import Snapshot

MAX_TITLE, MAX_BODY = 250, 40_000


class Description(Struct):
    title: Annotated[str, Meta(pattern=r"\S")]
    body: str


SHIPPER = role("shipper", Description)


def describe(context: Context, part: Outgoing, earlier: Description | None = None, request: str = "") -> Description:
    """If the job fails and the user waives it, the commits' subjects serve."""
    root = context.workspace.repositories[part.prefix].root
    prompt = paragraphs(
        data("template", context.step("template", lambda: _template(root), str)),
        data("commits", messages(context, [part])),
        data("diff", clip(diff_of(context, [part]), 40_000)),
        data("the last draft", f"{earlier.title}\n\n{earlier.body}" if earlier else ""),
        data("what the user wants changed", request),
    )
    response = context.waivable_agent(SHIPPER, prompt)
    listed = Description(part.commits[0].subject, "\n".join(f"- {judged.subject}" for judged in part.commits))
    draft = listed if isinstance(response, str) else response.value
    body = clip(printable(without_secrets(draft.body)), MAX_BODY).replace(START, "").replace(END, "")
    return Description(one_line(printable(draft.title), MAX_TITLE), body)


def messages(context: Context, parts: list[Outgoing]) -> str:
    def read(part: Outgoing) -> str:
        git, commits = context.workspace.repositories[part.prefix].git, [c.commit for c in part.commits[-50:]]
        return "\n".join(git.fields("show", "-z", "--no-patch", "--no-show-signature", "--format=%B", *commits))

    return context.step("messages", lambda: clip("\n".join(map(read, parts)), 12_000), str)


def diff_of(context: Context, parts: list[Outgoing]) -> str:
    return gather(context, *context.step("ends", lambda: ends(context, parts), tuple[Snapshot, Snapshot])).diff


def ends(context: Context, parts: list[Outgoing]) -> tuple[Snapshot, Snapshot]:
    """The trees before and after all that goes out."""
    repositories = context.workspace.repositories
    old = {prefix: repository.empty_tree for prefix, repository in repositories.items()}
    new = dict(old)
    for part in parts:
        repository = repositories[part.prefix]
        fork = repository.git.maybe("merge-base", part.base_tip or f"{part.commits[0].commit}^", part.head)
        old[part.prefix], new[part.prefix] = repository.tree_of(fork), repository.tree_of(part.head)
    return old, new


def _template(root: Path) -> str:
    """GitHub looks in these folders, in this order and in any letter case. Of a folder of templates, the first."""
    found = [
        path
        for folder in (root / ".github", root, root / "docs")
        for path in sorted(folder.glob("*"))
        if path.stem.lower() == "pull_request_template"
    ]
    files = (
        file for file in [*found, *(file for path in found for file in sorted(path.glob("*.md")))] if file.is_file()
    )
    return next((clip(read_text(file), 8000) for file in files if file.resolve().is_relative_to(root)), "")
