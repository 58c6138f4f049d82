import os

import pytest
from support.github import Hub
from support.model_server import ModelServer
from support.offline import go_offline
from support.scripted import Repo
from support.terminal import Terminal
from support.user import User, make_bin

go_offline()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TOPROPE_TESTS_MUST_RUN"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    """For the few tests that call the package in this process."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TOPROPE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def system_bin(tmp_path_factory):
    return make_bin(tmp_path_factory.mktemp("bin"))


@pytest.fixture
def user(tmp_path, system_bin):
    with User(tmp_path, system_bin) as made:
        yield made


@pytest.fixture
def repo(tmp_path, system_bin):
    with Repo(tmp_path, system_bin) as made:
        yield made


@pytest.fixture
def model():
    server = ModelServer()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def hub(repo):
    server = Hub(repo)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def terminal(repo):
    opened = Terminal(repo)
    yield opened
    opened.close()
