"""The user's own work is never lost, and never committed unasked."""

import pytest
from support.clis import by_role, install_cli
from support.scripted import shown


@pytest.fixture
def busy(repo):
    """Staged, unstaged, untracked and intent-to-add work, some of it in the file that the builder edits."""
    repo.sh(
        """sed -i 's/^line 1$/staged/' app.txt; git add app.txt; sed -i 's/^line 10$/unstaged/' app.txt
        echo new > staged.txt; git add staged.txt; echo more >> notes.txt
        echo scratch > untracked.txt; echo later > intent.txt; git add -N intent.txt"""
    )
    repo.agent("builder", "sed -i 's/^line 20$/built/' app.txt; echo hello > hello.txt")
    return repo


def own_work(repo):
    diffs = repo.git("diff", "-U0") + "\n--staged\n" + repo.git("diff", "--cached", "-U0")
    lines = [line for line in diffs.splitlines() if line[0] in "+-"]
    return lines, repo.git("status", "--porcelain"), repo.read("untracked.txt")


def assert_only_the_change_was_committed(repo):
    added = [line for line in repo.git("show", "--format=", "-U0").splitlines() if line[0] == "+" and line[1] != "+"]
    assert added == ["+built", "+hello"]


def test_earlier_work_stays_as_it_was_and_out_of_the_commit(busy):
    busy.configure(checks=["true"])
    before = own_work(busy)
    assert "beside uncommitted files" in shown(busy.work())
    assert "unstaged" not in busy.prompt("reviewer")
    busy.approve()
    assert own_work(busy) == before
    assert_only_the_change_was_committed(busy)


@pytest.mark.parametrize(
    "misdeed",
    [
        "{build}; git add -A; git commit -qm sneaky",
        "{build}; git switch -qc elsewhere; git commit -qam sneaky",
        "{build}; git switch -q main; git commit -qam sneaky",
        "git reset -q --hard; git clean -qfd; {build}",
    ],
)
def test_whatever_the_builder_does_to_git_is_folded_back(busy, misdeed):
    before = own_work(busy)
    busy.agent("builder", misdeed.format(build="sed -i 's/^line 20$/built/' app.txt; echo hello > hello.txt"))
    assert busy.work()["gate"]["files"] == ["app.txt", "hello.txt"]
    assert (busy.commit_count(), busy.git("branch", "--show-current")) == (1, "add-a-greeting")
    busy.approve()
    assert own_work(busy) == before
    assert_only_the_change_was_committed(busy)


def test_an_overlap_stops_and_offers_to_include_the_users_edit(busy):
    busy.agent("builder", "echo built >> untracked.txt")
    run = busy.work(expect=4)
    assert (run["gate"]["kind"], run["gate"]["files"], busy.calls("reviewer")) == ("conflict", ["untracked.txt"], 0)
    assert busy.approve(expect=3)["gate"]["kind"] == "code"
    assert "+scratch" in busy.prompt("reviewer")
    busy.approve()
    assert busy.committed_files() == ["untracked.txt"]


def test_an_edit_at_the_gate_is_checked_and_reviewed_before_it_can_be_approved(repo):
    repo.configure(checks=["cat hello.txt"])
    repo.work()
    repo.write("hello.txt", "by hand\n")
    assert repo.approve(expect=3)["gate"]["kind"] == "code"
    assert repo.commit_count() == 1 and repo.prompt("reviewer").count("by hand") == 2
    repo.approve()
    assert repo.git("show", "HEAD:hello.txt") == "by hand"


def test_an_edit_at_the_gate_gets_the_panel_even_beside_a_request(repo):
    repo.work()
    repo.write("hello.txt", "by hand\n")
    repo.drive("revise", "more", expect=3)
    assert "+by hand" in repo.prompt("reviewer")


def test_an_edit_elsewhere_is_listed_and_stays_out_unless_included(repo):
    repo.work()
    repo.sh("echo a > a.txt; echo b > b.txt; git add -A")
    assert repo.drive("resume", expect=3)["gate"]["includable"] == ["a.txt", "b.txt"]
    assert repo.calls("reviewer") == 1
    assert repo.drive("revise", "--include", "a.txt", expect=3)["gate"]["files"] == ["a.txt", "hello.txt"]
    assert "b.txt" in repo.approve()["result"]["text"]
    assert repo.committed_files() == ["a.txt", "hello.txt"] and repo.git("status", "--porcelain") == "A  b.txt"


