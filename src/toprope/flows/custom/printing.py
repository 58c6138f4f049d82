"""What a workflow prints. A resumed workflow runs from its top, and must not print the same lines again."""

import io
import threading
from collections import Counter
from pathlib import Path
from typing import TextIO

from toprope.base.text import printable, uncoloured


class Printed(io.StringIO):
    """Holds all the output, and shows each line unless an earlier drive of the run has shown it."""

    def __init__(self, record: Path, stream: TextIO) -> None:
        super().__init__()
        self._record, self._stream = record, stream
        self._shown = Counter(record.read_text(encoding="utf-8").split("\n")[:-1] if record.exists() else ())
        self._partial = ""
        self._lock = threading.Lock()

    def write(self, text: str) -> int:
        with self._lock:
            *lines, self._partial = (self._partial + text).split("\n")
            for line in lines:
                self._show(printable(uncoloured(line.removesuffix("\r"))))
        return len(text)

    def finish(self) -> None:
        if self._partial:
            self.write("\n")

    def _show(self, line: str) -> None:
        super().write(f"{line}\n")
        if self._shown[line]:
            self._shown[line] -= 1
            return
        print(line, file=self._stream, flush=True)
        with self._record.open("a", encoding="utf-8") as record:
            record.write(f"{line}\n")
