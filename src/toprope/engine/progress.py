"""How a run tells whoever is watching what it is doing. This base class tells nobody."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Activity:
    """Whoever does the work keeps `detail` current, and sets `result` at the end."""

    label: str
    detail: str = ""
    result: str = "stopped"
    ok: bool = False


class Progress:
    def say(self, text: str) -> None:
        pass

    @contextmanager
    def activity(self, label: str) -> Iterator[Activity]:
        yield Activity(label)
