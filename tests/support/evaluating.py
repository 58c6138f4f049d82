"""A user with a skill to evaluate, whose agent and judge are shell scripts."""

import json

import psutil
from support.user import User

SPEC = """\
# Greeter

## Intent

Greets.

## Triggers

- **SHOULD** greet the team
- **SHOULD NOT** delete the cache

## Behaviors
"""
BEHAVIOR = """
### Behavior: {}

The agent SHALL do it.

#### Scenario: Asked

- **WHEN** asked
- **THEN** it is done
"""
MANIFEST = "---\nname: greeter\ndescription: Use when asked to greet someone.\n---\n\n{}\n"

WITH_SKILL = "[ -e .skillet/skill/SKILL.md ]"
GREETS_WITH_SKILL = f"if {WITH_SKILL}; then echo hello > hello.txt; fi"


class Author(User):
    """`log` is a folder that trials may write to, as ~/log."""

    def __init__(self, folder, system_bin):
        super().__init__(folder, system_bin)
        self.cwd, self.log = folder / "project/greeter", folder / "log"
        self.log.mkdir()
        self.behaviors("greets")
        self.edit_skill("Write hello.txt.")

    def behaviors(self, *names):
        self.write("spec.md", SPEC + "".join(map(BEHAVIOR.format, names)))

    def edit_skill(self, body):
        self.write("SKILL.md", MANIFEST.format(body))

    def case(self, name="hello", **fields):
        case = {"behavior": "greets", "prompt": "Greet.", "checks": [{"file_exists": "hello.txt"}]} | fields
        self.write(f"evals/cases/{name}.yaml", json.dumps(case))

    def agent(self, body=GREETS_WITH_SKILL, judge="", **settings):
        """Both get the prompt as $2."""
        script = f'if [ "$TOPROPE_ROLE" = judge ]; then {judge or ":"}\nexit; fi\necho >> ~/log/calls\n{body}'
        self.script(self.folder / "agent.sh", script)
        harness = {"name": "scripted", "command": f"{self.folder}/agent.sh {{workspace}} {{prompt}}"}
        sandbox = {"mount_auth": [str(self.log)]} | settings.pop("sandbox", {})
        self.write(".skillet.yaml", json.dumps({"harness": harness, "sandbox": sandbox} | settings))

    def evaluate(self, *arguments, **options):
        return self.toprope("skill", "eval", "--trust", *arguments, **options)

    def results(self, *arguments, **options):
        return self.evaluate("--json", *arguments, **options).json

    def processes(self):
        """A trial has a home of its own, so it is known by its PATH."""
        found = psutil.process_iter(["environ", "name"])
        return [process for process in found if (process.info["environ"] or {}).get("PATH") == self.env["PATH"]]

    def take_calls(self):
        """How often the agent was started since this was last asked."""
        calls = self.log / "calls"
        count = len(calls.read_text()) if calls.exists() else 0
        calls.unlink(missing_ok=True)
        return count


def first_trial(results, arm="trials"):
    return results["cases"][0][arm][0]
