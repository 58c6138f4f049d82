import pytest
from support.evaluating import Author

from toprope.base.process import end_marked


@pytest.fixture
def author(tmp_path, system_bin):
    made = Author(tmp_path, system_bin)
    yield made
    end_marked({"PATH": made.env["PATH"]})
