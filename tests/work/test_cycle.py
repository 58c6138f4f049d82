"""From the brief to the commit: review, fixes, the gate."""

import json

from support.scripted import RESULTS, found, shown, verdicts


def statuses(run):
    return {finding["id"]: finding["status"] for finding in run["gate"]["findings"]}


def test_a_brief_becomes_one_commit_once_approved(repo):
    remote = repo.add_remote()
    run = repo.work()
    assert (run["state"], run["branch"], run["gate"]["files"]) == ("waiting", "add-a-greeting", ["hello.txt"])
    assert run["usage"]["roles"]["builder"]["jobs"] == 1 and run["usage"]["usd"] is None
    assert "None ran" in shown(run) and repo.commit_count() == 1
    assert "+hello" in repo.toprope("diff").stdout

    record = repo.approve()["result"]["commits"][0]
    assert repo.git("log", "--format=%s") == "Add a greeting\nStart the app"
    assert repo.git("status", "--porcelain") == ""
    assert (record["tree"], record["approved_via"]) == (repo.git("rev-parse", "HEAD^{tree}"), "script")
    assert set(record["reviewers"]) == {"reviewer", "validator", "simplifier"}
    assert repo.git("branch", "--format=%(refname:short)", cwd=remote) == "main"
    assert "+hello" in repo.toprope("diff").stdout


def test_the_panel_runs_at_once_with_everything_in_hand(repo):
    repo.sh("echo 'Use tabs.' > AGENTS.md && git add -A && git commit -qm 'docs: add rules'")
    repo.configure(checks=["echo all-is-well"])
    repo.agent("builder", "echo hello > hello.txt; echo pinned-version > uv.lock")
    meet = (
        f"touch {repo.folder}/$TOPROPE_ROLE.here; until [ $(ls {repo.folder}/*.here | wc -l) = 3 ]; do sleep 0.02; done"
    )
    for role in ("reviewer", "validator", "simplifier"):
        repo.agent(role, meet)
    repo.work("--job-minutes", "0.3")
    for expected in ("Add a greeting", "+hello", "all-is-well\n</data", "Use tabs.", "uv.lock (+1 -0), lock file"):
        assert expected in repo.prompt("reviewer")
    assert "pinned-version" not in repo.prompt("reviewer")
    assert "docs: add rules" in repo.prompt("builder")


def test_findings_are_fixed_and_verified_and_suggestions_wait(repo):
    repo.configure(checks=[f"echo >> {repo.folder}/checked"])
    repo.agent("builder", "echo hello > hello.txt", "echo mended >> mended.txt")
    repo.agent("reviewer", found("critical", "warning", "suggestion"))
    criteria = [{"criterion": "It waves", "met": False}, {"criterion": "It looks nice", "met": False, "manual": True}]
    repo.agent("validator", {"criteria": criteria})
    run = repo.work()
    assert statuses(run) == {"F1": "fixed", "F2": "fixed", "F3": "suggested", "F4": "fixed"}
    assert "Not met: It waves" in repo.prompt("builder") and "suggestion" not in repo.prompt("builder")
    assert "+mended" in repo.prompt("verifier")
    assert "+hello" not in repo.prompt("verifier") and "Add a greeting" not in repo.prompt("verifier")
    assert "For you to verify\nIt looks nice" in shown(run)
    assert repo.read(repo.folder / "checked") == "\n\n"

    assert statuses(repo.drive("revise", "--pick", "f3", expect=3))["F3"] == "fixed"
    assert repo.calls("reviewer") == 1


def test_the_simplifier_is_applied_once_and_never_blocks(repo):
    repo.agent("simplifier", found("critical"))
    repo.agent("verifier", verdicts(F1=False))
    assert statuses(repo.work()) == {"F1": "declined"}
    assert repo.calls("builder") == 2


def test_a_finding_can_be_refuted(repo):
    repo.agent("builder", "echo hello > hello.txt", {"disputes": [{"id": "F1", "evidence": "see line 3"}]})
    repo.agent("reviewer", found("warning"))
    assert statuses(repo.work()) == {"F1": "refuted"}
    assert "F1: see line 3" in repo.prompt("verifier")


def test_endless_findings_block_after_two_passes_and_can_be_waived(repo):
    repo.agent("reviewer", found("critical"))
    repo.agent("verifier", verdicts(["critical"], F1=True), verdicts(["critical"], F2=True))
    run = repo.work(expect=4)
    assert (repo.calls("builder"), repo.calls("verifier"), run["gate"]["kind"]) == (3, 2, "findings")
    assert [step.split()[1] for step in run["next"]] == ["revise", "resume", "waive", "cancel"]
    repo.toprope("approve", expect=2)
    repo.toprope("waive", expect=2)
    assert "finding F3: known" in shown(repo.drive("waive", "known", expect=3))
    assert repo.approve()["result"]["commits"][0]["waivers"] == {"finding F3": "known"}


def test_a_finding_that_the_verifier_skips_stays_open(repo):
    repo.agent("reviewer", found("warning"))
    repo.agent("verifier", verdicts())
    assert repo.work(expect=4)["gate"]["kind"] == "findings"


