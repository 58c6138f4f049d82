import json

import pytest
from support.skills import commit_all, write_skill


@pytest.fixture
def skill(user):
    """Runs `toprope skill`."""
    return lambda *arguments, **options: user.toprope("skill", *arguments, **options)


@pytest.fixture
def source(user):
    """A folder with two skills, beside the empty project in which the user stands."""
    for name in ("alpha", "beta"):
        write_skill(user, f"source/skills/{name}")
    user.script("source/skills/alpha/scripts/run.sh", "true")
    user.cwd = user.folder / "project"
    user.cwd.mkdir()
    return user.folder / "source"


@pytest.fixture
def hosted(user, source):
    """Makes the source the GitHub repository acme/tools, as far as git can tell. Gives its commit."""
    user.git("config", "--global", f"url.file://{source}.insteadOf", "https://github.com/acme/tools.git")
    return commit_all(user, source)


@pytest.fixture
def locked(user):
    return lambda file="skills-lock.json": json.loads(user.read(file))["skills"]
