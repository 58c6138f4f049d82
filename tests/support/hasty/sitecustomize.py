"""On PYTHONPATH, this makes Toprope's long waits end at once, and adds them to the time of day."""

import os
import time
from pathlib import Path

if file := os.environ.get("SLEPT_FILE"):
    from toprope.base import clock

    def sleep(seconds):
        with open(file, "a") as slept:
            slept.write(f"{seconds}\n")

    clock.sleep = sleep
    clock.now = lambda: time.time() + sum(map(float, Path(file).read_text().split()))
