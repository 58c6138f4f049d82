"""One HTML page that needs no script and no other file."""

from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from toprope.base.secrets import secrets_in_environment, without_secrets
from toprope.base.text import duration, plural, printable, uncoloured
from toprope.evals.reports import wording
from toprope.evals.results import Results
from toprope.skills.cases import Case

_LINE_KINDS = {"--- ": "file", "+++ ": "file", "@@": "hunk", "+": "added", "-": "removed"}


def page(results: Results, cases: list[Case]) -> bytes:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    templates.filters |= {"percent": wording.percent, "signed": wording.signed, "duration": duration}
    # A report is made to be passed around, and an agent can print its own key.
    templates.filters["redacted"] = partial(without_secrets, known=secrets_in_environment())
    templates.filters |= {"plural": plural, "position": _position, "line_kind": _line_kind}
    prompts = {case.id: case.prompt for case in cases}
    return templates.get_template("page.html").render(results=results, prompts=prompts, wording=wording).encode()


def _shown(value: object) -> object:
    return printable(uncoloured(value)) if isinstance(value, str) and not isinstance(value, Markup) else value


def _position(lift: float) -> str:
    """Along an axis from -100 to +100 points."""
    return f"{50 + 50 * lift:.1f}%"


def _line_kind(line: str) -> str:
    return next((kind for start, kind in _LINE_KINDS.items() if line.startswith(start)), "")
