import json
import os
import shutil
import socket
from pathlib import Path

from support.sandboxes import add, added_folder, commit_config, listed, sessions, type_in
from support.user import eventually


def test_skippers_quick_start(repo):
    repo.add_remote()
    repo.sh("git switch -qc theirs && echo x > theirs.txt && git add -A && git commit -qm x && git push -q origin HEAD")
    for owner in ("ann", "bob"):
        repo.git("clone", "-q", "--bare", repo.folder / "remote.git", repo.folder / "hub" / owner / "tool")
    repo.git("config", "--global", f"url.{repo.folder}/hub/.insteadOf", "https://github.com/")
    repo.cwd, share = repo.home, repo.home / ".local/share"

    assert repo.toprope("clone", "ann/tool").stdout == f"{share}/github/tool\n"
    assert repo.toprope("clone", "git@github.com:ann/tool.git", "--json").json["cloned"] is False
    assert repo.toprope("clone", "bob/tool", "--json").json["repository"] == "bob-tool"
    assert repo.toprope("clone", repo.root, "--json").json["repository"] == "repo"
    repo.toprope("clone", "ann/missing", expect=1)
    assert sorted(path.name for path in (share / "github").iterdir()) == ["bob-tool", "repo", "tool"]

    assert added_folder(repo, "feature", "--repository", "tool") == share / "skipper/worktree/tool/tool.feature"
    theirs = added_folder(repo, "theirs", "--repository", "bob/tool")
    assert theirs.parent.name == "bob-tool"
    assert repo.git("rev-parse", "--abbrev-ref", "@{upstream}", cwd=theirs) == "origin/theirs"
    assert added_folder(repo, "main", "--repository", "tool") == share / "github/tool"
    assert sessions(repo) == ["bob-tool-theirs", "tool-feature", "tool-main"]

    repo.toprope("sandbox", "remove", "--repository", "tool", "--branch", "feature")
    assert "your own checkout" in repo.toprope("s", "rm", "--repository", "tool", "--branch", "main").stdout
    assert (share / "github/tool/app.txt").exists()
    assert sessions(repo) == ["bob-tool-theirs"]

    assert "Known: bob-tool, repo, tool" in repo.toprope("sandbox", "add", "x", expect=2).stderr
    assert "Give --branch" in repo.toprope("sandbox", "add", "-r", "tool", expect=2).stderr
    assert "no repository `nope`" in repo.toprope("sandbox", "add", "x", "-r", "nope", expect=2).stderr


def test_clone_goes_through_gh_unless_it_is_logged_out(repo):
    repo.git("config", "--global", f"url.{repo.folder}/.insteadOf", "https://github.com/ann/")
    repo.script(repo.bin / "gh", f'echo "$*" >> ~/gh; [ $3 = ann/private ] || exit 4; git clone -q {repo.root} $4')
    for name in ("private", "repo"):
        assert Path(repo.toprope("clone", f"ann/{name}").stdout.strip(), "app.txt").exists()
    assert repo.read(repo.home / "gh") == "repo clone ann/private private\nrepo clone ann/repo repo\n"


def test_a_worktree_and_session_that_skipper_made_are_taken_over(user):
    clone, worktree = user.home / ".local/share/github/tool", user.home / ".local/share/skipper/worktree/tool/tool.a/b"
    user.sh(f"git init -q {clone}; cd {clone}; git commit -q --allow-empty -m x; git worktree add -qb a/b {worktree}")
    user.run("tmux", "new-session", "-d", "-s", "tool-a-b", "-c", worktree, "sh")

    [found] = listed(user)
    assert (found["branch"], found["path"], found["session"]) == ("a/b", str(worktree), "tool-a-b")
    user.toprope("s", "rm", "-r", "tool", "-b", "a/b")
    assert not worktree.exists() and not sessions(user)


