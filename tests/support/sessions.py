"""Transcripts as each agent CLI writes them, and a repository whose scripted agents know `learn`'s roles."""

import itertools
import json
import re
import time
from datetime import UTC, datetime

_ids = itertools.count(1)

FIVE_COMMANDS = [("bash", {"command": f"step {number}"}, f"output {number}") for number in range(5)]
RECURS = {"recurs": True, "name": "cut-release", "reason": "The changelog must be sealed first."}
RECAP = "Version 1.2 ist fertig.\nDu musst noch pushen."


def skill_text(name="cut-release", body="1. Seal the changelog.", description="Cuts a release. Use when releasing."):
    return f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n"


def sealed(version):
    return [{"kind": "shell", "value": f"grep -q {version} SEALED"}]


def cases(*variations):
    about = {"intent": "Releases.", "trigger": "asked to release", "behavior": "Seal", "requirement": "seal it."}
    return about | {"outcome": "It is sealed.", "replay": sealed("1.2"), "variations": list(variations)}


GOOD = {"prompt": "Release 1.7", "checks": sealed("1.7")}


def learning(repo):
    repo.agent("skill-judge", RECURS)
    repo.agent("skill-author", {"skill": skill_text(), "recap": RECAP})
    return repo


class Session:
    """`leaf` is the row that the next one follows. Set it back to branch."""

    def __init__(self, user, harness, directory=None, attended=True):
        self.user, self.harness, self.attended = user, harness, attended
        self.id, self.leaf, self.directory = f"session-{next(_ids)}", None, str(directory or user.cwd)
        dashed = re.sub("[^A-Za-z0-9]", "-", self.directory)
        place = {
            "claude": f".claude/projects/{dashed}/{self.id}.jsonl",
            "codex": f".codex/sessions/2027/01/02/rollout-{self.id}.jsonl",
            "pi": f".pi/agent/sessions/-{self.directory.replace('/', '-')}--/{self.id}.jsonl",
        }
        self.path = user.write(user.home / place[harness], "")
        if harness == "pi":
            self.append({"type": "session", "id": self.id, "cwd": self.directory})
        elif harness == "codex":
            meta = {"id": self.id, "cwd": self.directory, "source": "cli" if attended else "exec"}
            self.append({"type": "session_meta", "payload": meta})

    def turn(self, request="Release 1.2", calls=FIVE_COMMANDS, answer="Released."):
        """With no request, the turn goes on. With no answer, it is unfinished."""
        if request:
            self._text("user", request)
        for call in calls:
            self._call(*call)
        if answer:
            self._text("assistant", answer)
        return self

    def row(self, **fields):
        id, now = f"row-{next(_ids)}", datetime.fromtimestamp(time.time(), UTC).isoformat()
        links = {
            "claude": {"uuid": id, "parentUuid": self.leaf, "sessionId": self.id, "cwd": self.directory}
            | {"entrypoint": "cli" if self.attended else "sdk-cli"},
            "pi": {"id": id, "parentId": self.leaf},
            "codex": {},
        }
        self.append(links[self.harness] | {"timestamp": now} | fields)
        self.leaf = id

    def append(self, row):
        with self.path.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def stop_event(self, **more):
        event = {"hook_event_name": "Stop", "transcript_path": str(self.path), "cwd": self.directory}
        return json.dumps(event | ({"turn_id": "t"} if self.harness == "codex" else {}) | more)

    def _text(self, role, text):
        if self.harness == "codex":
            self._item(type="UserMessage" if role == "user" else "AgentMessage", content=[{"text": text}])
        else:
            self._message(role, {"type": "text", "text": text})

    def _call(self, tool, arguments, output):
        if self.harness == "codex":
            self._item(type="CommandExecution", command=["sh", "-c", arguments["command"]], aggregated_output=output)
        elif self.harness == "claude":
            self._message("assistant", {"type": "tool_use", "name": tool, "input": arguments})
            self._message("user", {"type": "tool_result", "content": output})
        else:
            self._message("assistant", {"type": "toolCall", "name": tool, "arguments": arguments})
            self._message("toolResult", {"type": "text", "text": output})

    def _message(self, role, block):
        self.row(type=role if self.harness == "claude" else "message", message={"role": role, "content": [block]})

    def _item(self, **item):
        self.row(type="event_msg", payload={"type": "item_completed", "item": item})
