import os
import time

import pytest

from toprope.base.forking import forked_map

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_what_a_dead_child_took_is_done_again(tmp_path):
    parent, died = os.getpid(), tmp_path / "died"

    def double(number):
        if os.getpid() != parent:
            died.touch()
            os._exit(9)
        while not died.exists():
            time.sleep(0.01)
        return number * 2

    assert forked_map(double, range(300)) == list(range(0, 600, 2))


def test_an_error_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError):
        forked_map(lambda number: 1 / (number - 299), range(300))