def test_eight_at_once_with_awkward_names_each_get_their_own_folder_session_and_ports(repo):
    branches = ["a/b", "a-b", "v1.2", "v1-2", "größe", "修复", "#{pid};", "$(id)"]
    commands = [repo.spawn("sandbox", "add", "--json", "--branch", branch) for branch in branches]
    made = [json.loads(command.communicate()[0]) for command in commands]

    for field in ("path", "name", "session", "port"):
        assert len({one[field] for one in made}) == 8
    assert all(one["port"] % 10 == 0 for one in made)
    assert [repo.git("branch", "--show-current", cwd=one["path"]) for one in made] == branches
    assert sorted(listed(repo), key=lambda one: branches.index(one["branch"])) == made
    assert add(repo, "a/b") == made[0]

    for bad in ("two words", "-x", "@{-1}", "a/b/c"):
        assert repo.toprope("sandbox", "add", f"--branch={bad}", expect=None).returncode in (1, 2)
    assert len(listed(repo)) == 8


def test_two_repositories_of_one_name_and_a_session_of_the_users_own(repo):
    other = repo.folder / "elsewhere/repo"
    repo.git("clone", "-q", repo.root, other)
    repo.run("tmux", "new-session", "-d", "-s", "repo-x", "-c", repo.home, "sh")
    first, second = add(repo, "x"), add(repo, "x", "--repository", other)

    assert first["path"] != second["path"] and first["name"] != second["name"]
    assert "could be any of" in repo.toprope("s", "rm", "x", "-r", "repo", expect=2).stderr
    repo.toprope("s", "rm", "x")
    assert sorted(sessions(repo)) == sorted(["repo-x", second["session"]])


def test_copy_and_setup_after_trust_with_the_name_and_ports(repo):
    repo.write(".gitignore", ".env\ncache/\n*.local\nseen*\n")
    repo.write("cache/tracked", "committed")
    repo.git("add", "-f", "cache/tracked")
    setup = 'test ! -e "$HOME/broken" && echo $TOPROPE_SANDBOX $TOPROPE_PORT $(cat .env) >> seen'
    commit_config(repo, json.dumps({"sandbox": {"copy": [".env", "cache", "**/*.local", "absent"], "setup": [setup]}}))
    for path in (".env", "cache/tracked", "cache/deep/blob", "web/a.local"):
        repo.write(path, "mine")

    untrusted = add(repo, "x", expect=3)
    add(repo, "x", "--trust", env={"CLAUDECODE": "1"}, expect=3)
    folder = Path(untrusted["path"])
    assert untrusted["state"] == "not set up" and not (folder / "seen").exists()
    assert [repo.read(folder / path) for path in (".env", "cache/deep/blob", "web/a.local")] == ["mine"] * 3
    assert repo.read(folder / "cache/tracked") == "committed"

    broken = repo.write(repo.home / "broken", "")
    assert "setup failed" in add(repo, "x", "--trust", expect=1)["error"]
    broken.unlink()
    assert add(repo, "x")["state"] == add(repo, "x")["state"] == "ready"
    assert repo.read(folder / "seen") == f"repo-x {untrusted['port']} mine\n"

    type_in(repo, "repo-x", "echo $TOPROPE_SANDBOX $TOPROPE_PORT > seen-in-session")
    seen = folder / "seen-in-session"
    assert eventually(lambda: seen.exists() and seen.read_text()) == f"repo-x {untrusted['port']}\n"


def test_an_uncommitted_config_holds_in_sandboxes_and_copies_nothing_from_outside(repo):
    repo.write(".toprope/config.yaml", "sandbox: {copy: [../home/.gitconfig]}")
    assert "inside the repository" in add(repo, "x", expect=1)["error"]


