"""What the project already knows about a matter, for the roles that think before anything is built."""

from toprope.engine.context import Context
from toprope.flows.packs import pack_guidance
from toprope.harness.prompts import data, paragraphs
from toprope.project.learnings import search_learnings


def grounding(context: Context, query: str) -> str:
    """The most relevant learnings and the pack's knowledge, as prompt text. Ask for trust first."""

    def gather() -> str:
        pack = pack_guidance(context)
        return paragraphs(
            data("project knowledge", pack.knowledge),
            data("architecture rules", pack.architecture),
            describe_learnings(context, context.config.knowledge.read, query),
        )

    return context.step("grounding", gather, str)


def describe_learnings(context: Context, places: list[str], query: str) -> str:
    """Call it inside a step."""
    found = search_learnings(context.workspace.identity, context.project_root, places, query)
    return data("earlier learnings", "\n\n".join(f"--- {learning.path}\n{learning.excerpt}" for learning in found))
