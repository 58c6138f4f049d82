"""A repository whose agent is a shell script that each test writes.

A move is shell text, a result to print, or a pair of both. A role makes its moves in order, and repeats the last.
"""

import json
import shlex

from support.user import User

RUNNER = """
here=$(dirname "$0")
echo >> "$here/$TOPROPE_ROLE.calls"
call=$(($(wc -l < "$here/$TOPROPE_ROLE.calls")))
export PROMPT="$here/$TOPROPE_ROLE.prompt.$call"
cat > "$PROMPT"
move="$here/$TOPROPE_ROLE.$call"
[ -f "$move" ] || move="$here/$TOPROPE_ROLE.last"
. "$move"
"""
RESOLVE_ALL = r"""
verdicts=$(sed -n 's/^\(F[0-9][0-9]*\) .*/{"id": "\1", "resolved": true, "evidence": "seen"}/p' "$PROMPT" | paste -sd,)
echo "{\"findings\": [], \"verdicts\": [$verdicts]}"; exit
"""
RESULTS = {
    "builder": {"summary": "Greets.", "commit_message": "Add a greeting"},
    "reviewer": {"findings": []},
    "validator": {"findings": [], "criteria": [{"criterion": "It greets", "met": True}]},
    "simplifier": {"findings": []},
    "chronicler": {"title": ""},
    "hook": {"status": "done", "summary": "Did it."},
    "shipper": {"title": "Greet the user", "body": "Says hello."},
}
LINES = "".join(f"line {number}\n" for number in range(1, 21))


def found(*severities):
    return {"findings": [{"severity": severity, "title": f"A {severity} matter"} for severity in severities]}


def verdicts(findings=(), **resolved):
    listed = [{"id": id, "resolved": value, "evidence": f"evidence on {id}"} for id, value in resolved.items()]
    return {"verdicts": listed} | found(*findings)


class Repo(User):
    """Starts on main, with one commit of app.txt and notes.txt, and a builder that writes hello.txt."""

    def __init__(self, folder, system_bin, name="repo"):
        super().__init__(folder, system_bin)
        self.agents = folder / "agents"
        self.script(self.agents / "run", RUNNER)
        self.root = self.cwd = folder / name
        self.write("app.txt", LINES)
        self.write("notes.txt", "notes\n")
        self.sh("git init -q && git add -A && git commit -qm 'Start the app'")
        self.settings = {"harness": {"name": "scripted", "command": shlex.quote(str(self.agents / "run"))}}
        self.configure()
        for role in RESULTS:
            self.agent(role, ":")
        self.agent("builder", "echo hello >> hello.txt")
        self.agent("verifier", RESOLVE_ALL)

    def configure(self, **settings):
        """Sets the user's own config, which needs no trust."""
        self.settings |= settings
        self.write(self.home / ".config/toprope/config.yaml", json.dumps(self.settings))

    def agent(self, role, *moves):
        for name, move in [*enumerate(moves, self.calls(role) + 1), ("last", moves[-1])]:
            shell, result = move if isinstance(move, tuple) else (":", move) if isinstance(move, dict) else (move, {})
            printed = shlex.quote(json.dumps(RESULTS.get(role, {}) | result))
            self.write(self.agents / f"{role}.{name}", f"{shell}\nprintf '%s\\n' {printed}\n")

    def calls(self, role):
        file = self.agents / f"{role}.calls"
        return len(file.read_text()) if file.exists() else 0

    def prompt(self, role, call=None):
        return self.read(self.agents / f"{role}.prompt.{call or self.calls(role)}")

    def drive(self, command, *arguments, expect, **options):
        """Runs a command that drives a run, and gives the run as JSON."""
        return self.toprope(command, "--json", *arguments, expect=expect, **options).json

    def work(self, *arguments, expect=3, **options):
        return self.drive("work", "Add a greeting", *arguments, expect=expect, **options)

    def approve(self, *arguments, expect=0):
        return self.drive("approve", *arguments, expect=expect)

    def committed_files(self):
        return self.git("-c", "core.quotePath=false", "show", "--format=", "--name-only").splitlines()

    def commit_count(self):
        return int(self.git("rev-list", "--all", "--count"))

    def add_remote(self):
        remote = self.folder / "remote.git"
        self.sh(f"git init -q --bare '{remote}' && git remote add origin '{remote}' && git push -qu origin main")
        return remote


def shown(run):
    """All the text of a run's gate."""
    sections = run["gate"]["sections"]
    return "\n".join([run["reason"], *(line for part in sections for line in (part.get("title", ""), *part["lines"]))])
