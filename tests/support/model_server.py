"""A scripted model on loopback that speaks the Messages, Responses and Gemini APIs.

A script is a function from a `Request` to one move: `Say`, `Shell`, `Call`, `Result` or `Refuse`.
"""

import itertools
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ids = itertools.count(1)


@dataclass
class Say:
    text: str


@dataclass
class Call:
    tool: str
    arguments: dict


@dataclass
class Shell:
    """A command, through whichever shell tool the CLI has."""

    command: str


@dataclass
class Result:
    """A typed result, in whichever way the CLI takes one."""

    value: dict


@dataclass
class Refuse:
    status: int
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def role(self):
        named = re.search(r"You are Toprope's ([a-z-]+)", self.text)
        return named and named[1]

    @property
    def tools(self):
        tools = [tool for entry in self.body.get("tools", []) for tool in entry.get("functionDeclarations", [entry])]
        return [tool.get("name") for tool in tools]

    @property
    def tool_results(self):
        found = [item["output"] for item in self.body.get("input", []) if item.get("type", "").endswith("_output")]
        for message in self.body.get("messages", []):
            if isinstance(message["content"], list):
                found += [part.get("content") for part in message["content"] if part["type"] == "tool_result"]
        parts = [part for turn in self.body.get("contents", []) for part in turn["parts"]]
        found += [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        return [json.dumps(result) for result in found]


def messages_events(request, move):
    if isinstance(move, Shell):
        move = Call("bash" if "bash" in request.tools else "Bash", {"command": move.command})
    if isinstance(move, Result):
        typed = "StructuredOutput" in request.tools
        move = Call("StructuredOutput", move.value) if typed else Say(json.dumps(move.value))
    if isinstance(move, Say):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": move.text}, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": move.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}, "tool_use"
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "content": []}
    message |= {"model": request.body["model"], "usage": {"input_tokens": 100, "output_tokens": 1}}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]


def responses_events(request, move):
    if isinstance(move, Shell):
        move = Call("exec_command", {"cmd": move.command})
    if isinstance(move, Result):
        move = Say(json.dumps(move.value))
    if isinstance(move, Say):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move.text}]}
    else:
        item = {"type": "function_call", "call_id": f"call_{next(_ids)}", "name": move.tool}
        item["arguments"] = json.dumps(move.arguments)
    response = {"id": f"resp_{next(_ids)}", "usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}}
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def gemini_events(request, move):
    if isinstance(move, Shell):
        move = Call("run_shell_command", {"command": move.command})
    if isinstance(move, Result):
        move = Say(json.dumps(move.value))
    part = (
        {"text": move.text} if isinstance(move, Say) else {"functionCall": {"name": move.tool, "args": move.arguments}}
    )
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    return [{"candidates": [candidate], "usageMetadata": usage}]


DIALECTS = {"/v1/messages": messages_events, "/v1/responses": responses_events, "streamGenerateContent": gemini_events}


def as_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = Request(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        dialect = DIALECTS.get(self.path.split("?")[0].split(":")[-1])
        if not dialect:
            return self.send(404, "application/json", "{}")
        self.server.requests.append(request)
        move = self.server.script(request)
        if isinstance(move, Refuse):
            error = {"type": "error", "error": {"type": "error", "message": f"scripted {move.status}", **move.error}}
            return self.send(move.status, "application/json", json.dumps(error), move.headers)
        return self.send(200, "text/event-stream", "".join(map(as_sent, dialect(request, move))))

    def send(self, status, content_type, text, headers=None):
        body = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = lambda request: Say("done")
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A CLI that is stopped hangs up in the middle of a reply."""
