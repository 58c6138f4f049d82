"""Every command group, with instant agents, in a project of the usual size and in one of ten times that.

The project's files are those of Python's standard library. The size also sets how many of them a change edits, and
the number of phases in a plan, of skills and of tasks.
"""

import shutil
import sysconfig
from pathlib import Path

from measure import fresh, race
from support.planning import PLAN, SURVEY, plan_of, ready_to_plan
from support.sessions import learning, skill_text

FILES, EDITED, PHASES, SKILLS, TASKS = 150, 5, 5, 10, 20
DIAGNOSIS = {"title": "Greet", "chain": SURVEY["landmarks"], "fix": "Say hello.", "test": "It greets."}
CANCEL = "toprope cancel --discard"
RESET = "git switch -q main"


def furnish(repo, times):
    library = Path(sysconfig.get_path("stdlib"))
    sources = sorted(file for file in library.rglob("*.py") if "site-packages" not in file.parts)
    for source in sources[: FILES * times]:
        shutil.copy(source, repo.write(Path("lib", source.relative_to(library)), ""))
    for number in range(SKILLS * times):
        repo.write(f".agents/skills/skill-{number}/SKILL.md", skill_text(f"skill-{number}"))
    repo.write(PLAN, plan_of(*[None] * PHASES * times, command="true"))
    repo.sh("git add -A; git commit -qm Furnish; git gc -q; sleep 1; git status -s")
    repo.add_remote()
    repo.configure(checks=["true"])
    repo.sh(f"for n in $(seq {TASKS * times}); do toprope task create Greet $n; done")
    learning(ready_to_plan(repo)).agent("debugger", {"result": DIAGNOSIS})
    repo.agent("committer", {"commit_message": "Edit"})


def timings(repo, times):
    """Gives each command's name, with its seconds and those of `python -c pass`."""

    def timed(command, expect=0, after=":", name=None):
        pair = race(repo, ["toprope", *command.split()], runs=5, expect=expect, after=lambda: repo.sh(after))
        return name or command, pair

    edit = f"git ls-files lib | head -{EDITED * times} | while read -r file; do echo '# edited' >> $file; done"
    repo.agent("builder", edit)
    for command in ("--help", "work --help", "doctor", "trust --list", "task list", "sandbox list", "workflow list"):
        yield timed(command)
    yield timed("setup mode:check", None)
    for command in ("skill list", "skill validate .agents", "skill audit", "scout Greet", "spec Greet"):
        yield timed(command)
    yield timed("plan Greet", 3, CANCEL)
    yield timed("debug It is rude", 3, CANCEL, "debug, to the fix gate")
    yield timed(f"work {PLAN} --trust", 3, f"{CANCEL}; {RESET}", "work PLAN, to the gate")
    yield timed("work Greet", 3, f"{CANCEL}; {RESET}", "work, to the gate")
    repo.work()
    for command in ("status", "diff", "log", "board --json"):
        yield timed(command)
    yield timed("approve", 0, f"{RESET}; toprope work Greet || :")
    repo.approve()
    yield timed("verify")
    yield timed("ship --local", 3, CANCEL, "ship --local, to the gate")
    yield timed("learn --name cut-release", 3, CANCEL, "learn, to the draft")
    repo.sh(edit)
    yield timed("review mode:return")
    yield timed("commit", 0, edit)
    repo.git("commit", "-qam", "Edit")
    yield timed("implement Greet")
    repo.toprope("sandbox", "add", "spare")
    yield timed("sandbox remove spare", 0, "toprope sandbox add spare", "sandbox remove")
    repo.run("tmux", "kill-server", expect=None)


def main():
    columns = []
    for times in (1, 10):
        with fresh() as repo:
            furnish(repo, times)
            columns.append(dict(timings(repo, times)))
    print(f"{'/ python':<30} {'usual size':>20} {'ten times':>20}")
    for name in columns[0]:
        cells = (f"{own / floor:.1f}x ({own * 1000:4.0f} ms)" for own, floor in (column[name] for column in columns))
        print(f"{name:<30}", *(f"{cell:>20}" for cell in cells))
