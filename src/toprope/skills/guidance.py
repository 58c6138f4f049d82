"""The bundled advice on writing each of a skill's files, with a template for it."""

from pathlib import Path
from typing import NamedTuple

from toprope.skills.layout import CASES, MANIFEST, SPEC

GUIDES = Path(__file__).with_name("guides")
OUTPUTS = {"spec": SPEC, "skill": MANIFEST, "evals": f"{CASES}/<behavior-id>.yaml"}


class Guide(NamedTuple):
    output_path: str
    instructions: str
    template: str


def guide(artifact: str) -> Guide:
    """For `spec`, `skill` or `evals`. The instructions suit any author, and name no command to run."""
    instructions, template = ((GUIDES / f"{artifact}.{kind}").read_text("utf-8") for kind in ("txt", "template"))
    return Guide(OUTPUTS[artifact], instructions, template)
