"""Typed results: the schema that asks for one, and finding one in what an agent printed."""

import json
import re
from collections import deque
from typing import Any

import msgspec

from toprope.harness.job import JobFailedError, Reply

MAX_OBJECT_STARTS = 2000
LONG_OBJECT = 10_000
"""Characters. A broken object this long is passed over whole, not read again from each brace within it."""


def schema_for(result: type, *, all_required: bool) -> dict[str, Any]:
    """In the plain form that every CLI takes: no references, no defaults, no extra fields."""
    (root,), definitions = msgspec.json.schema_components([result], ref_template="{name}")

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = definitions[node["$ref"]] | {key: value for key, value in node.items() if key != "$ref"}
        node = {key: value for key, value in node.items() if key not in ("default", "title")}
        if "properties" in node:
            properties = {name: plain(field) for name, field in node["properties"].items()}
            required = list(properties) if all_required else node["required"]
            node |= {"properties": properties, "required": required, "additionalProperties": False}
        if "items" in node:
            node["items"] = plain(node["items"])
        if "anyOf" in node:
            node["anyOf"] = [plain(choice) for choice in node["anyOf"]]
        if "enum" in node and all(isinstance(value, str) for value in node["enum"]):
            node["type"] = "string"
        return node

    return plain(root)


def decode_result(reply: Reply, result: type, delivered: bytes = b"") -> object:
    """From the JSON that the CLI itself delivered, or else from the reply's text."""
    if not (found := delivered or last_json_object(reply.text)):
        raise JobFailedError("malformed", "its answer holds no JSON object", reply)
    try:
        return msgspec.json.decode(found, type=result)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise JobFailedError("malformed", f"its answer does not fit the schema: {error}", reply) from None


def last_json_object(text: str) -> str | None:
    decoder, found, end = json.JSONDecoder(), None, 0
    for start in deque((opening.start() for opening in re.finditer(r'\{\s*["}]', text)), MAX_OBJECT_STARTS):
        if start >= end:
            try:
                _, end = decoder.raw_decode(text, start)
                found = text[start:end]
            except json.JSONDecodeError as error:
                end = error.pos if error.pos - start > LONG_OBJECT else end
            except (ValueError, RecursionError):
                continue
    return found
