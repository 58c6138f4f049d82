"""`python mortal.py N ARGUMENTS` is `toprope ARGUMENTS`, killed with SIGKILL at the Nth edge of a database write."""

import itertools
import os
import signal
import sys
from contextlib import contextmanager

from toprope.base.database import Database
from toprope.cli.main import main


def die_at_edge(fatal_edge):
    edges, transaction = itertools.count(1), Database.transaction

    def pass_edge():
        if next(edges) == fatal_edge:
            os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def mortal_transaction(database):
        with database._lock:
            outermost = not database._connection.in_transaction
            if outermost:
                pass_edge()
            with transaction(database) as connection:
                yield connection
            if outermost:
                pass_edge()

    Database.transaction = mortal_transaction


if __name__ == "__main__":
    die_at_edge(int(sys.argv.pop(1)))
    main()
