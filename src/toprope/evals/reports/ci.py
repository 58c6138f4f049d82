"""Results for CI systems, with one test for each case."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec.json import encode, format

from toprope.base.text import printable
from toprope.evals.results import CaseResult, Results, count


def junit(results: Results) -> bytes:
    """Its last test is the evaluation as a whole, which fails when the command does."""
    suites = Element("testsuites", name=results.generator)
    suite = SubElement(suites, "testsuite", name=_xml(results.skill))
    for case in results.cases:
        test = SubElement(suite, "testcase", classname=_xml(case.behavior), name=_xml(case.id))
        test.set("time", str(_milliseconds(case) / 1000))
        if reasons := _reasons(case):
            passed, valid = count(case.trials)
            message = f"{passed} of {len(case.trials)} trials passed"
            SubElement(test, "failure" if passed < valid else "error", message=message).text = _xml("\n".join(reasons))
        elif not case.trials:
            SubElement(test, "skipped")
    whole = SubElement(suite, "testcase", classname=_xml(results.skill), name="overall")
    if results.problems:
        SubElement(whole, "failure", message=_xml(" ".join(results.problems)))
    SubElement(whole, "system-out").text = _xml(encode(results.overall).decode())
    for total, path in (("tests", "*"), ("failures", "*/failure"), ("errors", "*/error"), ("skipped", "*/skipped")):
        for element in (suite, suites):
            element.set(total, str(len(suite.findall(path))))
    indent(suites)
    return bytes(tostring(suites, encoding="utf-8", xml_declaration=True))


def vitest(results: Results) -> bytes:
    files = [_vitest_file(case) for case in results.cases]
    report: dict[str, object] = {"generator": results.generator, "success": results.ok}
    for noun in ("TestSuites", "Tests"):
        report[f"numTotal{noun}"] = len(files)
        for status in ("passed", "failed", "pending"):
            report[f"num{status.title()}{noun}"] = sum(file["status"] == status for file in files)
    return format(encode(report | {"numTodoTests": 0, "testResults": files}))


def _vitest_file(case: CaseResult) -> dict[str, object]:
    status = "failed" if _reasons(case) else "passed" if case.trials else "pending"
    test = {
        "ancestorTitles": [case.behavior],
        "fullName": f"{case.behavior} {case.id}",
        "title": case.id,
        "status": status,
        "duration": _milliseconds(case),
        "failureMessages": _reasons(case),
        "meta": {},
    }
    return {"name": f"evals/cases/{case.id}.yaml", "status": status, "message": "", "assertionResults": [test]}


def _reasons(case: CaseResult) -> list[str]:
    return [f"Trial {number}: {trial.reason}" for number, trial in enumerate(case.trials, 1) if trial.status != "pass"]


def _milliseconds(case: CaseResult) -> int:
    return sum(trial.duration_ms for trial in case.trials)


def _xml(text: str) -> str:
    """XML has no way to hold control characters, or the two non-characters."""
    return printable(text).replace("\ufffe", "").replace("\uffff", "")
