"""Shell lines that users write, with values that must stay text."""

import re
import shlex
from collections.abc import Iterable, Mapping

_PLAIN_PROGRAM = re.compile(r"[\w./+-]+")
_GOES_ON = re.compile(r"(^|[;&|(]) *(if|for|while|until|case)\s|[{(|&\\]\s*(#.*)?$|<<|^\s*[{(]|\$\([^)]*$|`")
_ASSIGNMENT = re.compile(r"\w+=")


def with_parameters(line: str, parameters: Mapping[str, str]) -> str:
    """Turns each `{name}` into a parameter such as `"$1"`. The shell never parses what a parameter holds."""
    for name, parameter in parameters.items():
        for spelling in (f'"{{{name}}}"', f"'{{{name}}}'", f"{{{name}}}"):
            line = line.replace(spelling, parameter)
    return line


def failing_early(script: str) -> str:
    """Of several lines, any that fails decides. `set -e` overlooks `a && b` and `! a`, so it is only for compounds."""
    lines = [line for line in script.splitlines() if line.strip()[:1] not in ("", "#")]
    if len(lines) < 2:
        return script
    if any(_GOES_ON.search(line) or line.count("'") % 2 or line.count('"') % 2 for line in lines):
        return f"set -e\n{script}"
    return "\n".join(f"{{ {line}\n}} || exit" for line in lines)


def first_program(line: str) -> str | None:
    """The program that a line starts with, where that can be told without running it."""
    try:
        words = shlex.split(line, comments=True)
    except ValueError:
        return None
    if any(word.startswith("PATH=") for word in words):
        return None
    first = next((word for word in words if not _ASSIGNMENT.match(word)), "")
    return first if _PLAIN_PROGRAM.fullmatch(first) else None


def listing_missing(programs: Iterable[str]) -> list[str]:
    """A command that prints each of these that the shell cannot find."""
    return ["/bin/sh", "-c", 'for name; do command -v -- "$name" >/dev/null || echo "$name"; done', "sh", *programs]