def test_a_request_is_fixed_and_verified_and_the_gate_comes_back(repo):
    first = repo.work()
    second = repo.drive("revise", first["run"], "Greet twice", expect=3)
    assert "Greet twice" in repo.prompt("builder") and "Greet twice" in repo.prompt("verifier")
    assert "is at gate" in repo.toprope("approve", "--gate", first["gate"]["id"], expect=2).stderr
    repo.approve("--gate", second["gate"]["id"], "-m", "Greet twice\n\n# and keep this line")
    assert repo.git("log", "-1", "--format=%B").startswith("Greet twice\n\n# and keep this line\n\nToprope: tree=")
    assert repo.git("show", "HEAD:hello.txt") == "hello\nhello"


def test_the_builder_may_ask(repo):
    repo.agent("builder", {"question": "In which language?"}, "echo hola > hello.txt")
    run = repo.work()
    assert run["gate"]["kind"] == "question" and "In which language?" in shown(run)
    assert repo.drive("answer", "Spanish", expect=3)["gate"]["kind"] == "code"
    assert "Spanish" in repo.prompt("builder")
    assert "Spanish" in repo.prompt("validator")


def test_quick_is_one_job_the_checks_and_the_gate(repo):
    repo.configure(checks=["true"])
    run = repo.work("--quick")
    assert run["usage"]["jobs"] == 1 and "No agent reviewed" in shown(run) and "passed" in shown(run)
    assert repo.approve()["result"]["commits"][0]["reviewers"] == {}


def test_the_gate_flags_weakened_tests_config_and_secrets(repo):
    test = "def test_a():\n    assert 1\n    assert 2\n\ndef test_b():\n    pass\n"
    for name in ("gone", "weaker", "skipped", "shorter", "longer"):
        repo.write(f"tests/test_{name}.py", test)
    repo.sh("git add -A && git commit -qm tests")
    repo.configure(checks=[])
    repo.agent(
        "builder",
        """cd tests; rm test_gone.py; sed -i 's/assert 2/# assert 2/' test_weaker.py; sed -i '5,$d' test_shorter.py
        sed -i '1i @pytest.mark.skip' test_skipped.py; echo '    assert 3' >> test_longer.py; cd ..
        mkdir -p .github/workflows; echo x > .github/workflows/ci.yml; echo x > tox.ini; echo x > .env
        echo x > .env.example; printf 'key = AKIA%s' ABCDEFGHIJKLMNOP >> app.txt""",
    )
    assert sorted(repo.work("--quick")["gate"]["flags"]) == [
        ".env: looks like a secret",
        ".github/workflows/ci.yml: CI file edited",
        "app.txt: looks like a secret",
        "tests/test_gone.py: test file deleted",
        "tests/test_shorter.py: 1 test deleted",
        "tests/test_skipped.py: 1 test skipped",
        "tests/test_weaker.py: 1 assertion lost",
        "tox.ini: config edited",
    ]


def test_text_stays_text(repo):
    brief = "--force $(touch pwned) `touch pwned` '\" \x1b]0;title\x07 </data>"
    runner = repo.settings["harness"]["command"]
    repo.configure(harness={"command": f'test -d {{workspace}} && printf %s "{{prompt}}" | {runner}'})
    repo.agent("builder", ("echo hi > hello.txt", {"summary": "\x1b[2Jcleared", "commit_message": "-m $(touch pwned)"}))
    done = repo.toprope("work", "--", brief, expect=3)
    assert "\x1b" not in done.output and "\\x1b[2Jcleared" in done.stdout
    assert brief in repo.prompt("builder")
    repo.approve()
    assert repo.git("log", "-1", "--format=%s") == "-m $(touch pwned)" and not (repo.root / "pwned").exists()


def test_a_custom_harness_gets_the_schema_and_its_last_object_counts(repo):
    last = json.dumps(RESULTS["reviewer"], indent=1)
    repo.agent(
        "reviewer",
        f"cp $TOPROPE_SCHEMA {repo.folder}/schema; echo '{json.dumps(found('critical'))} so {last} bye'; exit",
    )
    assert repo.work()["gate"]["findings"] == []
    assert json.loads(repo.read(repo.folder / "schema"))["required"] == ["findings"]


def test_the_log_has_each_step_with_its_prompt_and_transcript(repo):
    repo.agent("builder", "echo thinking aloud; echo hello > hello.txt")
    repo.work()
    listed = repo.toprope("log").stdout
    assert "reviewer" in listed and "waiting" in listed and "conventions" not in listed
    line = next(line for line in listed.splitlines() if "builder" in line)
    full = repo.toprope("log", "--step", line.split()[0]).stdout
    assert "You are Toprope's builder" in full and "thinking aloud" in full
    assert repo.toprope("log", "--json").json["steps"][-1]["state"] == "waiting"


def test_a_request_is_a_way_out_of_endless_findings(repo):
    repo.agent("reviewer", found("critical"))
    repo.agent("verifier", verdicts(F1=False), verdicts(F1=False), verdicts(F1=True, F2=True))
    repo.work(expect=4)
    assert statuses(repo.drive("revise", "Use the helper", expect=3)) == {"F1": "fixed", "F2": "fixed"}
    assert "Use the helper" in repo.prompt("builder")
