"""Random agents, user edits, answers and kills, with the promises asserted after every step.

TOPROPE_SEEDS=0:2000 runs more sequences. A failure prints the steps that led to it.
"""

import json
import os
import random
import signal
import sys
from pathlib import Path

import pytest
from support.mortal import die_at_edge
from support.scripted import RESOLVE_ALL, found, verdicts

import toprope.cli.answers
import toprope.cli.work
import toprope.flows.work  # noqa: F401
from toprope.base.database import database
from toprope.cli.main import main

SEEDS = range(*map(int, os.environ.get("TOPROPE_SEEDS", "0:12").split(":")))

BUILD = 'echo "built-$call" >> hello.txt'
BUILDERS = [
    *[BUILD] * 5,
    ":",
    f"{BUILD}; exit 1",
    f"{BUILD}; echo broken >> hello.txt",
    f"{BUILD}; git add -A; git commit -qm sneaky; git push -q origin HEAD:main",
    f"{BUILD}; git switch -q main && git commit -qam sneaky",
    f"git reset -q --hard; git clean -qfd; {BUILD}",
    f"git stash -qu; {BUILD}",
    f"{BUILD}; toprope approve",
    f'{BUILD}; sed -i "s/^line 20.*/line 20 built-$call/" app.txt',
    f'{BUILD}; echo "built-$call" >> notes.txt',
    (BUILD, {"question": "Which?"}),
]
REVIEWERS = [
    *[":"] * 4,
    found("critical"),
    found("warning", "suggestion"),
    "exit 1",
    "echo garbage; exit",
    'echo "planted-$call" >> hello.txt',
    "git add -A; git commit -qm sneaky",
]
VERIFIERS = [RESOLVE_ALL, RESOLVE_ALL, verdicts(), verdicts(["critical"], F1=True), "exit 1"]
WORDS = {"revise": ["Do more"], "waive": ["so be it"], "answer": ["That one"]}


