"""The `toprope` command: finds the subcommand, loads only that, and turns errors into messages."""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from toprope.base.errors import TopropeError
from toprope.cli.commands import COMPLETION_VARIABLE, GROUPS
from toprope.cli.lazy import LazyGroup
from toprope.cli.output import print_error

INTERRUPTED = 130


@click.group(
    cls=LazyGroup,
    package="toprope.cli",
    groups=GROUPS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog='Example: toprope work "Add a --json flag to export"',
)
@click.version_option(package_name="toprope", message="%(version)s")
def toprope() -> None:
    """Take a coding agent from an idea or a bug to a reviewed pull request, through gates that code enforces."""


def main() -> NoReturn:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    code = _run()
    if "sqlite3" not in sys.modules:  # So there is no database to close, and no user's workflow has run.
        os._exit(code)  # Python's teardown takes milliseconds, and click flushes all that it prints.
    gc.freeze()  # Spares the exit a collection of everything that was imported.
    sys.exit(code)


def _run() -> int:
    try:
        if COMPLETION_VARIABLE in os.environ:
            from toprope.cli.completion import register_shells

            register_shells()
        return int(toprope.main(prog_name="toprope", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as bare:
        bare.show()
        return bare.exit_code
    except click.ClickException as error:
        command = error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else "toprope"
        print_error(error.format_message(), f"See `{command} --help`.")
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except TopropeError as error:
        print_error(error.message, error.hint)
        return error.exit_code
    except Exception as error:
        _print_unexpected(error)
    return 1


def _print_unexpected(error: Exception) -> None:
    from toprope.base import storage

    if isinstance(error, storage.FAILURES):
        failure = storage.explained(error)
        print_error(failure.message, failure.hint)
    else:
        print_error(f"This is a bug in Toprope: {type(error).__name__}: {error}", _log_traceback())


def _log_traceback() -> str:
    import traceback

    from toprope.base.paths import state_dir

    trace = traceback.format_exc()
    try:
        (log := state_dir() / "error.log").write_text(trace, encoding="utf-8")
    except OSError:
        return trace
    return f"The traceback is in {log}."
