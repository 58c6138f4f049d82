"""Saved trials, interruptions, and the order of work."""

import json
import signal
import sqlite3
from heapq import heappop, heappush

import pytest
from support.evaluating import GREETS_WITH_SKILL, first_trial
from support.user import eventually

from toprope.evals.records import Order, Rig
from toprope.evals.scheduler import Queue, Series
from toprope.skills.cases import Case


def test_the_baseline_is_reused_until_something_that_affects_it_changes(author):
    def calls(*flags):
        author.evaluate("--baseline", *flags)
        return author.take_calls()

    author.agent()
    author.write("evals/fixtures/app/a.txt", "a")
    author.case(fixture="app")
    assert calls() == 2
    author.edit_skill("Greet warmly.")
    assert "Baseline: 1 trial (1 reused)" in author.evaluate("--baseline").stdout and author.take_calls() == 1
    assert calls("--trials", "3") == 3 + 2
    assert calls("--fresh") == 2
    author.write("evals/fixtures/app/a.txt", "b")
    assert calls() == 2
    author.case(fixture="app", prompt="Greet now.")
    assert calls() == 2
    author.agent(f"{GREETS_WITH_SKILL} # A new version.")
    assert calls() == 2
    with sqlite3.connect(author.home / ".local/state/toprope/toprope.db") as database:
        database.execute("update eval_trials set created = created - 8 * 86400")
    assert calls() == 2


def test_a_baseline_belongs_to_one_version_model_and_setting(author):
    def reused(version="1", *flags):
        author.script(author.bin / "codex", f"""echo {version}; echo '{{"type": "turn.completed"}}'""")
        return author.results("--baseline", *flags)["arms"]["baseline"]["reused"]

    author.case(checks=[{"shell": "true"}])
    assert [reused(), reused(), reused("2"), reused("2", "--harness", "codex:other")] == [0, 1, 0, 0]
    author.write(author.home / ".codex/config.toml", 'model = "other"')
    assert reused("2") == 0


def test_out_resumes_only_what_still_holds_and_reports_never_join_the_skill(author):
    author.agent(f"{GREETS_WITH_SKILL}; find .skillet/skill -type f")
    author.case()
    author.write("results/hello.json", json.dumps({"id": "hello", "behavior": "greets", "trials": []}))
    author.evaluate("--out", "results", "--html", "report.html", "--junit", "junit.xml")
    assert author.take_calls() == 1 and json.loads(author.read("results/hello.json"))["trials"][0]["status"] == "pass"
    assert first_trial(author.results("--out", "results"))["reused"] and author.take_calls() == 0
    author.edit_skill("Greet warmly.")
    assert first_trial(author.results("--out", "other"))["transcript"] == ".skillet/skill/SKILL.md"
    assert "reused" not in first_trial(author.results("--out", "results"))


@pytest.mark.parametrize("sandbox", ["native", "none"])
def test_ctrl_c_and_timeouts_end_every_child_and_keep_finished_trials(author, sandbox):
    hang = "setsid sleep 600 & touch ~/log/hanging; sleep 600"
    author.agent(f'if [ "$2" = Hang ] && [ ! -e ~/log/go ]; then {hang}; fi; touch hello.txt')
    author.case("a")
    author.case("b", prompt="Hang")
    flags = "--sandbox", sandbox, "--concurrency", "1"
    process = author.spawn("skill", "eval", "--trust", *flags)
    eventually((author.log / "hanging").exists)
    process.send_signal(signal.SIGINT)
    assert "100% (1/1)" in process.communicate()[0] and process.returncode == 130
    assert author.processes() == [] and list((author.folder / "tmp").iterdir()) == []
    author.case("b", prompt="Hang", timeout=0.5)
    finished, timed_out = (case["trials"][0] for case in author.results(*flags, expect=1)["cases"])
    assert finished["reused"] and timed_out["error"].startswith("timeout") and author.take_calls() == 3
    assert author.processes() == []


def test_one_pool_spans_cases_and_arms_and_long_cases_go_first(author):
    meet = "mktemp ~/log/in.XXXXXX; until [ $(ls ~/log | grep -c in) -ge 4 ]; do sleep 0.05; done"
    author.agent(f'{meet}; echo "$2" >> ~/log/order; [ "$2" = Slow ] && sleep 1; touch hello.txt')
    author.case("a", prompt="Quick", timeout=30)
    author.case("b", prompt="Slow", timeout=30)
    author.evaluate("--baseline")
    author.evaluate("--concurrency", "1")
    assert (author.log / "order").read_text().split()[4:] == ["Slow", "Quick"]


@pytest.mark.parametrize("known", [False, True])
def test_the_order_is_near_ideal_even_when_lengths_are_unknown(known):
    """On a simulated clock. The ideal is 10.5, and whole seconds allow 11."""
    lengths = {str(number): length for number, length in enumerate([1, 1, 1, 4] * 3)}
    wanted = [Series(Order(Rig(None), Case(case, "", "", []), {}, "", {}), "") for case in lengths for _ in "ab"]
    queue, now, running = Queue(wanted, dict(lengths) if known else {}, evenly=False), 0, []
    while queue.waiting or running:
        while queue.waiting and len(running) < 4:
            case = queue.take({case: now - start for _, start, case in running}).order.case.id
            heappush(running, (now + lengths[case], now, case))
        now, _, case = heappop(running)
        queue.learn(case, lengths[case])
    assert now == 11


def test_a_budget_is_not_pretended_where_cost_is_unknown(author):
    author.agent()
    author.case(trials=5)
    assert "reports no cost" in author.evaluate("--max-usd", "1", "--concurrency", "1", expect=1).stdout
    assert author.take_calls() == 1


def test_nothing_counts_as_stopped_if_every_trial_was_already_under_way(author):
    author.agent()
    author.case()
    done = author.evaluate("--max-usd", "1", "--trials", "3")
    assert "Stopped" not in done.output and "--max-usd had no effect" in done.stderr and author.take_calls() == 3