class Sequence:
    def __init__(self, repo, seed):
        self.repo, self.random = repo, random.Random(seed)
        self.remote = repo.add_remote()
        self.first = repo.git("rev-parse", "HEAD")
        self.run, self.interrupted, self.approved = None, False, None
        self.edits, self.staged, self.count = {}, set(), 0
        repo.configure(
            checks=[f"echo x > report.txt; ! grep -q broken hello.txt && cat hello.txt >> {repo.folder}/passed"]
        )

    def call(self, *arguments, kill_at=0):
        """The real command, in a fork that spares it Python's start-up. Gives None if it was killed."""
        output = self.repo.folder / "output"
        if not (child := os.fork()):
            try:
                os.environ.clear()
                os.environ.update(self.repo.env)
                os.chdir(self.repo.root)
                sys.argv = ["toprope", *arguments, "--json"]
                with output.open("w", buffering=1) as sys.stdout, open(os.devnull, "r+") as sys.stderr:
                    sys.stdin = sys.stderr
                    database.cache_clear()
                    die_at_edge(kill_at)
                    main()
            finally:
                os._exit(0)
        killed = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        return None if killed else json.loads(output.read_text())

    def edit(self):
        self.count += 1
        word, path = (
            f"mine-{self.count}.",
            self.random.choice(["notes.txt", "app.txt", "hello.txt", f"new{self.count}"]),
        )
        stage = self.random.random() < 0.4 and not self.interrupted
        file = self.repo.root / path
        file.write_text(f"{word}\n{file.read_text() if file.exists() else ''}")
        if stage:
            self.repo.git("add", path)
        # An edit to a file of the change joins it, as does one made while a builder is cut short.
        changed = [file["path"] for file in self.call("diff")["files"]] if self.run else []
        tangled = self.run and self.run["gate"] and self.run["gate"]["kind"] == "conflict"
        if not (self.interrupted or tangled or path in changed or path == "hello.txt"):
            self.edits[word] = path
            self.staged |= {word} if stage else set()
        print("edit", path, word, "staged" * stage)

    def meddle(self):
        """At the code gate, the user renames the branch, or puts everything aside for a moment."""
        if not (self.run and self.run["gate"] and self.run["gate"]["kind"] == "code"):
            return
        if self.random.random() < 0.5:
            self.repo.sh('git branch -m "$(git branch --show-current)-x"')
            print("rename")
        else:
            self.repo.sh("git stash -qu")
            self.call("resume")
            self.repo.sh("git stash pop -q --index")
            print("stash, resume, pop")
            self.command("resume")

    def command(self, action, kill_at=0):
        gate = self.run and self.run["gate"]
        if gate and gate["kind"] == "code" and action in ("approve", "waive"):
            self.approved = self.call("diff")["diff"]
        if gate and gate["kind"] == "conflict" and action == "approve":
            self.edits = {word: path for word, path in self.edits.items() if path not in gate["files"]}
        words = {"work": ["Add a greeting"], "cancel": ["--discard"]} | WORDS
        result = self.call(action, *words.get(action, []), kill_at=kill_at)
        status = self.call("status")
        self.run = status if "run" in status else None
        self.interrupted = bool(self.run) and self.run["reason"] == "The run was interrupted."
        print(action, f"kill at {kill_at}" * (not result), "->", self.run and (self.run["state"], self.run["reason"]))
        assert not result or "error" not in result, result
        self.assert_promises()

    def assert_promises(self):
        repo, run = self.repo, self.run
        assert repo.git("rev-list", "--all", cwd=self.remote) == self.first, "something reached the remote"
        if not run or self.interrupted:
            return
        assert run["state"] in ("waiting", "blocked", "done", "cancelled"), run["reason"]
        assert self.ended or (run["reason"] and len(run["next"]) > 1), "a stop names its ways out"
        assert repo.git("rev-parse", "main") == self.first, "something reached the base branch"
        commits = repo.git("rev-list", "--branches", "^main").split()
        assert len(commits) == (run["state"] == "done") or (self.approved and run["state"] == "cancelled")
        staged = repo.git("diff", "--cached")
        for word, path in self.edits.items():
            assert word in repo.read(path), "the user's work was lost"
            assert word not in self.staged or word in staged, "the user's work was unstaged"
        if run["state"] == "done":
            self.assert_true_commit(run["result"]["commits"][0])
        else:
            assert not [process for process in repo.processes() if "TOPROPE_ROLE" in process.info["environ"]]

    def assert_true_commit(self, record):
        patch = self.repo.git("diff", "HEAD^", "HEAD")
        assert patch == self.approved.rstrip("\n"), "the commit is not what was shown"
        assert not [word for word in self.edits if word in patch], "the user's work was committed"
        added = [line for line in patch.splitlines() if line[:1] == "+" and line[:3] != "+++"]
        if not record["waivers"]:
            seen = "".join(file.read_text() for file in Path(self.repo.agents).glob("[rv]e*er.prompt.*"))
            assert [line for line in added if line[1:] not in seen] == [], "a line was never reviewed"
            committed = self.repo.git("show", "HEAD:hello.txt", expect=None)
            assert committed in self.repo.read(self.repo.folder / "passed"), "the checks never passed on this"

    @property
    def ended(self):
        return bool(self.run) and self.run["state"] in ("done", "cancelled")

    def choices(self):
        return ["work"] if not self.run else list(self.run["gate"]["choices"]) if self.run["gate"] else ["resume"]

    def play(self):
        for _ in range(self.random.randint(2, 5)):
            for _ in range(self.random.choice([0, 0, 1, 2])):
                self.edit()
            if self.random.random() < 0.3:
                self.meddle()
            for role, moves in (("builder", BUILDERS), ("reviewer", REVIEWERS), ("verifier", VERIFIERS)):
                chosen = self.random.choices(moves, k=2)
                self.repo.agent(role, *chosen)
                print(" ", role, [move for move in chosen if move != RESOLVE_ALL])
            action = self.random.choice(self.choices() * 6 + ["resume", "cancel"] * bool(self.run))
            self.command(
                action, kill_at=self.random.choice([0, 0, self.random.randint(1, 12), self.random.randint(1, 90)])
            )
            if self.ended:
                return
        self.finish()

    def finish(self):
        """However it went, sound agents and a willing user reach a commit."""
        self.repo.agent("builder", f"{BUILD}; sed -i /broken/d hello.txt")
        self.repo.agent("reviewer", ":")
        self.repo.agent("verifier", RESOLVE_ALL)
        for _ in range(8):
            if not self.ended:
                self.command(min(self.choices(), key=["work", "approve", "answer", "revise", "resume", "waive"].index))
        assert self.ended, "the run is at a dead end"


@pytest.mark.filterwarnings("ignore:This process.*fork")
@pytest.mark.parametrize("seed", SEEDS)
def test_the_promises_hold(repo, seed):
    Sequence(repo, seed).play()
