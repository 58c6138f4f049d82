"""Prints a climbing log."""

import argparse
from datetime import date

CLIMBS = [
    {"route": "Café Crack", "grade": "6a", "day": date(2026, 5, 2)},
    {"route": "Long Slab", "grade": "5c", "day": date(2026, 5, 9)},
]


def export(arguments: list[str] | None = None) -> str:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.parse_args(arguments)
    return "\n".join(f"{climb['day']} {climb['route']} {climb['grade']}" for climb in CLIMBS)


if __name__ == "__main__":
    print(export())
