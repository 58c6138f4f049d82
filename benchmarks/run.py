"""Runs every bench_NAME.py here, or those named. Exits 1 if a target is missed."""

import importlib
import sys
from pathlib import Path

import measure

names = sys.argv[1:] or sorted(file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py"))
for name in names:
    print(f"\n# {name}", flush=True)
    importlib.import_module(f"bench_{name}").main()
sys.exit(bool(measure.missed))
