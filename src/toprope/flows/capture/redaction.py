"""Keeps secrets and this user's paths out of what is made from a transcript."""

import re
from collections.abc import Iterable
from pathlib import Path

from toprope.base.secrets import HIDDEN, find_secrets, secrets_in_environment, without_secrets
from toprope.base.text import digest

_ANY_HOME = r"(?<![\w.:/>-])(?:/home|/Users)/[\w.-]+(?=/)"


class Redactor:
    def __init__(self, root: Path, texts: Iterable[str], private: Iterable[str] = ()) -> None:
        """A secret found in any of the texts is hidden in all. In `private` ones, every long value counts as one."""
        self.root = root
        self.secrets = secrets_in_environment().union(*map(find_secrets, texts))
        for text in private:
            self.secrets |= find_secrets(text) | set(
                re.findall(r"""=["']?((?=[^\s\\]{0,200}\d)[\w+/!#%*@^-]{12,})""", text)
            )

    def __call__(self, text: str) -> str:
        text = re.sub(_whole_path(self.root), "<project>", without_secrets(text, self.secrets))
        return re.sub(_home_paths(), "<home>", text).encode(errors="replace").decode()

    @property
    def fingerprints(self) -> list[str]:
        return sorted(map(digest, self.secrets))


def leaks(text: str, root: Path, fingerprints: list[str]) -> list[str]:
    """Says where a draft holds what it must not, without quoting it."""
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        words = {*line.split(), *re.split(r"""[\s"'`=:]""", line), *re.findall(r"[\w-]+", line)}
        if HIDDEN in without_secrets(line) or not set(fingerprints).isdisjoint(map(digest, words)):
            found.append(f"Line {number} holds a secret. Make it a named input, such as $API_TOKEN.")
        if re.search(f"{_whole_path(root)}|{_home_paths()}", line):
            found.append(f"Line {number} holds a path of this machine. Make it relative, or a named input.")
    return found


def _home_paths() -> str:
    return f"{_whole_path(Path.home())}|{_ANY_HOME}" if Path.home().name else _ANY_HOME


def _whole_path(path: Path) -> str:
    return rf"(?:(?<=\\n)|(?<![\w.>-])){re.escape(str(path))}(?![\w-])"