def test_a_worktree_deleted_by_hand_is_made_again_or_removed(repo):
    repo.configure(sandbox={"setup": ["touch set-up"]})
    first = add(repo, "x")
    shutil.rmtree(first["path"])
    assert listed(repo)[0]["state"] == "missing"
    assert add(repo, "x") == first and Path(first["path"], "set-up").exists()

    shutil.rmtree(first["path"])
    repo.toprope("s", "rm", "x")
    assert not listed(repo) and len(repo.git("worktree", "list").splitlines()) == 1

    shutil.rmtree(added_folder(repo, "y"))
    repo.git("worktree", "prune")
    repo.toprope("s", "rm", "repo-y")
    assert not listed(repo) and not sessions(repo)


def test_ports_that_something_listens_on_are_not_leased(repo):
    first = add(repo, "x")["port"]
    repo.toprope("s", "rm", "x")
    with socket.create_server(("127.0.0.1", first + 3)):
        assert add(repo, "x")["port"] != first


def test_without_tmux_the_worktree_comes_alone(repo, system_bin):
    for program in ("git", "toprope"):
        (repo.bin / program).symlink_to(system_bin / program)
    bare = {"PATH": str(repo.bin)}
    done = repo.toprope("sandbox", "add", "x", env=bare)
    assert "tmux is not installed" in done.stderr and Path(done.stdout.strip(), "app.txt").exists()
    repo.toprope("s", "rm", "x", env=bare)


def test_pickers_and_attach_at_a_terminal(repo, terminal):
    repo.git("branch", "fix/login-page")
    repo.toprope("clone", repo.root)
    repo.git("branch", "fix/login-page", "origin/fix/login-page", cwd=repo.home / ".local/share/github/repo")

    terminal.type("unset TMUX; cd; toprope sandbox add")
    terminal.wait_for("Pick a repository")
    terminal.type("rp")
    terminal.wait_for("Pick a branch")
    terminal.type("flp")
    terminal.wait_for("repo-fix-login-page is on fix/login-page")

    terminal.type("toprope s attach -r repo fix/login-page")
    assert eventually(lambda: repo.run("tmux", "list-clients", "-F", "#S").stdout) == "repo-fix-login-page\n"


def test_large_files_are_copied_on_write_where_that_is_possible(repo):
    repo.script(repo.bin / "cp", f'echo "$*" >> ~/copied; exec {shutil.which("cp")} "$@"')
    repo.configure(sandbox={"copy": ["dev.db"]})
    repo.write("dev.db", "x" * (2 << 20))
    assert (added_folder(repo, "x") / "dev.db").stat().st_size == 2 << 20
    assert repo.read(repo.home / "copied").startswith(("-a --reflink=auto ", "-cRp "))


def test_the_list_leaves_out_folders_only_in_a_narrow_terminal(repo, terminal):
    assert "No sandboxes" in repo.toprope("sandbox", "list").stdout
    port = add(repo, "fix/login")["port"]
    row = repo.toprope("sandbox", "list").stdout.splitlines()[1].split()
    assert row == ["repo", "fix/login", "ready", str(port), "~/.local/share/skipper/worktree/repo/repo.fix-login"]
    terminal.tmux("resize-window", "-x", 50)
    terminal.type("toprope sandbox list")
    assert "FOLDER" not in terminal.wait_for(str(port))


def test_copy_takes_braces_and_a_leading_slash_and_a_bad_entry_blocks_no_removal(repo):
    repo.sh("printf '.env\n*.pem\n' > .git/info/exclude; touch .env a.pem")
    repo.configure(sandbox={"copy": ["/.env", "*.{pem,key}"]})
    assert {".env", "a.pem"} <= set(os.listdir(repo.toprope("sandbox", "add", "good").stdout.strip()))
    repo.configure(sandbox={"copy": ["../elsewhere"]})
    assert "inside the repository" in repo.toprope("sandbox", "add", "bad", expect=1).stderr
    repo.toprope("sandbox", "remove", "bad")
    repo.configure(sandbox={"copy": [".env*", "!.env.prod"]})
    assert "takes no `!`" in repo.toprope("sandbox", "add", "bad", expect=1).stderr
