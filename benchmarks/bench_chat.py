"""The instructions that a chat loads from plan to ship, and the start-of-chat hook."""

from measure import fresh, race, report, report_ratio
from support.user import SOURCE

SKILLS = ("plan", "work", "ship")
ROLES = (
    *("scout", "planner", "plan-reviewer"),
    *("builder", "reviewer", "validator", "simplifier", "verifier"),
    *("chronicler", "shipper", "hook"),
)


def kilobytes(files):
    return sum(file.stat().st_size for file in files) / 1000


def instructions():
    chat = kilobytes(SOURCE / f"toprope/suite/skills/toprope-{name}/SKILL.md" for name in SKILLS)
    roles = kilobytes(next(SOURCE.glob(f"toprope/flows/**/prompts/{name}.md")) for name in ROLES)
    report("instructions in the chat: plan, work, ship", chat, 6, " KB")
    report("the same, with every role prompt on that path", chat + roles, 24, " KB")


def hook():
    command = ["toprope", "hook", "start"]
    with fresh() as repo:
        report_ratio("hook, no state yet / python", race(repo, command, runs=31), 3)
        repo.work()
        report_ratio("hook, a run waiting / python", race(repo, command, runs=11))
        repo.approve()
        report_ratio("hook, nothing to say / python", race(repo, command, runs=31), 3)


def main():
    instructions()
    hook()
