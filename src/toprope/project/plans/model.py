"""What a plan says. These types are a stored format."""

from typing import Literal

from msgspec import Struct

Status = Literal["Pending", "In progress", "Blocked", "Built", "Done"]
"""A phase is Built when its code is committed, and the user has yet to pass its QA rows."""
Statuses = dict[str, Status]
"""By the id of a phase or a QA row."""


class Phase(Struct, omit_defaults=True):
    id: str
    name: str
    text: str
    """As written, less its QA rows and its status."""
    criteria: list[str] = []
    commands: list[str] = []
    qa: dict[str, str] = {}
    """What the user is to try, by the row's id."""
    depends_on: list[str] | None = None
    """None if the plan does not say, which means every phase before it."""

    def __str__(self) -> str:
        return f"{self.id} — {self.name}".strip(" —")


class Plan(Struct):
    title: str
    background: str
    """All that stands outside the phases."""
    phases: list[Phase]
    statuses: Statuses = {}
    warnings: list[str] = []
    test_files: list[str] | None = None
    """Set for the fix of a bug, whose regression test is to be proved."""

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(command for phase in self.phases for command in phase.commands))
