"""Validating and installing skills, beside agnix and the `skills` CLI.

SKILL_CORPUS is a folder with 1,000 or more real skills, AGNIX that program, and SKILLS_CLI the `skills` program,
which needs the `node` that tests/tools/install provides.
"""

import os
import shutil
from pathlib import Path

from measure import fresh, race, report_ratio
from support.clis import PROGRAMS
from support.offline import go_offline, is_offline
from support.user import User

CASES = Path(__file__).parents[1] / "tests/skills/cases"
VALIDATE = ("toprope", "skill", "validate")
CLOSE_RUNS = 41
"""For a ratio that is nearer to its target than nine runs can tell."""


def main():
    go_offline()
    with fresh(User) as user:
        report_ratio("validate one skill, with spec and cases", race(user, (*VALIDATE, CASES / "ok-full")), 6)
    for needed, measure in ((["SKILL_CORPUS"], growth), (["SKILL_CORPUS", "AGNIX"], trees), (["SKILLS_CLI"], installs)):
        if all(map(os.environ.get, needed)):
            with fresh(User) as user:
                measure(user, *map(os.environ.get, needed))
        else:
            print(f"skipped {measure.__name__}: set {' and '.join(needed)}")


def manifests(corpus):
    return sorted(Path(corpus).rglob("SKILL.md"))


def copy_manifests(user, files, folder):
    for number, file in enumerate(files):
        user.write(f"{folder}/{number}/{file.parent.name}/SKILL.md", file.read_bytes())


def any_exit(*command):
    """Both validators exit 1 on a real corpus."""
    return ("sh", "-c", '"$@" >/dev/null; [ $? -le 1 ]', "sh", *command)


def trees(user, corpus, agnix):
    files = manifests(corpus)
    copy_manifests(user, files, "bare")
    os.sync()  # Writing the copies out would take one of the cores.
    pair = race(user, any_exit(*VALIDATE, "bare"), any_exit(agnix, "bare"), runs=CLOSE_RUNS)
    report_ratio(f"validate {len(files):,} SKILL.md files, against agnix", pair, 0.4)
    pair = race(user, any_exit(*VALIDATE, corpus), any_exit(agnix, *files))
    report_ratio("the same with all their other files, against agnix", pair, 0.4)


def growth(user, corpus):
    tenth = manifests(corpus)[::5]
    copy_manifests(user, tenth, "few")
    copy_manifests(user, tenth * 10, "many")
    pair = race(user, any_exit(*VALIDATE, "many"), any_exit(*VALIDATE, "few"))
    report_ratio(f"validate ten times {len(tenth):,} skills", pair, 10)


def installs(user, peer):
    if not is_offline():
        print("skipped installs: `skills` runs only in a loopback-only network namespace")
        return
    (user.bin / "node").symlink_to((PROGRAMS / "node").resolve())
    user.env |= {"DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
    for number in range(20):
        manifest = f"---\nname: skill-{number}\ndescription: Does job {number}.\n---\n" + "A step.\n" * 100
        user.write(f"source/skills/skill-{number}/SKILL.md", manifest)
        user.write(f"source/skills/skill-{number}/references/detail.md", "A detail.\n" * 300)
    add = ("add", user.folder / "source", "-y", "-a", "claude-code", "codex")

    def inside(folder, *command):
        return ("sh", "-c", f'cd {folder}; exec "$@"', "sh", *command)

    def empty():
        for folder in ("ours", "theirs"):
            shutil.rmtree(user.folder / folder, ignore_errors=True)
            (user.folder / folder).mkdir()

    empty()
    ours, theirs = inside("ours", "toprope", "skill"), inside("theirs", peer)
    report_ratio("add 20 local skills, against skills", race(user, (*ours, *add), (*theirs, *add), after=empty), 0.5)
    for tool in (ours, theirs):
        user.run(*tool, *add)
    report_ratio("list them, against skills", race(user, (*ours, "list"), (*theirs, "list"), runs=CLOSE_RUNS), 0.5)
