"""A user's sandboxes, on the tmux socket in that user's own folder."""

from pathlib import Path


def add(user, branch, *arguments, expect=0, **options):
    return user.toprope("sandbox", "add", "--branch", branch, "--json", *arguments, expect=expect, **options).json


def added_folder(user, branch, *arguments):
    return Path(add(user, branch, *arguments)["path"])


def listed(user):
    return user.toprope("sandbox", "list", "--json").json["sandboxes"]


def sessions(user):
    return user.run("tmux", "list-sessions", "-F", "#{session_name}", expect=None).stdout.split()


def type_in(user, session, line):
    """A login shell has the machine's PATH, so the user's is put back first."""
    user.run("tmux", "send-keys", "-t", f"={session}:", f"PATH={user.env['PATH']}; {line}", "Enter")


def commit_config(repo, text):
    repo.write(".toprope/config.yaml", text)
    repo.sh("git add -A && git commit -qm 'Add config'")
