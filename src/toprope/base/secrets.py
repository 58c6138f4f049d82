"""Recognises credentials by their well-known shapes and file names."""

import re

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
