"""From a fuzzy task to a spec, by way of the scout and the user's answers."""

from typing import Annotated

from msgspec import Meta, Struct

from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.planning.documents import keep
from toprope.flows.planning.plan_draft import bullets, flat
from toprope.flows.planning.thinking import Interview, Turn, describe_critique, look_into
from toprope.flows.roles import Review, role
from toprope.flows.scout import Breadth
from toprope.flows.trust import require_trust_to_read
from toprope.harness.prompts import data, paragraphs


class Spec(Struct):
    title: str
    goal: str
    requirements: Annotated[list[str], Meta(min_length=1)]
    decisions: list[str] = []
    assumptions: list[str] = []
    out_of_scope: list[str] = []
    open_questions: list[str] = []

    def markdown(self) -> str:
        lists = (name for name in self.__struct_fields__ if isinstance(getattr(self, name), list))
        return paragraphs(
            f"# {flat(self.title)}\n\n## Spec\n\n{flat(self.goal)}",
            *(bullets(f"{name.replace('_', ' ').capitalize()}:", getattr(self, name)) for name in lists),
        )


SPECIFIER = role("specifier", Turn[Spec])
SPEC_REVIEWER = role("spec-reviewer", Review)


def spec(context: Context, task: str, earlier: str = "", breadth: Breadth = "medium") -> Outcome:
    require_trust_to_read(context)
    matter = look_into(context, task, earlier, breadth)
    written = Interview(context, SPECIFIER, matter).result()
    review = context.agent(SPEC_REVIEWER, paragraphs(matter.prompt, data("spec", written.markdown()))).value
    critique = bullets("The spec reviewer's critique:", describe_critique(review.findings))
    keep(context, paragraphs(written.markdown(), critique, matter.scout))
    run = context.run.id
    onward = f'`toprope plan {run}` plans it, `toprope spec {run} "…"` amends it, and `toprope persist {run}` saves it.'
    text = paragraphs(written.markdown(), critique or "The spec reviewer found no holes.", onward)
    return Outcome(text, {"spec": written, "findings": review.findings})
