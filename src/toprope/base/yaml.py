"""YAML with the scalars of version 1.2, line numbers, no repeated keys, and limits on nesting and aliases."""

import re
from collections.abc import Iterator
from typing import Any

from toprope.base.errors import UsageError

MAX_DEPTH = 64
MAX_NODES = 200_000

Location = tuple[str | int, ...]

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
# Compiled on first use, by re's own cache, to keep them out of start-up.
_INTEGER = r"[-+]?[0-9]{1,100}"
_BASED = r"0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}"
_FLOAT = r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
_UNBOUNDED = r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
_FLAT_LINE = re.compile(r"""(\w[\w-]{0,99}): +(\w.*|"[^"\\]*"|'[^']*')""")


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
        self._text = text
        self._lines: dict[Location, int] = {}
        self._scalars: dict[Location, tuple[str, int | None]] = {}  # Each one's text and, if unquoted, its end.
        self._anchors: dict[str, tuple[Any, int, Location]] = {}
        self._nodes = 0
        if fields := _flat_fields(text):
            self._read_flat(fields)
        else:
            self._read_any()

    def line(self, location: Location) -> int:
        while location and location not in self._lines:
            location = location[:-1]
        return self._lines.get(location, 1)

    def written(self, location: Location) -> str:
        """A scalar before it was given a type: `012` stays as it is. Empty for a list or a mapping."""
        return self._scalars.get(location, ("", None))[0]

    def is_cut_short(self, location: Location) -> bool:
        """Whether an unquoted scalar ends at the likes of `#12`, which, unlike `# note`, is meant as no comment."""
        end = self._scalars.get(location, ("", None))[1]
        rest = "" if end is None else self._text[end:].partition("\n")[0].strip()
        return rest.startswith("#") and bool(rest[1:2].strip())

    def error(self, location: Location, problem: str, hint: str = "") -> YamlError:
        return YamlError(self.source, self.line(location), problem, hint)

    def _read_flat(self, fields: dict[str, tuple[int, str]]) -> None:
        self.data = {}
        for key, (line, value) in fields.items():
            is_quoted = value[0] in "\"'"
            self.data[key] = value[1:-1] if is_quoted else scalar(value)
            self._scalars[(key,)] = value[1:-1] if is_quoted else value, None
            self._lines[(key,)] = line
            self._lines.setdefault((), line)

    def _read_any(self) -> None:
        import yaml

        try:
            events: Iterator[Any] = iter(yaml.CBaseLoader(self._text).get_event, None)
            for event in events:
                if isinstance(event, yaml.NodeEvent) and (value := self._node(event, events, ())) is not None:
                    if self.data is not None:
                        raise self._refuse(event, "a second YAML document starts here, and only one is read.")
                    self.data = value
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            hint = "Indent with spaces, and quote a value that holds `: ` or starts with punctuation."
            if re.match(r"""[^:]*: +(["']).*\1.*\S""", "".join(self._text.split("\n")[line - 1 : line])):
                hint = "Put single quotes around the whole value, and write each ' within it as ''."
            if re.search("(?m)(^ *-?|:)\xa0", self._text):
                hint = "The file has non-breaking spaces. Replace them with plain ones."
            raise YamlError(self.source, line, f"this is not valid YAML: {error.problem}.", hint) from None
        except yaml.YAMLError:
            raise YamlError(self.source, 1, "this holds control characters.", "Save the file as UTF-8.") from None

    def _node(self, event: Any, events: Iterator[Any], location: Location) -> Any:
        self._lines.setdefault(location, event.start_mark.line + 1)
        nodes_before = self._nodes
        self._nodes += 1
        if len(location) > MAX_DEPTH:
            raise self._refuse(event, f"this is nested deeper than the limit of {MAX_DEPTH} levels.")
        if (tag := getattr(event, "tag", None)) and not tag.startswith("tag:yaml.org,2002:"):
            raise self._refuse(
                event, f"to YAML, `{tag}` is a tag and no part of the value.", "Put the value in quotes."
            )
        value: Any
        match _kind(event):
            case "AliasEvent":
                return self._alias(event, location)
            case "ScalarEvent":
                self._scalars[location] = event.value, event.end_mark.index if event.implicit[0] else None
                value = scalar(event.value) if event.implicit[0] else event.value
            case "SequenceStartEvent":
                value = [self._node(item, events, (*location, index)) for index, item in enumerate(_children(events))]
            case _:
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
            problem = f"aliases expand past the limit of {MAX_NODES:,} values."
            raise self._refuse(event, problem, "Write the values out, without aliases.")
        return value

    def _mapping(self, events: Iterator[Any], location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in _children(events):
            if _kind(key) != "ScalarEvent":
                raise self._refuse(key, "a key must be plain text. Quote a value that starts with `{` or `[`.")
            place = (*location, key.value)
            if key.value in mapping:
                raise self._refuse(key, f"`{key.value}` is already set on line {self.line(place)}.", "Keep one.")
            self._lines[place] = key.start_mark.line + 1
            mapping[key.value] = self._node(next(events), events, place)
        return mapping

    def _refuse(self, event: Any, problem: str, hint: str = "") -> YamlError:
        return YamlError(self.source, event.start_mark.line + 1, problem, hint)


def _flat_fields(text: str) -> dict[str, tuple[int, str]]:
    """Each key's line and value, if all lines are simple `key: value`. Most frontmatter is, and PyYAML loads slowly."""
    fields: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.rstrip(" ")):
            continue
        if not ((found := _FLAT_LINE.fullmatch(line)) and line.isprintable()) or found[1] in fields:
            return {}
        if (value := found[2])[0] not in "\"'" and (": " in value or " #" in value or value[-1] == ":"):
            return {}
        fields[found[1]] = number, value
    return fields


def _kind(event: Any) -> str:
    return type(event).__name__


def _children(events: Iterator[Any]) -> Iterator[Any]:
    while not _kind(event := next(events)).endswith("EndEvent"):
        yield event


def scalar(text: str) -> Any:
    """The value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    if re.fullmatch(_INTEGER, text):
        return int(text)
    if re.fullmatch(_BASED, text):
        return int(text, 0)
    if re.fullmatch(_UNBOUNDED, text):
        return float(text.replace(".", ""))
    return float(text) if re.fullmatch(_FLOAT, text) else text
