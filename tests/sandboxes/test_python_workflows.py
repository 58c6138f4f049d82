from textwrap import dedent

from support.killing import each_kill
from support.sandboxes import added_folder, listed
from support.user import eventually

HEADER = "from toprope.api import *\n"


def own(repo, text, name="mine"):
    """One of the user's own, which needs no trust."""
    return repo.write(repo.home / f".config/toprope/workflows/{name}.py", HEADER + dedent(text).lstrip("\n"))


def run(repo, *arguments, name="mine", expect=0, **options):
    return repo.toprope("workflow", "run", name, "--json", *arguments, expect=expect, **options).json


def test_the_worktree_beats_the_repository_which_beats_the_user_and_listing_runs_nothing(repo):
    folder = added_folder(repo, "x")
    places = {
        "user": repo.home / ".config/toprope",
        "repository": repo.root / ".toprope",
        "worktree": folder / ".toprope",
    }
    for depth, (source, place) in enumerate(places.items()):
        for name in ("a", "b", "c")[depth:]:
            text = f'"""From the {source}."""\nopen("{repo.home}/ran", "w")\ndef workflow(context): return "{source}"'
            repo.write(place / f"workflows/{name}.py", text)

    found = repo.toprope("workflow", "list", "--branch", "x", "--json").json["workflows"]
    assert [(one["name"], one["source"]) for one in found] == [
        *zip("abc", places, strict=True),
        *(("issue_triage", "example"), ("review_changes", "example")),
    ]
    assert found[2]["summary"] == "From the worktree." and not (repo.home / "ran").exists()
    assert repo.toprope("workflow", "run", "c", "--branch", "x", "--trust").stdout == "worktree\n"
    assert repo.toprope("workflow", "run", "C", "--trust").stdout == "repository\n"
    assert "There are: a, b, c" in run(repo, name="d", expect=2)["error"]
    assert "No workflow was given" in repo.toprope("workflow", "run", expect=2).stderr


def test_a_repositorys_workflow_is_not_even_loaded_until_trusted_nor_after_a_neighbour_changes(repo):
    text = "import _helper\ndef workflow(context): context.gate(Gate('go', 'Go?', {'approve': 'go'}))"
    repo.write(".toprope/workflows/mine.py", HEADER + text)
    helper = repo.write(".toprope/workflows/_helper.py", f"open('{repo.home}/loaded', 'a').write('first ')")

    assert run(repo, expect=3)["gate"]["kind"] == "trust" and not (repo.home / "loaded").exists()
    assert repo.drive("resume", "--trust", expect=3)["gate"]["kind"] == "go"
    helper.write_text(helper.read_text().replace("first", "second"))
    assert repo.approve(expect=3)["gate"]["kind"] == "trust"
    assert repo.read(repo.home / "loaded") == "first "
    repo.approve()
    assert repo.read(repo.home / "loaded") == "first second " and not list(repo.root.rglob("__pycache__"))


def test_shell_prompt_agent_and_until_happen_once_and_no_handler_swallows_a_gate(repo):
    repo.agent("prompt", "echo an answer; exit")
    repo.agent("sizer", {"lines": 20})
    own(
        repo,
        """
        import dataclasses, itertools

        @dataclasses.dataclass
        class Size:
            lines: int

        def mine(context, count: int):
            done = context.shell("cat; echo ran >> ~/shell; echo oops >&2; exit 7", stdin="$(in)")
            print(done.stdout, done.stderr.strip(), done.exit_code, count + 1)
            print(context.prompt("a question").strip(), context.agent(Role("sizer", Size), "size?").value.lines + 1)
            polls = itertools.count()
            def observe():
                open(f"{context.workspace.root}/polls", "a").write(".")
                return "ready" if next(polls) == 2 else None
            print(context.until("ready", observe, str, every=0), context.until("never", lambda: None, str, minutes=0))
            try:
                answer = context.gate(Gate("first", "Which?", {"answer": "say"}))
            except Exception:
                context.shell("touch ~/swallowed")
            try:
                context.gate(Gate("second", "Sure?", {"approve": "go"}))
            except BaseException:
                pass
            context.shell("touch ~/after")
            return answer.text
        """,
    )
    first = repo.toprope("workflow", "run", "mine", "--input", '{"count": "4"}', expect=3).stdout
    assert first.startswith("$(in) oops 7 5\nan answer 21\nready None\n")
    assert repo.drive("answer", "this one", expect=3)["gate"]["kind"] == "second"
    assert not (repo.home / "after").exists()

    assert repo.toprope("approve").stdout == "this one\n"
    assert (repo.read(repo.home / "shell"), repo.read("polls"), repo.calls("prompt")) == ("ran\n", "...", 1)
    assert (repo.home / "after").exists() and not (repo.home / "swallowed").exists()
    assert repo.drive("status", expect=0)["result"]["text"].splitlines()[2:] == ["ready None", "this one"]


