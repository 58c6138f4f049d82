"""What an evaluation reports, and when it fails."""

import json
from xml.etree import ElementTree

import pytest
from support.evaluating import GREETS_WITH_SKILL, WITH_SKILL, first_trial
from support.skills import contents


def test_lift_comes_in_skillets_shape_with_an_interval_and_a_verdict(author):
    author.agent()
    author.case(trials=3)
    printed = author.evaluate("--baseline").stdout
    assert "  greets: 100% (3/3) | baseline 0% | lift +100% | 95% interval +21% to +100% | helps\n" in printed
    assert "these cases only" in printed and "cost unknown" in printed
    results = author.results("--baseline")
    assert results["summary"] == {
        "harness": "scripted",
        "cases": 1,
        "trials": 3,
        "passed": 3,
        "failed": 0,
        "errored": 0,
    }
    assert results["overall"] == {
        "cases": 1,
        "trials": 3,
        "passed": 3,
        "errored": 0,
        "passRate": 1,
        "baselineTrials": 3,
        "baselinePassed": 0,
        "baselineErrored": 0,
        "baselinePassRate": 0,
        "lift": 1,
        "interval": [pytest.approx(0.2059, abs=1e-4), 1],
        "verdict": "helps",
    }
    assert results["ok"] and results["behaviors"] == [{"behavior": "greets"} | results["overall"]]
    trial = first_trial(results)
    assert trial["checks"] == [{"kind": "file_exists", "value": "hello.txt", "status": "pass"}]
    assert {"status", "transcript", "durationMs"} <= trial.keys() and not {"error", "workspace"} & trial.keys()


def test_a_baseline_that_always_crashes_gives_no_lift_and_fails(author):
    author.agent(f"{WITH_SKILL} || {{ echo 429 rate limit >&2; exit 1; }}; touch hello.txt")
    author.case()
    done = author.evaluate("--baseline", "--trials", "2", expect=1)
    assert "100% (2/2) | baseline n/a | 2 baseline errors" in done.stdout and "lift +" not in done.stdout
    assert author.take_calls() == 2 + 2 * 2  # Each crash is tried once more.
    results = author.results("--until-decided", expect=1)
    assert not {"lift", "verdict"} & results["overall"].keys() and results["overall"]["baselineTrials"] == 4
    assert "429" in first_trial(results, "baselineTrials")["error"]