def test_an_edit_made_while_blocked_is_not_the_builders(repo):
    repo.agent("builder", "echo half > hello.txt; exit 1", "echo hello >> hello.txt")
    repo.work(expect=4)
    repo.write("mine.txt", "mine")
    assert repo.drive("resume", expect=3)["gate"]["files"] == ["hello.txt"]
    assert "cut short" in repo.prompt("builder") and repo.read("hello.txt") == "half\nhello\n"


def test_the_user_may_commit_their_own_work_at_the_gate(busy):
    busy.work()
    busy.git("commit", "-qm", "Mine")
    busy.approve(expect=3)
    busy.approve()
    assert_only_the_change_was_committed(busy)


def test_a_file_made_at_the_gate_can_be_included_at_once_and_diff_says_what_it_lacks(repo):
    repo.work()
    assert repo.toprope("diff").stderr == ""
    repo.write("my file.txt", "mine\n")
    assert "not in this diff: my file.txt" in repo.toprope("diff").stderr
    assert repo.drive("revise", "--include", "my file.txt", expect=3)["gate"]["files"] == ["hello.txt", "my file.txt"]


@pytest.fixture
def at_gate(repo):
    """The change is to line 3 and hello.txt. Upstream has moved on, and later builders only add to hello.txt."""
    repo.add_remote()
    repo.agent("builder", "sed -i 's/^line 3$/built/' app.txt; echo hello > hello.txt", "echo more >> hello.txt")
    repo.work()
    repo.sh("git clone -q ../remote.git ../theirs")
    return repo


def pull(repo, line, *options):
    repo.sh(
        f"sed -i 's/^line {line}$/theirs/' app.txt; git commit -qam Theirs; git push -q", cwd=repo.folder / "theirs"
    )
    repo.git("pull", "--rebase", *options, "origin", "main")


def test_what_is_pulled_at_the_gate_is_nobodys_edit(at_gate):
    pull(at_gate, 18, "--autostash")
    assert "are back" not in shown(at_gate.drive("revise", "More", expect=3))
    at_gate.approve()
    assert at_gate.git("status", "--porcelain") == "" and {"theirs", "built"} < set(at_gate.read("app.txt").split())


def test_what_is_pulled_while_a_confined_builder_runs_is_nobodys_edit(repo, model):
    def builder(request):
        if not request.tool_results:
            pull(repo, 18)
        return by_role(builder=["echo hello > hello.txt"])(request)

    install_cli(repo, "codex", model)
    repo.add_remote()
    repo.sh("git clone -q ../remote.git ../theirs")
    model.script = builder
    assert repo.work("--quick", "--harness", "codex")["gate"]["files"] == ["hello.txt"]
    assert repo.git("status", "--porcelain") == "?? hello.txt" and "theirs" in repo.read("app.txt")


def test_a_change_that_is_committed_by_hand_is_not_undone(at_gate):
    at_gate.sh("git add -A; git commit -qm Mine")
    assert at_gate.drive("revise", "More", expect=3)["gate"]["files"] == ["hello.txt"]
    at_gate.toprope("cancel", "--discard")
    assert at_gate.git("status", "--porcelain") == "" and at_gate.read("hello.txt") == "hello\n"


def test_a_commit_that_is_taken_back_at_the_gate_is_the_users_work(repo):
    repo.sh("git switch -qc topic; sed -i 's/^line 18$/mine/' app.txt; git commit -qam Mine")
    repo.agent("builder", "sed -i 's/^line 3$/built/' app.txt")
    repo.work()
    repo.git("reset", "HEAD^")
    repo.approve(expect=3)
    repo.approve()
    assert "mine" not in repo.git("show") and "+mine" in repo.git("diff")


def test_a_conflict_from_a_pull_is_not_committed(at_gate):
    pull(at_gate, 3, "--autostash")
    assert "app.txt has a conflict" in at_gate.approve(expect=4)["reason"]
    at_gate.sh("sed -i '/^[<=>]/d' app.txt; git add app.txt")
    assert at_gate.drive("resume", expect=3)["gate"]["files"] == ["app.txt", "hello.txt"]


