"""Steps that tests of shipping share."""

from support.user import eventually

NASTY = '--draft "it\'s" $(touch pwned) `touch pwned`'


def commit(repo, path="hello.txt", text="hello", subject="Say hello", branch="topic", cwd=None):
    """One that Toprope did not make."""
    switch = f"git switch -q {branch} 2>/dev/null || git switch -qc {branch}"
    repo.sh(f"{switch}; echo '{text}' >> {path}; git add {path}; git commit -qm '{subject}'", cwd=cwd)
    return repo.git("rev-parse", "HEAD", cwd=cwd)


def open_pull(repo, hub, **fields):
    commit(repo)
    repo.git("push", "-qu", "origin", "topic")
    return hub.add_pull("topic", **fields)


def push_from_elsewhere(hub, branch):
    made = hub.git("commit-tree", "-p", branch, "-m", "From elsewhere", f"{branch}^{{tree}}")
    hub.git("update-ref", f"refs/heads/{branch}", made)
    return made


def add_skill(repo, name):
    repo.write(f".agents/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: A step.\n---\nDo the {name}.\n")
    repo.write(".git/info/exclude", ".agents\n")


def follow(repo, run, expect=0):
    """Waits for a detached run's next stop."""
    return repo.drive("wait", run if isinstance(run, str) else run["run"], expect=expect)


def killed_at(repo, hub, moment, operation, *arguments):
    """Runs a command, and kills it as GitHub is about to do, or has done, the operation."""
    child = repo.spawn(*arguments)

    def kill():
        del getattr(hub, moment)[operation]
        child.kill()

    getattr(hub, moment)[operation] = kill
    assert child.wait(120) == -9, child.stdout.read()
    child.stdout.close()
    eventually(lambda: not repo.processes())
