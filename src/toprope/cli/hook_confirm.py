"""Tells an agent that has no permission rules of its own whether a shell command needs the user's confirmation."""

import re

from toprope.base.chat import CONFIRMED


def main(arguments: list[str]) -> None:
    """Says "allow", or nothing. It errs towards asking: the words count anywhere, however they are quoted."""
    unquoted = re.sub(r"""\\\n|['"\\]""", "", " ".join(arguments))
    if not re.search(rf"\btoprope\s+(?:-\S*\s+)*(?:(?:{'|'.join(CONFIRMED)})(?![\w-])|[$`{{])", unquoted):
        print("allow")
