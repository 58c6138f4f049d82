"""How far a skill has come, and the one next step."""

import shlex
from pathlib import Path
from typing import Any

from toprope.skills import authoring, stamp
from toprope.skills.cases import case_files
from toprope.skills.layout import CASES, MANIFEST, SPEC, names_in
from toprope.skills.validation import Skill, validate

START = "Start a skill: run `toprope skill new NAME`."
REINSTALL = (
    f"The installed {authoring.NAME} skill is not this version's. Run `toprope skill init --no-prompt`, "
    "read the new copy's SKILL.md, and run status again."
)


def status_of(root: Path | None) -> dict[str, Any]:
    """In the shape of Skillet's `status --json`."""
    state = authoring.installed_state()
    status = _skill_status(validate(root)) if root else {"root": None, "next": START}
    return status | {"authoring": state} | ({"next": REINSTALL} if state == "stale" else {})


def _skill_status(skill: Skill) -> dict[str, Any]:
    root, names = skill.root, names_in(skill.root)
    spec: dict[str, Any] = {"present": SPEC in names, "path": SPEC}
    if spec["present"]:
        spec |= ({"hash": stamp.spec_hash(root)} if (root / SPEC).is_file() else {}) | {"valid": skill.has_valid_spec}
    manifest: dict[str, Any] = {"present": MANIFEST in names, "path": MANIFEST}
    if manifest["present"]:
        is_valid = not any(error.file == root / MANIFEST for error in skill.problems.errors)
        manifest |= {"stale": _is_stale(skill), "valid": is_valid}
    status = {
        "root": str(root),
        "spec": spec,
        "skill": manifest,
        "evals": {"path": f"{CASES}/", "caseCount": len(case_files(root))},
        "legacy": {"specYaml": "spec.yaml" in names, "specMarkdown": "SPEC.md" in names},
    }
    here = "" if root == Path.cwd() else f" {shlex.quote(str(root))}"
    return status | {"next": _next_step(skill, status).replace(" DIR`", f"{here}`")}


def _is_stale(skill: Skill) -> bool:
    if not (skill.manifest and skill.spec):
        return False
    if skill.manifest.written(stamp.KEY):
        return not stamp.is_current(skill.manifest)
    return skill.manifest.file.stat().st_mtime < (skill.root / SPEC).stat().st_mtime


def _next_step(skill: Skill, status: dict[str, Any]) -> str:
    how = "as `toprope skill instructions spec` says"
    if not status["spec"]["present"]:
        if status["legacy"]["specMarkdown"]:
            return f"Migrate SPEC.md: rename it to legacy-spec.md, then derive spec.md from it, {how}."
        if status["legacy"]["specYaml"]:
            return f"Migrate spec.yaml: keep it, and derive spec.md from it, {how}."
        if skill.problems.errors and skill.problems.errors[0].file.name == MANIFEST:
            return f"Fix {MANIFEST}. `toprope skill validate DIR` lists what is wrong."
        return f"Derive spec.md from SKILL.md, {how}."
    if skill.spec and not (skill.spec.behaviors or skill.spec.should) and status["skill"]["present"]:
        return (
            f"Migrate spec.md, which is in another format: rename it to legacy-spec.md, then derive a new one, {how}."
        )
    if not skill.has_valid_spec:
        return f"Fix spec.md, {how}. `toprope skill validate DIR` lists what is wrong."
    return _step_after_spec(skill, status["skill"])


def _step_after_spec(skill: Skill, manifest: dict[str, Any]) -> str:
    how = "as `toprope skill instructions skill` says, then run `toprope skill stamp DIR`"
    if not manifest["present"]:
        return f"Render SKILL.md from the spec, {how}."
    if errors := skill.problems.errors:
        return f"Fix {errors[0].file.relative_to(skill.root)}. `toprope skill validate DIR` lists what is wrong."
    if manifest["stale"]:
        return f"SKILL.md is stale: render it again from the spec, {how}."
    if skill.manifest and not skill.manifest.written(stamp.KEY):
        return "Check that SKILL.md follows the spec, then run `toprope skill stamp DIR`."
    evals = "To measure it, `toprope skill eval --baseline DIR`." if skill.cases else "Evals are optional."
    return f"Run `toprope skill validate DIR`. {evals}"
