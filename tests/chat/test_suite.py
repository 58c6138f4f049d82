"""The suite's files, and the ways in which they are shipped."""

import json
import re
import shlex
import sys
import tomllib
import zipfile

import click
import pytest
from support.clis import link_program
from support.user import SOURCE, TOOLS

from toprope.base.chat import ALLOWED, CONFIRMED
from toprope.cli.commands import GROUPS
from toprope.cli.main import toprope
from toprope.flows.chat.suite import SUITE

FLOWS = [*GROUPS["Flows"], "setup"]
REPOSITORY = SOURCE.parent


def test_there_is_a_valid_skill_for_each_flow_and_only_ship_can_start_itself(user):
    user.toprope("skill", "validate", "--strict", SUITE)
    for flow in FLOWS:
        folder = SUITE / f"skills/toprope-{flow}"
        text, policy = (folder / "SKILL.md").read_text(), folder / "agents/openai.yaml"
        assert ("disable-model-invocation: true" in text) == (flow != "ship") and "PATH" in text
        assert (policy.exists() and "allow_implicit_invocation: false" in policy.read_text()) == (flow != "ship")
        assert (flow in ALLOWED) != (flow in CONFIRMED)


@pytest.mark.parametrize("flow", FLOWS)
def test_the_commands_and_flags_that_a_skill_names_exist(flow):
    text = (SUITE / f"skills/toprope-{flow}/SKILL.md").read_text()
    context = click.Context(toprope)
    for line in re.findall(r"`toprope ([^`]+)`", text):
        name, *words = shlex.split(line)
        toprope.get_command(context, name).make_context(name, words, context)
    known = {option for parameter in toprope.get_command(context, flow).params for option in parameter.opts}
    assert {f"--{a or b}" for a, b in re.findall(r"`(?:--([\w-]+)|([\w-]+):\w+`)", text)} <= known | {"--help"}


@pytest.mark.parametrize("flow", ["plan", "work", "ship"])
def test_no_eval_case_passes_without_an_agent(user, flow):
    result = user.toprope("skill", "eval", SUITE / f"skills/toprope-{flow}", "--dry", "--json").json
    assert result["ok"] and len(result["cases"]) == 2


def test_the_skills_cli_finds_the_suite_in_the_repository(user):
    link_program(user, "node")
    link_program(user, "skills", TOOLS / "skills/node_modules/.bin")
    user.run("skills", "add", REPOSITORY, "-g", "-y", "-a", "codex", env={"DISABLE_TELEMETRY": "1"})
    assert {f"toprope-{flow}" for flow in FLOWS} == {path.name for path in (user.home / ".agents/skills").iterdir()}
    assert "skills" not in user.toprope("setup", "mode:check", expect=None).stdout


def test_the_wheel_holds_every_file_and_every_manifest_has_its_version(user):
    pytest.importorskip("hatchling")
    user.run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", user.folder / "dist", cwd=REPOSITORY)
    with zipfile.ZipFile(next((user.folder / "dist").iterdir())) as wheel:
        files = [file for file in (SOURCE / "toprope").rglob("*") if file.is_file() and file.suffix != ".pyc"]
        assert {str(file.relative_to(SOURCE)) for file in files} <= set(wheel.namelist())
    manifests = (REPOSITORY / "package.json", SUITE / ".claude-plugin/plugin.json")
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert [json.loads(file.read_text())["version"] for file in manifests] == [version, version]
