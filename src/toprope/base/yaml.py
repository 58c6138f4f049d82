"""YAML with the scalars of version 1.2, line numbers, no repeated keys, and limits on nesting and aliases."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from toprope.base.errors import UsageError

MAX_DEPTH = 64
MAX_NODES = 200_000

Location = tuple[str | int, ...]

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_BASED = re.compile(r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_UNBOUNDED = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")


class YamlError(UsageError):
    def __init__(self, source: str, line: int, problem: str, hint: str = "") -> None:
        super().__init__(f"{source}:{line}: {problem}", hint)
        self.line = line
        self.problem = problem


class Document:
    """`data` is the parsed value, in which every key is a string."""

    def __init__(self, text: str, source: str) -> None:
        self.source = source
        self.data: Any = None
        self._lines: dict[Location, int] = {}
        self._text = text
        self._scalars: dict[Location, Any] = {}
        self._anchors: dict[str, tuple[Any, int, Location]] = {}
        self._nodes = 0
        try:
            self._read(yaml.parse(text, Loader=yaml.CBaseLoader))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = "Indent with spaces, and quote a value that holds `: ` or starts with punctuation."
            raise YamlError(source, line, f"this is not valid YAML: {error.problem}.", hint) from None
        except yaml.YAMLError:
            raise YamlError(source, 1, "this holds control characters.", "Save the file as UTF-8.") from None

    def line(self, location: Location) -> int:
        while location and location not in self._lines:
            location = location[:-1]
        return self._lines.get(location, 1)

    def written(self, location: Location) -> str:
        """A scalar before it was given a type: `012` stays as it is. Empty for a list or a mapping."""
        return str(self._scalars[location].value) if location in self._scalars else ""

    def after_unquoted(self, location: Location) -> str:
        """The rest of the line on which an unquoted scalar ends."""
        event = self._scalars.get(location)
        return self._text[event.end_mark.index :].partition("\n")[0] if event and event.implicit[0] else ""

    def error(self, location: Location, problem: str, hint: str = "") -> YamlError:
        return YamlError(self.source, self.line(location), problem, hint)

    def _read(self, events: Iterator[Any]) -> None:
        for event in events:
            if isinstance(event, yaml.NodeEvent) and (value := self._node(event, events, ())) is not None:
                if self.data is not None:
                    raise self._refuse(event, "a second YAML document starts here, and only one is read.")
                self.data = value

    def _node(self, event: Any, events: Iterator[Any], location: Location) -> Any:
        self._lines.setdefault(location, event.start_mark.line + 1)
        nodes_before = self._nodes
        self._nodes += 1
        if len(location) > MAX_DEPTH:
            raise self._refuse(event, f"this is nested deeper than the limit of {MAX_DEPTH} levels.")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, location)
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._scalars[location] = event
            value = scalar(event.value) if event.implicit[0] else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, events, (*location, index)) for index, item in enumerate(_children(events))]
        else:
            value = self._mapping(events, location)
        if event.anchor:
            self._anchors[event.anchor] = value, self._nodes - nodes_before, location
        return value

    def _alias(self, event: Any, location: Location) -> Any:
        if event.anchor not in self._anchors:
            raise self._refuse(event, f"*{event.anchor} names no anchor. Quote a value that starts with `*`.")
        value, size, origin = self._anchors[event.anchor]
        if origin in self._scalars:
            self._scalars[location] = self._scalars[origin]
        self._nodes += size
        if self._nodes > MAX_NODES:
            raise self._refuse(event, f"aliases expand past the limit of {MAX_NODES:,} values.")
        return value

    def _mapping(self, events: Iterator[Any], location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in _children(events):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refuse(key, "a key must be plain text. Quote a value that starts with `{` or `[`.")
            place = (*location, key.value)
            if key.value in mapping:
                raise self._refuse(key, f"`{key.value}` is already set on line {self.line(place)}.")
            self._lines[place] = key.start_mark.line + 1 if key.start_mark else 1
            mapping[key.value] = self._node(next(events), events, place)
        return mapping

    def _refuse(self, event: Any, problem: str) -> YamlError:
        return YamlError(self.source, event.start_mark.line + 1, problem)


def _children(events: Iterator[Any]) -> Iterator[Any]:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event


def scalar(text: str) -> Any:
    """The value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _BASED.fullmatch(text):
        return int(text, 0)
    if _UNBOUNDED.fullmatch(text):
        return float(text.replace(".", ""))
    return float(text) if _FLOAT.fullmatch(text) else text
