"""The demo's stand-in for an agent: it breaks a check, mends it, is found out in review, and fixes that."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

SOURCE, TESTS = Path("export.py"), Path("test_export.py")

FLAG = """    parser.add_argument("--json", action="store_true", help="print JSON")
    if parser.parse_args(arguments).json:
        return json.dumps(CLIMBS)
"""
JSON_TEST = """
    def test_json_holds_the_days(self) -> None:
        self.assertIn('"day": "2026-05-02"', export(["--json"]))
"""
ACCENT_TEST = """
    def test_json_keeps_accents(self) -> None:
        self.assertIn("Café Crack", export(["--json"]))
"""
ESCAPED = {"severity": "warning", "title": "Café Crack is printed as Caf\\u00e9 Crack", "file": "export.py", "line": 17}
INDENT = {"severity": "suggestion", "title": "Indent the JSON, since people will read it too", "file": "export.py"}


def edit(file: Path, old: str, new: str) -> None:
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")


def add_test(test: str) -> None:
    TESTS.write_text(TESTS.read_text("utf-8") + test, "utf-8")


def build(prompt: str) -> dict[str, object]:
    source = SOURCE.read_text("utf-8")
    if "--json" not in source:
        edit(SOURCE, "import argparse\n", "import argparse\nimport json\n")
        edit(SOURCE, "    parser.parse_args(arguments)\n", FLAG)
        add_test(JSON_TEST)
    elif "default=str" not in source:
        edit(SOURCE, "dumps(CLIMBS", "dumps(CLIMBS, default=str")
    elif "ensure_ascii" not in source:
        edit(SOURCE, "default=str", "default=str, ensure_ascii=False")
        add_test(ACCENT_TEST)
    elif "Indent the JSON" in prompt:
        edit(SOURCE, "default=str", "indent=2, default=str")
    return {"summary": "`export.py --json` prints the log as JSON.", "commit_message": "Add a --json flag to export"}


def verify(prompt: str) -> dict[str, object]:
    evidence = "The scripted agent knows only its own findings."
    findings = re.findall(r"^(F\d+) (\w+)", prompt, re.MULTILINE)
    verdicts = [
        {"id": id, "resolved": by != "request", "evidence": evidence * (by == "request")} for id, by in findings
    ]
    return {"verdicts": verdicts, "findings": []}


def main() -> None:
    prompt = sys.stdin.read()
    time.sleep(0.6)  # Long enough to see each role at work.
    answers: dict[str, Callable[[], dict[str, object]]] = {
        "builder": lambda: build(prompt),
        "reviewer": lambda: {"findings": [] if "ensure_ascii" in prompt else [ESCAPED, INDENT]},
        "validator": lambda: {"findings": [], "criteria": [{"criterion": "--json prints JSON", "met": True}]},
        "simplifier": lambda: {"findings": []},
        "verifier": lambda: verify(prompt),
    }
    print(json.dumps(answers[os.environ["TOPROPE_ROLE"]]()))


if __name__ == "__main__":
    main()