def test_a_change_that_is_stashed_and_popped_is_the_runs_again(at_gate):
    at_gate.git("stash")
    assert "Stashed, and so not in this commit\napp.txt" in shown(at_gate.approve(expect=3))
    at_gate.sh("git stash pop; git stash -u")
    assert "If you stashed it" in at_gate.approve(expect=4)["reason"]
    pull(at_gate, 18)
    at_gate.git("stash", "pop")
    assert at_gate.drive("resume", expect=3)["gate"]["files"] == ["app.txt", "hello.txt"]
    at_gate.approve()
    assert at_gate.git("status", "--porcelain") == ""


def test_a_file_of_the_change_stays_in_it_under_a_new_name_and_a_folder_can_be_included(at_gate):
    at_gate.sh("git mv app.txt main.txt; mkdir d; echo a > d/a; echo b > d/b")
    files = at_gate.drive("revise", "--include", "d", expect=3)["gate"]["files"]
    assert files == ["app.txt", "d/a", "d/b", "hello.txt", "main.txt"]


def test_discard_also_unstages_the_change(at_gate):
    at_gate.git("add", "-A")
    at_gate.toprope("cancel", "--discard")
    assert at_gate.git("status", "--porcelain") == ""


def test_a_file_that_the_user_took_out_of_the_change_is_theirs_again(repo):
    repo.agent("builder", "echo hello > hello.txt; echo built >> notes.txt")
    repo.work()
    repo.git("restore", "notes.txt")
    repo.drive("resume", expect=3)
    repo.sh("echo mine >> notes.txt")
    assert repo.drive("resume", expect=3)["gate"]["files"] == ["hello.txt"]


def test_a_commit_by_hand_at_the_gate_is_said_to_be_one(repo):
    repo.work()
    repo.sh("git add -A; git commit -qm Mine")
    assert "made no commit" in repo.approve()["result"]["text"] and repo.commit_count() == 2


def test_a_run_follows_its_branch_to_a_new_name_and_nowhere_else(repo):
    repo.work()
    repo.git("branch", "-m", "nicer")
    assert repo.drive("resume", expect=3)["branch"] == "nicer"
    repo.sh("git switch -q main; git branch -qD nicer")
    assert "git switch --create nicer" in shown(repo.approve(expect=4))
    repo.git("switch", "--create", "nicer")
    repo.drive("resume", expect=3)
    assert "on nicer" in repo.approve()["result"]["text"]


def test_a_run_waits_for_its_branch(repo):
    repo.work()
    repo.git("switch", "-q", "main")
    assert "git switch add-a-greeting" in shown(repo.approve(expect=4))
    repo.git("switch", "-q", "-")
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "code"
    assert repo.commit_count() == 1


def test_a_file_that_only_stops_being_ignored_is_still_the_users(repo):
    repo.sh("echo .env > .gitignore; git add -A; git commit -qm ignore; echo secret > .env; sleep 0.05")
    repo.agent("builder", "echo build > .gitignore")
    assert repo.work()["gate"]["files"] == [".gitignore"]
    repo.toprope("cancel", "--discard")
    assert repo.read(".env") == "secret\n"


def test_cancel_keeps_the_files(repo):
    repo.work()
    assert repo.drive("cancel", expect=0)["state"] == "cancelled"
    assert repo.read("hello.txt") == "hello\n"
    repo.toprope("approve", expect=2)
    repo.toprope("resume", expect=2)


def test_discard_saves_the_change_and_undoes_only_that(busy):
    before = own_work(busy)
    busy.work()
    reason = busy.drive("cancel", "--discard", expect=0)["reason"]
    assert own_work(busy) == before
    busy.sh(reason.partition("back: ")[2])
    assert "built" in busy.read("app.txt") and busy.read("hello.txt") == "hello\n"


