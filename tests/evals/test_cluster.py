"""On a real Dask cluster, whose workers cannot see the skill's folder."""

import json
import signal
import subprocess
import sys

import psutil
from support.evaluating import GREETS_WITH_SKILL
from support.user import eventually


def start(author, *arguments):
    """Each in a mount namespace in which the project is empty."""
    blind = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", str(author.cwd.parent), "--die-with-parent"]
    command = [*blind, sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, cwd=author.folder, env=author.env, **quiet)


def require_tls(author):
    """As the docs have it, with one certificate that is its own authority."""
    author.sh("cd; openssl req -x509 -newkey ed25519 -nodes -subj /CN=dask -keyout key.pem -out cert.pem")
    pair = {"cert": f"{author.home}/cert.pem", "key": f"{author.home}/key.pem"}
    tls = {"ca-file": pair["cert"], "scheduler": pair, "worker": pair, "client": pair}
    comm = {"require-encryption": True, "default-scheme": "tls", "tls": tls}
    author.write(author.home / ".config/dask/tls.yaml", json.dumps({"distributed": {"comm": comm}}))


def sleepers(author):
    return [process for process in author.processes() if process.info["name"] == "sleep"]


def test_trials_survive_a_killed_worker_and_end_on_ctrl_c(author):
    author.agent(f"mkdir ~/log/once 2> /dev/null && sleep 600; {GREETS_WITH_SKILL}")
    author.write("evals/fixtures/app/a.txt", "a")
    author.case(fixture="app", checks=[{"shell": "cat a.txt hello.txt"}])
    require_tls(author)
    file = author.folder / "scheduler.json"
    start(author, "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file)
    address = json.loads(eventually(lambda: file.exists() and file.read_text(), 90))["address"]
    assert address.startswith("tls://")
    worker = "worker", address, "--nthreads", "2", "--no-nanny"
    first = start(author, *worker)
    flags = "skill", "eval", "--trust", "--cluster", address, "--baseline", "--trials", "4"
    evaluation = author.spawn(*flags)
    eventually(lambda: sleepers(author), 90)
    psutil.Process(first.pid).children()[0].kill()
    start(author, *worker)
    assert "100% (4/4) | baseline 0% | lift +100%" in evaluation.communicate(timeout=120)[0]
    assert author.take_calls() > 8 and sleepers(author) == []
    (author.log / "once").rmdir()
    evaluation = author.spawn(*flags)
    eventually(lambda: sleepers(author), 90)
    evaluation.send_signal(signal.SIGINT)
    evaluation.communicate(timeout=60)
    assert evaluation.returncode == 130 and sleepers(author) == []
