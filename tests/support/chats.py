"""A user's chat with a real agent CLI, over the protocol that its own front ends use."""

import json
import subprocess
import threading


class Chat:
    """`say` takes one turn. Commands that the CLI asks about are noted in `asked`, and get the answer `agrees`."""

    def __init__(self, user, *flags):
        self.user, self.asked, self.agrees = user, [], True
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([*self.command.split(), *flags], cwd=user.cwd, env=user.env, text=True, **pipes)
        self.watchdog = threading.Timer(240, self.process.kill)
        self.watchdog.daemon = True
        self.watchdog.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.watchdog.cancel()
        self.process.terminate()
        self.process.communicate()

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def until(self, is_last):
        for line in self.process.stdout:
            if is_last(row := json.loads(line)):
                return row
            self.answer(row)
        raise AssertionError(f"{self.command} ended early")


class ClaudeChat(Chat):
    command = (
        "claude -p --input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio"
    )

    def say(self, text):
        self.send(type="user", message={"role": "user", "content": text})
        self.until(lambda row: row["type"] == "result")

    def answer(self, row):
        if row["type"] == "control_request":
            self.asked.append(row["request"]["input"]["command"])
            decision = {"behavior": "allow", "updatedInput": row["request"]["input"]}
            decision = decision if self.agrees else {"behavior": "deny", "message": "No."}
            response = {"subtype": "success", "request_id": row["request_id"], "response": decision}
            self.send(type="control_response", response=response)


class CodexChat(Chat):
    command = "codex app-server"

    def __enter__(self):
        self.call("initialize", clientInfo={"name": "test", "version": "1"})
        self.send(method="initialized")
        started = self.call(
            "thread/start", cwd=str(self.user.cwd), sandbox="workspace-write", approvalPolicy="on-request"
        )
        self.thread = started["thread"]["id"]
        return self

    def call(self, method, **params):
        self.send(id=method, method=method, params=params)
        return self.until(lambda row: row.get("id") == method)["result"]

    def say(self, text):
        self.call(
            "turn/start", threadId=self.thread, input=[{"type": "text", "text": text.replace("/toprope", "$toprope")}]
        )
        self.until(lambda row: row.get("method") == "turn/completed")

    def answer(self, row):
        if row.get("method", "").endswith("requestApproval"):
            self.asked.append(row["params"]["command"])
            self.send(id=row["id"], result={"decision": "accept" if self.agrees else "decline"})


class PiChat(Chat):
    command = "pi --mode rpc"

    def say(self, text):
        self.send(type="prompt", message=text)
        self.until(lambda row: row["type"] == "agent_settled")

    def answer(self, row):
        if row.get("method") == "confirm":
            self.asked.append(row["message"])
            self.send(type="extension_ui_response", id=row["id"], confirmed=self.agrees)


CHATS = {"claude": ClaudeChat, "codex": CodexChat, "pi": PiChat}