@pytest.mark.parametrize("reviewed_again", [False, True])
def test_discard_leaves_a_file_that_the_user_has_edited_since(busy, reviewed_again):
    busy.work()
    busy.sh("echo mine >> hello.txt")
    if reviewed_again:
        busy.approve(expect=3)
    undone, kept = busy.drive("cancel", "--discard", expect=0)["reason"].splitlines()
    assert "built" not in busy.read("app.txt") and busy.read("hello.txt") == "hello\nmine\n" and "hello.txt" in kept
    busy.sh(undone.partition("back: ")[2])
    assert "built" in busy.read("app.txt")


def test_snapshots_stay_out_of_the_repository(busy):
    objects = busy.git("count-objects")
    busy.work()
    assert busy.git("count-objects") == objects
    assert busy.git("for-each-ref", "--format=%(refname:short)").split() == ["add-a-greeting", "main"]
    assert (busy.home / ".local/state/toprope").stat().st_mode & 0o077 == 0


def test_a_hook_that_rejects_the_message_costs_no_new_review(busy):
    busy.script(".git/hooks/commit-msg", "grep -q '^feat:' \"$1\" || { echo 'use feat:'; exit 1; }")
    busy.work()
    assert "use feat:" in shown(busy.approve(expect=4))
    busy.approve("-m", "feat: greet")
    assert (busy.git("log", "-1", "--format=%s"), busy.calls("reviewer")) == ("feat: greet", 1)


@pytest.mark.parametrize("ending", ["git add hello.txt", "exit $dirty"])
def test_a_hooks_rewrite_is_an_edit_at_the_gate(busy, ending):
    busy.script(".git/hooks/pre-commit", f"dirty=$(grep -c hello hello.txt); sed -i s/hello/HELLO/ hello.txt; {ending}")
    busy.work()
    assert "hook rewrote" in shown(busy.approve(expect=3))
    assert busy.commit_count() == 1 and "+HELLO" in busy.prompt("reviewer")
    busy.approve()
    assert busy.git("show", "HEAD:hello.txt") == "HELLO"


def test_a_hook_cannot_add_the_users_work(busy):
    before = own_work(busy)
    busy.script(".git/hooks/pre-commit", "git add -A")
    busy.work()
    assert "untracked.txt" in shown(busy.approve(expect=4))
    assert busy.drive("waive", "it adds everything", expect=0)["result"]["commits"][0]["waivers"]
    assert own_work(busy) == before
    assert_only_the_change_was_committed(busy)


@pytest.mark.parametrize("stash", ["git stash -qu", "git stash -qu --keep-index"])
def test_a_hook_that_stashes_and_fails_strands_nothing(busy, stash):
    before = own_work(busy)
    busy.script(".git/hooks/pre-commit", f"{stash}; exit 1")
    busy.work()
    busy.approve(expect=4)
    busy.sh("rm .git/hooks/pre-commit")
    busy.approve()
    assert own_work(busy) == before
    assert_only_the_change_was_committed(busy)


def test_commits_are_signed_if_the_user_signs(repo):
    repo.script(repo.bin / "sign", "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo the-signature")
    repo.sh("git config commit.gpgsign true; git config gpg.program sign")
    repo.work()
    repo.approve()
    assert "gpgsig the-signature" in repo.git("cat-file", "commit", "HEAD")


def test_the_gate_comes_back_when_part_of_the_change_is_committed_by_hand(repo):
    repo.agent("builder", "echo hello | tee hello.txt >> app.txt")
    repo.work()
    repo.git("commit", "-qam", "Part by hand")
    assert repo.approve(expect=3)["gate"]["files"] == ["hello.txt"] and repo.calls("reviewer") == 1
    repo.approve()
    assert repo.committed_files() == ["hello.txt"]


def test_what_the_builder_wrote_over_is_saved_and_named(repo):
    repo.write("hello.txt", "precious\n")
    repo.agent("builder", "echo hello > hello.txt")
    assert "Your version is in" in shown(repo.work(expect=4))
    assert repo.read(repo.drive("cancel", expect=0)["reason"].rpartition(" is in ")[2]) == "precious\n"


def test_a_run_that_is_blocked_before_it_builds_keeps_to_its_branch(repo):
    repo.configure(checks=["nothere"])
    repo.work(expect=4)
    repo.git("switch", "-q", "main")
    assert "this run works on add-a-greeting" in repo.drive("waive", "so be it", expect=4)["reason"]
    assert not repo.calls("builder")
