import json
import sys

import pytest
from support.scripted import found, shown


def results(run):
    return {check["command"]: check["status"] for check in run["gate"]["checks"]}


def test_a_red_check_goes_back_twice_and_no_reviewer_is_paid(repo):
    repo.configure(checks=["echo no-greetings-please; test ! -f hello.txt"])
    run = repo.work(expect=4)
    assert (repo.calls("builder"), repo.calls("reviewer"), repo.commit_count()) == (3, 0, 1)
    assert "failed, exit 1\nno-greetings-please" in repo.prompt("builder")
    assert "passed before this run" in shown(run)
    repo.agent("builder", "mv hello.txt hi.txt")
    assert repo.drive("revise", "Call it hi.txt", expect=3)["gate"]["files"] == ["hi.txt"]


def test_a_waiver_is_remembered_while_the_check_is_red_at_the_start(repo):
    repo.configure(checks=["test -f green"])
    assert "was red before this run too" in shown(repo.work("--quick", expect=4))
    assert results(repo.drive("waive", "red on main", "--remember", expect=3)) == {"test -f green": "waived"}
    repo.approve()
    assert "red on main" in shown(repo.work("--quick"))
    assert repo.calls("builder") == 4
    repo.approve()

    repo.sh("touch green && git add green && git commit -qm green")
    repo.agent("builder", "rm -f green")
    assert "passed before this run" in shown(repo.work("--quick", expect=4))


def test_a_check_that_passes_on_one_rerun_is_flaky(repo):
    repo.configure(checks=[f"! mkdir {repo.folder}/once"])
    assert list(results(repo.work()).values()) == ["flaky"]
    assert repo.calls("builder") == 1


def test_a_missing_command_blocks_before_any_agent_job(repo):
    repo.configure(checks=["CI=1 no-such-linter --all"])
    assert "needs no-such-linter" in shown(repo.work(expect=4))
    assert repo.calls("builder") == 0
    repo.script(repo.bin / "no-such-linter", "exit 0")
    assert repo.drive("resume", expect=3)["gate"]["kind"] == "code"


def test_a_command_found_missing_later_is_not_sent_to_the_builder(repo):
    repo.configure(checks=["true && no-such-linter"])
    assert "not found" in shown(repo.work(expect=4))
    assert repo.calls("builder") == 1


def test_a_python_without_pytest_is_not_sent_to_the_builder(repo):
    repo.configure(checks=[f"{sys.executable} -IS -m pytest"])
    assert "was not found" in shown(repo.work(expect=4)) and repo.calls("builder") == 1


def test_every_form_of_check(repo):
    ran = repo.folder / "ran"
    repo.env["FROM_THE_USER"] = "always"
    checks = [
        f"cat; echo $FROM_THE_USER >> {ran}",
        {"run": f"printf '[%s]' {{files}} >> {ran}", "paths": ["web/**"]},
        {"run": "false", "paths": ["api/**"]},
        {"run": f"echo final >> {ran}", "when": "final", "exclusive": True},
    ]
    repo.configure(checks=checks)
    repo.agent("builder", "mkdir web; touch 'web/a $(b).js' other", ":")
    repo.agent("reviewer", (f"echo review >> {ran}", found("warning")))
    assert results(repo.work(stdin="the user's input"))["false"] == "skipped"
    assert ran.read_text() == "always\n[web/a $(b).js]review\nfinal\n"


def test_exclusive_checks_take_turns_across_runs(repo):
    repo.configure(
        checks=[{"run": f"mkdir {repo.folder}/busy && sleep 0.6 && rmdir {repo.folder}/busy", "exclusive": True}]
    )
    repo.git("worktree", "add", "-q", "../other")
    repo.work("--quick", "--detach", expect=0, cwd=repo.folder / "other")
    assert list(results(repo.work("--quick")).values()) == ["passed"]
    assert list(results(repo.drive("wait", expect=3, cwd=repo.folder / "other")).values()) == ["passed"]


def test_a_check_that_hangs_is_ended(repo):
    repo.configure(checks=[{"run": "test ! -f hello.txt || sleep 600", "minutes": 0.005}])
    assert "timed out" in shown(repo.work(expect=4))
    assert repo.processes() == []


def test_what_only_a_check_created_stays_out(repo):
    repo.configure(checks=["date +%N > coverage.txt"])
    repo.agent("builder", "echo hello > hello.txt", "echo again >> hello.txt; echo mine > coverage.txt")
    repo.agent("reviewer", found("warning"))
    assert repo.work()["gate"]["includable"] == ["coverage.txt"]
    repo.approve()
    assert repo.committed_files() == ["hello.txt"]


