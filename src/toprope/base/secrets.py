"""Recognises credentials by their well-known shapes and file names."""

import os
import re
from collections.abc import Iterable

SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY"
    r"|AKIA[0-9A-Z]{16}"
    r"|gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}|glpat-[\w-]{20,}"
    r"|sk-(?:ant|proj)-[\w-]{20,}|sk-[A-Za-z0-9]{40,}|[sr]k_live_\w{20,}"
    r"|xox[abprs]-[\w-]{10,}|AIza[\w-]{35}|npm_[A-Za-z0-9]{36}"
)
_SECRET_FILE = re.compile(
    r"(^|/)(\.env(\.[^/]*)?|[^/]*\.(env|pem|key|p12|pfx|keystore|tfstate)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|\.netrc|\.npmrc|\.pypirc|\.git-credentials|(credentials|secrets?)(\.(json|ya?ml|toml))?)$",
    re.IGNORECASE,
)


def is_secret_file(path: str) -> bool:
    return bool(_SECRET_FILE.search(path)) and not path.endswith((".example", ".sample", ".template"))


HIDDEN = "[secret]"
_SECRET_WORD = r"(?:passw(?:or)?d|passphrase|secret|token|(?:api|access|private|secret)[_-]?key|credentials?)"
# What follows a password option, in quotes or not.
_ARGUMENT = r"""\\?["']?((?<=["'])[^\s"'\\$<{\[][^"'\\\n]{2,200}|[^\s"'`\\$<{\[][^\s"'`\\;&|]{2,})"""
# Each has one group, the secret. A value that starts with $, < or { stands for one, and is none itself.
_SECRET_VALUES = (
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-*(?:[\w+/=\s:,]|\\[rn]|-(?!----))*+(?:-----END [A-Z ]{0,30}KEY-----)?)",
    rf"(?<![A-Za-z0-9])((?!-)(?:{SECRET_TEXT.pattern})[\w-]*|(?<![-_])eyJ[\w-]{{8,}}+\.eyJ[\w-]{{8,}}+\.[\w-]*)",
    r"://[^\s/:@]{0,100}:([^\s/@$<{\[][^\s/@]{2,200})@",
    r"(?i:\bbearer|authorization: basic) ((?=[\w.~+/-]{0,40}[0-9=])[\w.~+/=-]{8,})",
    r"""\bcurl\b[^\n]{0,200}? (?:-u|--user) ["']?[^\s:]{1,100}:([^\s"'$<{\[][^\s"']*)""",
    rf"""(?i:{_SECRET_WORD}|_pass|_pwd)\\?["']? ?[=:] ?\\?["']([^\s"'\\$<{{\[][^"'\\\n]{{3,200}})\\?["']""",
    rf"""(?:(?i:{_SECRET_WORD}|_pass|_pwd)=|--{_SECRET_WORD} )([^\s"'`\\$<{{\[(-][^\s"'`\\&;]{{3,}})""",
    # Not Docker's `-p3306:3306`, nor find's `-print`.
    rf"\b(?:mysql|mariadb)[a-z-]{{0,12}}(?= )[^\n;&|]{{0,200}}? -p(?!\d+:\d|(?:rint0?|rune|ath|erm)\b){_ARGUMENT}",
    rf"\bsshpass(?: -[^p\s]\S{{0,50}}){{0,3}} -p ?{_ARGUMENT}",
    # After a colon or in prose, a plain word is more often just a word.
    rf"""(?i:{_SECRET_WORD})(?: ?: ?| = | is )(?=[^\s(]{{0,40}}\d)([^\s"'`\\$<{{\[(][^\s"'`\\,;()]{{5,}}(?<![.]))""",
)
_UNLIKE_A_WORD = r"(?=.*[A-Za-z])(?=.*[\d!@#%^*+]).{6}|[^._ ]{16,}$"


def find_secrets(text: str) -> set[str]:
    """Those that can be known again without their label. The `test` of `password=test` cannot."""
    values = {value for pattern in _SECRET_VALUES for value in re.findall(pattern, text)}
    return {value for value in values if re.match(_UNLIKE_A_WORD, value, re.DOTALL)}


def without_secrets(text: str, known: Iterable[str] = ()) -> str:
    """Hides values with a well-known shape, those that the text calls a password, token or key, and the known."""
    for pattern in _SECRET_VALUES:
        text = re.sub(pattern, _hide_group, text)
    for value in sorted(known, key=len, reverse=True):
        text = text.replace(value, HIDDEN)
    return text


def _hide_group(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start(1)] + HIDDEN + found.string[found.end(1) : found.end()]


def secrets_in_environment() -> set[str]:
    named = (value for name, value in os.environ.items() if re.search(f"(?i){_SECRET_WORD}$", name))
    return {value for value in named if len(value) >= 8 and not value.startswith("/")}
