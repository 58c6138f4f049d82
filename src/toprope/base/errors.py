"""Errors that are shown to the user as a message, without a traceback."""


class TopropeError(Exception):
    """Says what was found and what was wanted; `hint` says what to do next."""

    exit_code = 1

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}".strip()


class UsageError(TopropeError):
    """The command line or a file that the user wrote is wrong."""

    exit_code = 2
