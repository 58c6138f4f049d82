"""`verify` on a long branch, and what an hour of babysitting costs."""

from concurrent.futures import ProcessPoolExecutor

from measure import fresh, race, report, report_ratio
from support.github import Hub, job
from support.offline import go_offline, is_offline
from support.shipping import open_pull
from support.user import TOOLS

COMMITS = 500


def verify():
    with fresh() as repo:
        commit = "seq $n > file$n; git add .; git -c gc.auto=0 commit -qm $n"
        repo.sh(f"git switch -qc long; for n in $(seq {COMMITS}); do {commit}; done", timeout=600)
        pair = race(repo, ["toprope", "verify"], ["git", "log", "-p", "main..long"], expect=1)
        report_ratio(f"verify, {COMMITS} commits / git log -p", pair)


def idle_hour():
    """In a process of its own, because it gives up the network."""
    go_offline()
    if not ((TOOLS / "gh/bin/gh").exists() and is_offline()):
        return None
    with fresh() as repo:
        hub = Hub(repo)
        open_pull(repo, hub)
        hub.checks = lambda pull: [job(1, None)]
        run = repo.drive("babysit", "--foreground", "--hours=1", expect=4)
        return len(hub.requests), run["usage"]["jobs"]


def main():
    verify()
    with ProcessPoolExecutor(1) as pool:
        counts = pool.submit(idle_hour).result()
    if counts:
        report("requests in an hour of watching an unchanged PR", counts[0], 59, "")
        report("agent jobs in that hour", counts[1], 0, "")
    else:
        print("Babysitting is skipped: it needs gh from tests/tools/install, and a network namespace.")
