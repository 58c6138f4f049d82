"""The `toprope` command: finds the subcommand, loads only that, and turns errors into messages."""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from toprope.base.chat import sandbox_advice
from toprope.base.errors import TopropeError
from toprope.cli.commands import GROUPS
from toprope.cli.lazy import LazyGroup
from toprope.cli.output import print_error

INTERRUPTED = 130


@click.group(
    cls=LazyGroup,
    package="toprope.cli",
    groups=GROUPS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="toprope", message="%(version)s")
def toprope() -> None:
    """Take a coding agent from a brief to a reviewed commit, through gates that code enforces."""


def main() -> NoReturn:
    gc.freeze()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    code = _run()
    gc.freeze()  # Spares the exit a collection of everything that was imported.
    sys.exit(code)


def _run() -> int:
    try:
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
    except OSError as error:
        print_error(
            f"{error.strerror or error}{f': {os.fsdecode(error.filename)}' if error.filename else ''}.",
            sandbox_advice(),
        )
    except Exception as error:
        _print_unexpected(error)
    return 1


def _print_unexpected(error: Exception) -> None:
    import sqlite3

    if isinstance(error, sqlite3.Error):
        hint = sandbox_advice() or "`toprope doctor` says where it is, and what is wrong."
        print_error(f"Toprope cannot use its database: {error}.", hint)
    else:
        print_error(
            f"This is a bug in Toprope: {type(error).__name__}: {error}", f"The traceback is in {_log_traceback()}."
        )


def _log_traceback() -> str:
    import traceback

    from toprope.base.paths import state_dir

    log = state_dir() / "error.log"
    log.write_text(traceback.format_exc(), encoding="utf-8")
    return str(log)
