"""A run of one of the user's own workflows."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from msgspec import convert

from toprope.base.text import clip
from toprope.engine.context import Context
from toprope.engine.gates import Outcome
from toprope.flows.custom.finding import Found
from toprope.flows.custom.printing import Printed
from toprope.flows.custom.python import run_python
from toprope.flows.custom.typescript import run_typescript
from toprope.flows.trust import agent_commands, require_trust

KEPT_CHARACTERS = 200_000


def workflow(context: Context, found: dict[str, str], shown: list[str], input: Any) -> Outcome:
    """The file is read afresh on each resume, so that a mistake in it can be put right and the run go on."""
    chosen = convert(found, Found)
    _require_trust(context, chosen, shown)
    file, printed = Path(chosen.path), Printed(context.run.folder / "output.txt", sys.stdout)
    context.claims_on_write = True
    with redirect_stdout(printed):
        try:
            outcome = (run_python if file.suffix == ".py" else run_typescript)(context, file, input)
            printed.finish()
            printed.write(outcome.text)
        finally:
            printed.finish()
    return Outcome(clip(printed.getvalue().rstrip(), KEPT_CHARACTERS), outcome.data, outcome.exit_code)


def _require_trust(context: Context, found: Found, shown: list[str]) -> None:
    """`--trust` spoke for the text as it was then, and not for what an agent has made of it since."""
    overrides, now = context.launch.overrides, found.needing_trust()
    flag, overrides.trust = overrides.trust, overrides.trust and now == shown
    require_trust(context.child("workflow"), [*now, *agent_commands(context)])
    overrides.trust = flag