def test_a_shell_cut_short_by_kill_9_is_ended_and_asks_before_it_repeats(repo):
    own(repo, "def mine(context): return str(context.shell('echo >> ~/posted; exec sleep 1000').exit_code)")

    def kill_once_posted(command, times):
        eventually(lambda: (repo.home / "posted").exists() and len(repo.read(repo.home / "posted")) == times)
        command.kill()
        command.communicate()

    kill_once_posted(repo.spawn("workflow", "run", "mine"), 1)
    for _ in range(2):
        assert repo.drive("resume", expect=3)["gate"]["kind"] == "repeat"
    assert not repo.processes()
    kill_once_posted(repo.spawn("approve"), 2)
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "repeat"
    assert repo.drive("waive", "it was posted", expect=0)["result"]["text"] == "0"
    assert repo.read(repo.home / "posted") == "\n\n"


def test_no_kill_makes_a_shell_run_twice_unasked(repo):
    own(repo, "def mine(context): context.shell('echo >> ~/posted')")
    for _ in each_kill(repo, "workflow", "run", "mine", first=3):
        resumed = repo.drive("resume", expect=None)
        posted = repo.home / "posted"
        assert resumed["state"] == "done" or resumed["gate"]["kind"] == "repeat"
        assert (posted.read_text() if posted.exists() else "") in (["\n"] if resumed["state"] == "done" else ["", "\n"])


def test_parallel_branches_run_at_once_and_finish_before_a_gate_opens(repo):
    own(
        repo,
        """
        def asks(context):
            context.shell("touch ~/a; until [ -e ~/b ]; do sleep 0.02; done")
            return context.gate(Gate("go", "Go?", {"approve": "go"})).action

        def works(context):
            context.shell("touch ~/b; until [ -e ~/a ]; do sleep 0.02; done; sleep 0.2")
            return context.shell("echo once | tee -a ~/worked").stdout

        def mine(context):
            return context.parallel({"asks": asks, "works": works})
        """,
    )
    assert run(repo, expect=3)["gate"]["kind"] == "go" and repo.read(repo.home / "worked") == "once\n"
    assert repo.approve()["result"]["value"] == {"asks": "approve", "works": "once\n"}
    assert repo.read(repo.home / "worked") == "once\n"


def test_parallel_writers_need_a_workspace_each(repo):
    repo.agent("prompt", "echo $TOPROPE_SANDBOX > wrote.txt")
    template = "def mine(outer):\n    outer.parallel({{name: lambda context, name=name: {} for name in 'ab'}})"

    file = own(repo, template.format("context.child('inner').prompt('x', writes=True)"))
    reason = run(repo, expect=1)["reason"]
    assert f"{file}:3: The parallel branches" in reason and repo.calls("prompt") == 1

    own(repo, template.format("outer.prompt('x', writes=True)"))
    assert "used the outer context" in run(repo, expect=1)["reason"] and repo.calls("prompt") == 1

    own(repo, template.format("in_sandbox(context, name).prompt('x', writes=True)"))
    run(repo)
    assert sorted(repo.read(f"{one['path']}/wrote.txt") for one in listed(repo)) == ["repo-a\n", "repo-b\n"]


def test_a_writing_job_waits_for_the_checkout_and_a_reading_one_does_not(repo):
    repo.agent("prompt", ":")
    own(repo, "def mine(context):\n    context.prompt('read')\n    context.prompt('write', writes=True)")
    other = repo.work("--quick")["run"]

    assert other in run(repo, expect=4)["reason"] and repo.calls("prompt") == 1
    repo.toprope("cancel", other)
    repo.drive("resume", expect=0)


