"""`board`. It reads what `status`, `task list` and `sandbox list` read, and answers gates as `approve` does."""

import click

from toprope.cli.board.rows import gather
from toprope.cli.output import at_terminal, echo, json_option, print_json
from toprope.cli.show import columns


@click.command(epilog="Example: toprope board")
@json_option
def board(as_json: bool) -> None:
    """Watch every run, task and sandbox, and answer gates."""
    if as_json:
        print_json({"rows": gather()})
    elif at_terminal():
        from toprope.cli.board.app import Board

        Board().run()
    else:
        echo("\n".join(columns([row.cells for row in gather()])) or "No runs, tasks or sandboxes yet.")
