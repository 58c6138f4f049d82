"""A trial's session as text, twice over: whole for the user, and for the judge without what betrays the arm."""

import json
import re
from contextlib import suppress

from toprope.base.process import Capture
from toprope.base.text import clip
from toprope.harness.events import Event, Said, ToolCall, ToolResult

MAX_BYTES, MAX_JUDGED_BYTES = 200_000, 30_000
MAX_TOOL_TEXT = 4000

_SKILL_FILE = re.compile(r"(?<![^/\s\"'])([^/\s\"']++)/SKILL\.md")
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=\n)")


def skills_loaded(call: ToolCall) -> set[str]:
    """By a harness's tool for it, or by reading a SKILL.md."""
    arguments = call.arguments
    if call.name.lower() in ("skill", "activate_skill"):
        return {str(arguments.get("skill") or arguments.get("name")).lstrip("/")}
    if call.name.lower() in ("write", "edit", "write_file", "replace"):
        return set()
    return {name for value in arguments.values() if isinstance(value, str) for name in _SKILL_FILE.findall(value)}


class Transcript:
    def __init__(self, skill_name: str, skill_folder: str) -> None:
        self.skill_name = skill_name
        self.loaded = False
        self.whole, self.blinded = Capture(MAX_BYTES), Capture(MAX_JUDGED_BYTES)
        self._folders = re.compile(rf"\.[\w-]+/skills\b|{re.escape(skill_folder or '/.skillet/')}")
        self._withholding = self._calling = False

    def add(self, event: Event) -> None:
        if isinstance(event, Said):
            self._write(event.text, self.blind(event.text))
        elif isinstance(event, ToolCall):
            self._call(event)
        elif isinstance(event, ToolResult):
            self._calling, output = False, clip(_plain(event.text), MAX_TOOL_TEXT).rstrip()
            seen = "" if self._withholding else "\n".join(x for x in output.split("\n") if not self._folders.search(x))
            self._write(f"[output] {output}", seen and f"[output] {seen}")

    def blind(self, speech: str) -> str:
        """Drops the sentences that speak of the skill. Both arms get the same treatment."""
        return "".join(sentence for sentence in _SENTENCE_END.split(speech) if not self._betrays(sentence))

    def _betrays(self, sentence: str) -> bool:
        words = sentence.lower().replace("-", " ")
        name = self.skill_name.lower().replace("-", " ")
        named = name in words and re.search(r"\bskill\b", words.replace(name, " "))
        unnamed = re.search(r"\bskill\.md|\b(us|follow|load|appl|per)\w* (the|this|my) skill\b", words)
        return bool(named or unnamed or self._folders.search(sentence))

    def _call(self, call: ToolCall) -> None:
        line = f"[{call.name}] {clip(json.dumps(call.arguments, ensure_ascii=False), MAX_TOOL_TEXT)}"
        loaded = skills_loaded(call)
        self.loaded |= self.skill_name in loaded
        betrays = self.skill_name in loaded or bool(self._folders.search(line))
        # Outputs do not say which call they answer, so those of calls made together are withheld together.
        self._withholding, self._calling = betrays or (self._withholding and self._calling), True
        self._write(line, "" if betrays else line)

    def _write(self, whole: str, blinded: str) -> None:
        for capture, text in ((self.whole, whole), (self.blinded, blinded)):
            if text.strip():
                capture.add(f"{text}\n".encode(errors="replace"))


def _plain(output: str) -> str:
    """Claude Code gives a tool's output as JSON."""
    with suppress(ValueError, RecursionError):
        return str(json.loads(output)) if output.startswith('"') else output
    return output
