import pytest
from support.planning import ready_to_plan


@pytest.fixture
def repo(repo):
    return ready_to_plan(repo)
