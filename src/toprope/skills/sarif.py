"""Problems as SARIF 2.1.0, which code scanning services read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes

from toprope.skills.rules import ERRORS, MENDS, Problem


def sarif(problems: Sequence[Problem], base: Path) -> dict[str, Any]:
    """Files under `base` are named relative to it."""
    rules = [
        {
            "id": rule,
            "help": {"text": mend},
            "defaultConfiguration": {"level": "error" if rule in ERRORS else "warning"},
        }
        for rule, mend in MENDS.items()
    ]
    run = {"tool": {"driver": {"name": "toprope", "rules": rules}}, "results": [_result(p, base) for p in problems]}
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(problem: Problem, base: Path) -> dict[str, Any]:
    file = problem.file
    uri = quote_from_bytes(bytes(file.relative_to(base))) if file.is_relative_to(base) else file.as_uri()
    return {
        "ruleId": problem.rule,
        "level": problem.severity,
        "message": {"text": f"{problem.message} {problem.hint}"},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": problem.line}}}],
    }