def test_errors_are_counted_apart_and_reach_the_reports(author):
    author.agent(
        'case "$2" in Crash*) exit 3;; Fail*) printf "no \\033[2J<luck>"; echo why >&2;; *) touch hello.txt; esac'
    )
    for prompt in ("Crash", "Fail", "Pass"):
        author.case(prompt.lower(), prompt=prompt, checks=[{"shell": "printf '\\033<'; test -e hello.txt"}])
    done = author.evaluate("--verbose", "--junit", "ci/junit.xml", "--report", "ci/vitest.json", expect=1)
    assert "greets: 50% (1/2) | 1 error" in done.stdout
    assert "no \\x1b[2J<luck>\n--- stderr ---\nwhy" in done.stderr and "\x1b" not in done.output
    suite = ElementTree.parse(author.cwd / "ci/junit.xml").find("testsuite")
    assert [suite.get(total) for total in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert "exit 1" in suite.find("testcase[@name='fail']/failure").text
    report = json.loads(author.read("ci/vitest.json"))
    assert (report["success"], report["numPassedTests"], report["numFailedTests"]) == (False, 1, 2)


def test_a_report_replaces_only_an_earlier_one_of_its_kind(author):
    author.agent()
    author.case("package")
    author.write("empty.html", "")
    author.write("app/package.json", '{"name": "app"}')
    for _ in range(2):
        author.evaluate("--html", "empty.html", "--junit", "a.xml", "--report", "a.json", "--out", "out", "--fresh")
    before = contents(author.cwd)
    for flags in ("--html SKILL.md", "--report spec.md", "--junit a.json", "--report out/package.json", "--out app"):
        assert "would overwrite" in author.evaluate(*flags.split(), expect=1).stderr
    assert contents(author.cwd) == before and author.take_calls() == 2


def test_a_cases_file_runs_that_case_and_one_in_a_subfolder_is_told(author):
    author.agent()
    for name in ("a", "b", "more/c"):
        author.case(name)
    assert [case["id"] for case in author.results("evals/cases/a.yaml")["cases"]] == ["a"]
    assert "is not a case" in author.evaluate("evals/cases/more/c.yaml", expect=1).stderr
    (issue,) = author.toprope("skill", "validate", "--json").json["cases"]
    assert (issue["file"], issue["severity"]) == ("evals/cases/more/c.yaml", "warning")


def test_min_lift_decides_the_exit_and_until_decided_stops_early(author):
    author.agent(f'[ "$2" = Hopeless ] && exit; {GREETS_WITH_SKILL}')
    author.case()
    author.case("hopeless", prompt="Hopeless")
    assert author.results("--min-lift", "50%")["overall"]["lift"] == 0.5
    assert "below --min-lift" in author.evaluate("--min-lift", "0.6", expect=1).stdout
    overall = author.results("--until-decided", "--case", "hello")["overall"]
    assert (overall["verdict"], overall["trials"]) == ("helps", 4)
    overall = author.results("--until-decided", "--trials", "6", "--case", "hopeless", expect=1)["overall"]
    assert (overall["verdict"], overall["trials"]) == ("inconclusive", 6)


def test_against_compares_with_an_earlier_version(author):
    author.agent("grep -q Loudly .skillet/skill/SKILL.md && touch hello.txt; cat .skillet/skill/SKILL.md")
    author.case()
    author.sh("cd ..; git init -q; git add -A; git commit -qm First")
    author.edit_skill("Loudly.")
    results = author.results("--against", "HEAD")
    assert (
        results["overall"]["lift"] == 1 and "Write hello.txt." in first_trial(results, "baselineTrials")["transcript"]
    )
    assert author.git("status", "--porcelain") == " M greeter/SKILL.md"
    assert "git knows no" in author.evaluate("--against", "nowhere", expect=1).stderr


def test_prompts_stay_as_written_and_a_failing_setup_line_is_an_error(author):
    prompt = "Pay $$5, $& and $(touch x) `id` '{workspace}' \"{prompt}\" \\1"
    author.agent('printf %s "$2" > hello.txt; printf %s "$2"')
    author.case(prompt=prompt)
    author.case("setup", setup="echo early\nfalse\necho late")
    author.case("typo", checks=[{"shell": "! gerp secret hello.txt"}])
    hello, setup, typo = (case["trials"][0] for case in author.results("--keep-workspaces", expect=1)["cases"])
    assert hello["transcript"] == author.read(f"{hello['workspace']}/hello.txt") == prompt
    assert (setup["status"], setup["checks"], setup["error"]) == ("error", [], "setup failed: exit 1\nearly")
    assert typo["status"] == "error" and author.take_calls() == 2


def test_a_dry_run_needs_no_agent_and_fails_on_vacuous_and_mistyped_cases(author):
    author.write("evals/fixtures/ready/hello.txt", "hello")
    author.case("a-sound", checks=[{"shell": "./made.sh && grep -q 'a;b' out || exit 1"}, {"judge": "Polite."}])
    author.case("b-vacuous", fixture="ready")
    author.case("c-typo", checks=[{"shell": "gti log | grep -q x"}])
    author.case("d-unreached", checks=[{"shell": "test -f out && ! gerp x out"}])
    author.case("e-syntax", checks=[{"shell": "if true; then"}])
    done = author.evaluate("--dry", "--case", "a-sound", "--junit", "junit.xml")
    assert "all sound" in done.stdout and "writes no report" in done.stderr
    assert "vacuous" in author.evaluate("--dry", "--case", "b-vacuous", expect=1).stdout
    sound, vacuous, typo, unreached, syntax = author.results("--dry", expect=1)["cases"]
    expected = {"behavior": "greets", "pristinePass": [], "deterministic": 1, "judges": 1, "vacuous": False}
    assert sound == {"id": "a-sound"} | expected
    assert vacuous["vacuous"] and vacuous["pristinePass"] == [{"kind": "file_exists", "value": "hello.txt"}]
    assert [typo["error"], unreached["error"]] == ["`gti`: command not found", "`gerp`: command not found"]
    assert "yntax error" in syntax["error"]


def test_without_a_harness_of_its_own_it_takes_the_configs_once_that_is_trusted(author):
    def harness(*flags):
        return author.toprope("skill", "eval", "--json", *flags).json["summary"]["harness"]

    author.case(checks=[{"shell": "true"}])
    author.git("init", "..")
    author.write(author.home / ".config/toprope/config.yaml", "harness: {name: own, command: cat}")
    assert harness() == "own"
    config = author.write("../.toprope/config.yaml", "harness: {name: theirs, command: cat -u}")
    assert "asks to run `cat -u`" in author.toprope("skill", "eval", expect=1).stderr
    assert harness("--trust") == harness() == "theirs"
    assert author.toprope("trust", "--list", "--json").json["untrusted"] == ["agent: cat -u"]
    author.write(config, "harness: {name: other, command: cat -v}")
    author.toprope("trust")
    assert harness() == "other"
    author.write(config, "harness: pi:small")
    assert "`pi` is not on PATH" in author.evaluate(expect=1).stderr
    author.agent()
    assert harness("--trust") == "scripted"


@pytest.mark.parametrize(
    ("settings", "flags", "message"),
    [
        ("", [], "No agent CLI is on PATH"),
        ("", ["--harness", "claud"], "gemini, or a custom"),
        ("", ["--trials", "0"], "--trials"),
        ("", ["--min-lift", "20"], "20% or as 0.2"),
        ("", ["--against", ""], "--against is empty"),
        ("harness: codex\nsandbox: {mount_auth: ~nobody-at-all/x}", [], "`codex` is not on PATH"),
        ("harness: codex", ["--case", "helo"], "matches --case helo.The cases, with their behaviors: hello (greets)"),
        ("harness: {command: 'nothere {prompt}'}", [], "`nothere` cannot be run"),
        ("harness: {command: cat}\neffort: high", [], "takes no effort"),
        ("harness: {command: cat}", ["--triggers"], "does not say when it loads"),
        ("harness: {command: cat}", ["--html", "same", "--junit", "same"], "to one file"),
        ("\ufeffcolour: red\r\nConcurrency: 0\r\n", [], ".skillet.yaml:2"),
    ],
)
def test_what_cannot_run_is_refused_with_exit_1(author, settings, flags, message):
    author.case()
    author.write(".skillet.yaml", settings)
    refusal = author.results(*flags, expect=1)
    assert not refusal["ok"] and message in refusal["error"] + refusal["hint"]


def test_a_trigger_prompt_that_yaml_would_cut_is_refused(author):
    author.write("evals/triggers.yaml", "should_not:\n  - Close issue #12\n")
    assert "triggers.yaml:2: to YAML, this text ends" in author.evaluate("--triggers", expect=1).stderr
