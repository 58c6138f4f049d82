"""What the tokens of `ship` and `babysit` may say."""

from typing import Literal

Mode = Literal["manual", "auto"]
Switch = Literal["on", "off"] | None


def is_on(token: Switch, configured: bool) -> bool:
    return token == "on" if token else configured