def test_errors_point_at_the_users_line_and_a_mended_workflow_goes_on(repo):
    start = "def mine(context, size: int = 1):\n    context.shell('echo >> ~/ran')\n"
    file = own(repo, start + "    return context.prompt()")
    assert run(repo, expect=1)["reason"].splitlines()[1] == "    return context.prompt()"
    own(repo, start + "    return (")
    assert repo.drive("resume", expect=1)["reason"].startswith(f"{file}:4: SyntaxError")
    file.write_bytes(b"\xef\xbb\xbf" + (start + "    return 'fine'").replace("\n", "\r\n").encode())
    assert repo.toprope("resume").stdout == "fine\n" and repo.read(repo.home / "ran") == "\n"

    assert "from --input: size" in run(repo, "--input", '{"sise": 1}', expect=2)["hint"]
    assert "`size` does not fit" in run(repo, "--input", '{"size": []}', expect=2)["error"]
    assert repo.drive("status", expect=0)["next"] == []
    assert "not JSON" in run(repo, "--input", "{size: 1}", expect=2)["error"]
    assert "no workflow" in run(repo, "--branch", "new", name="mien", expect=2)["error"] and not listed(repo)


def test_a_malformed_gate_or_outcome_fails_its_own_run_and_no_other_command(repo):
    file = own(repo, "def mine(context):\n    context.gate(Gate('sure', 'Sure?', {'yes': 'go on'}))")
    reason = run(repo, expect=1)["reason"]
    assert reason.startswith(f"{file}:3: this gate is malformed") and "approve, revise" in reason
    own(repo, "def mine(context):\n    return Outcome(exit_code='no')")
    assert "exit_code" in repo.drive("resume", expect=1)["reason"]
    assert "failed" in repo.toprope("status", "--all").stdout


def test_the_cycle_in_a_workflow_asks_for_trust_and_commits(repo):
    repo.write(".toprope/config.yaml", "checks: [touch ~/checked]")
    own(
        repo,
        """
        def mine(context):
            begin_on_branch(context, "greeting", "new")
            approve_and_commit(context, cycle(context, Task("Add a greeting"), QUICK))
        """,
    )
    assert run(repo, expect=3)["gate"]["commands"] == ["check: touch ~/checked"]
    assert not (repo.home / "checked").exists()
    assert repo.approve(expect=3)["gate"]["files"] == ["hello.txt"]
    repo.approve()
    assert repo.committed_files() == ["hello.txt"] and (repo.home / "checked").exists()


def test_the_examples(repo):
    repo.script(repo.bin / "gh", 'echo "$*" >> ~/gh; case $2 in view) echo It crashes;; *) cat >> ~/gh;; esac')
    repo.agent("triager", {"kind": "bug", "comment": "Long."}, {"kind": "bug", "comment": "Short."})
    run(repo, "--input", '{"issue": 12}', name="issue-triage", expect=3)
    repo.drive("revise", "Shorter", expect=3)
    assert "It crashes" in repo.prompt("triager") and "Shorter" in repo.prompt("triager")
    repo.approve()
    assert repo.read(repo.home / "gh").splitlines()[1:] == ["issue comment 12 --body-file -", "Short."]

    assert "nothing uncommitted" in repo.toprope("workflow", "run", "review-changes").stdout
    repo.write("notes.txt", "edited\n")
    repo.agent("critic", {"problems": [{"place": "notes.txt:1", "problem": "Vague"}]})
    reviewed = repo.toprope("workflow", "run", "review-changes").stdout
    assert reviewed == "notes.txt:1: Vague (behaviour)\nnotes.txt:1: Vague (tests)\n"


def test_the_list_has_its_summary_and_the_log_its_own_steps(repo):
    repo.write(own(repo, ""), '"""Counts."""\ndef mine(context):\n    context.step("count", lambda: "three", str)')
    assert ["mine", "user", "Counts."] in [
        line.split() for line in repo.toprope("workflow", "list").stdout.splitlines()
    ]
    run(repo)
    assert "count  three" in repo.toprope("log").stdout