def test_a_formatter_is_checked_again_and_its_result_reviewed(repo):
    repo.configure(checks=["sed -i s/hello/HELLO/ hello.txt"])
    repo.work()
    assert "+HELLO" in repo.prompt("reviewer") and repo.calls("reviewer") == 1


def test_a_check_that_never_leaves_the_change_alone_blocks(repo):
    repo.configure(checks=["echo more >> hello.txt"])
    assert "different after every run" in repo.work(expect=4)["reason"]
    assert repo.drive("waive", "it is a log", expect=3)["gate"]["kind"] == "code"


def test_a_gigabyte_of_output_is_not_kept(repo):
    repo.configure(checks=["head -c 1000000000 /dev/zero; echo the-end"])
    repo.work()
    assert "the-end" in repo.prompt("reviewer") and len(repo.prompt("reviewer")) < 10_000


def package(**scripts):
    return json.dumps({"scripts": scripts})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tests/test_a.py": "", "uv.lock": ""}, ["uv run pytest"]),
        ({"pyproject.toml": "[tool.pytest]", "poetry.lock": ""}, ["poetry run pytest"]),
        ({"pytest.ini": "", ".venv/x": ""}, [".venv/bin/python -m pytest"]),
        ({"test_a.py": "class A(TestCase)"}, ["python3 -m unittest"]),
        ({"tests/test_a.py": "class A(TestCase)", "uv.lock": ""}, ["uv run python -m unittest discover -s tests"]),
        ({"test_a.py": "class A(TestCase)", ".venv/bin/pytest": ""}, [".venv/bin/python -m pytest"]),
        ({"package.json": "\ufeff" + package(test="x", lint="y", start="z")}, ["npm run lint", "npm run test"]),
        ({"package.json": package(test="x"), "pnpm-lock.yaml": ""}, ["pnpm run test"]),
        ({"package.json": package(test="x"), "yarn.lock": ""}, ["yarn run test"]),
        ({"package.json": package(test="x"), "bun.lock": ""}, ["bun run test"]),
        ({"package.json": package(test='echo "Error: no test specified" && exit 1')}, []),
        ({"Cargo.toml": "", "Makefile": "test:\n"}, ["cargo test"]),
        ({"go.mod": ""}, ["go vet ./...", "go test ./..."]),
        ({"Makefile": "lint:=x\r\ncheck: all\r\n"}, ["make check"]),
    ],
)
def test_checks_are_detected(repo, files, expected):
    for name, text in files.items():
        repo.write(name, text)
    assert repo.toprope("trust", "--list", "--json").json["untrusted"] == [f"check: {run}" for run in expected]


def test_a_missing_command_can_be_waived(repo):
    repo.configure(checks=["nothere --all"])
    repo.work(expect=4)
    assert "not installed here" in shown(repo.drive("waive", "not installed here", expect=3))
    assert list(repo.approve()["result"]["commits"][0]["waivers"].values()) == ["not installed here"]


def test_paths_take_the_globs_that_people_write(repo):
    run = ["**/*.{js,ts}", "/web/**", "!docs/**", "web/[id]/**", "*.py, *.js", "./web/", "."]
    skipped = [["web/**", "!**/*.js"], "!web", "*.{py,ts}", "we"]
    repo.configure(checks=[{"run": f"true {n}", "paths": paths} for n, paths in enumerate(run + skipped)])
    repo.agent("builder", "mkdir -p 'web/[id]'; echo x > 'web/[id]/page.js'")
    statuses = [check["status"] for check in repo.work("--quick")["gate"]["checks"]]
    assert statuses == ["passed"] * len(run) + ["skipped"] * len(skipped)


def test_a_workspaces_paths_match_from_inside_one_of_its_repositories(repo):
    repo.write("../.toprope/config.yaml", "git: {repo: workspace}\nchecks: [{run: 'false', paths: ['repo/**']}]")
    assert repo.work("--quick", "--trust", expect=4)["gate"]["kind"] == "checks"


def test_any_line_of_a_check_can_fail_it(repo):
    red = ["false\necho linted\n", "false && true\ntrue", "! true\ntrue", "for a in b; do\n  false\ndone\ntrue"]
    green = [
        "# Why\ncd .git # there\ntest -f HEAD",
        "test a \\\n = a",
        "false ||\n true",
        "test 'a\nb'",
        "a=$(\necho\n)",
    ]
    repo.configure(checks=red + green)
    assert [check["command"] for check in repo.work("--quick", expect=4)["gate"]["checks"]] == red
