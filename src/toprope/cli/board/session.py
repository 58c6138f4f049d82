"""From the board to a sandbox's tmux session, and back."""

from pathlib import Path
from typing import Any

from textual.app import App

from toprope.base.errors import TopropeError
from toprope.cli.board.asking import show_error
from toprope.sandboxes import tmux
from toprope.sandboxes.sandbox import leased


def jump_to_session(app: App[Any], folder: str) -> None:
    if not ((sandbox := leased(Path(folder))) and sandbox.folder.exists()):
        app.notify("This has no sandbox, and so no session.", severity="warning")
        return
    with app.suspend():
        try:
            tmux.attach(sandbox)
        except TopropeError as error:
            show_error(app, error)
