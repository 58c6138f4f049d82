"""Entries in a JSON settings file. The file keeps its order, indentation, line endings and BOM."""

import json
import re
from typing import Any

from msgspec import Struct

from toprope.base.errors import UsageError

BOM = "\ufeff"


class Entry(Struct):
    keys: list[str]
    value: Any
    listed: bool = True
    """An item of the list at `keys`. Otherwise the value at `keys`, unless the user has set one."""


def add_entries(file: str, text: str | None, entries: list[Entry]) -> tuple[str, list[Entry]]:
    """The new text, and those of the entries that it lacked."""
    settings = _parse(file, text or "")
    added = [entry for entry in entries if _add(file, settings, entry)]
    return (_format(settings, like=text or "") if added else text or ""), added


def remove_entries(file: str, text: str, entries: list[Entry]) -> str:
    settings = _parse(file, text)
    removed = [entry for entry in entries if _remove(settings, entry.keys, entry)]
    return _format(settings, like=text) if removed else text


def _add(file: str, settings: dict[str, Any], entry: Entry) -> bool:
    *parents, last = entry.keys
    for key in parents:
        settings = _member(file, settings, key, {})
    if not entry.listed:
        return last not in settings and settings.setdefault(last, entry.value) is entry.value
    items = _member(file, settings, last, [])
    if missing := entry.value not in items:
        items.append(entry.value)
    return missing


def _member(file: str, settings: dict[str, Any], key: str, empty: Any) -> Any:
    if type(found := settings.setdefault(key, empty)) is not type(empty):
        wanted = "a list" if empty == [] else "an object"
        raise UsageError(f"{file}: `{key}` is {json.dumps(found)[:60]}, and {wanted} is needed.", "It was left alone.")
    return found


def _remove(settings: Any, keys: list[str], entry: Entry) -> bool:
    """Also drops the containers that this leaves empty."""
    key, *deeper = keys
    if not (isinstance(settings, dict) and key in settings):
        return False
    found = settings[key]
    if deeper:
        removed = _remove(found, deeper, entry)
    elif not entry.listed:
        removed, found = found == entry.value, None
    elif removed := isinstance(found, list) and entry.value in found:
        found.remove(entry.value)
    if removed and not found:
        del settings[key]
    return removed


def _parse(file: str, text: str) -> dict[str, Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise ValueError("a key is repeated")
        return found

    try:
        settings = json.loads(text.removeprefix(BOM).strip() or "{}", object_pairs_hook=unique)
        if isinstance(settings, dict):
            return settings
        raise ValueError("it is not an object")
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{file} is not plain JSON: {error}.",
            "It was left alone. Mend it, or take its comments out, and try again.",
        ) from None


def _format(settings: dict[str, Any], like: str) -> str:
    indent = re.search(r"^[ \t]+(?=\")", like, re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return BOM * like.startswith(BOM) + (text.replace("\n", "\r\n") if "\r\n" in like else text)
