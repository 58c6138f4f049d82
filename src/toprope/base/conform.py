"""Fits a YAML document to a struct type, forgiving what has one meaning and naming the line of what has none."""

import unicodedata
from collections.abc import Collection
from typing import Any

from msgspec import ValidationError, convert, inspect

from toprope.base.text import closest
from toprope.base.yaml import Document, Location

_SWITCHES = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
_QUOTE = "Put the whole value in quotes."
_SHAPES: dict[type, type | tuple[type, ...]] = {
    inspect.StructType: dict,
    inspect.DictType: dict,
    inspect.ListType: list,
}


def conform(document: Document, struct: type) -> dict[str, Any]:
    """The document's data, cleaned, holding only the keys that it sets."""
    fitted: dict[str, Any] = _fit(document, document.data or {}, inspect.type_info(struct), ())
    return fitted


def _fit(document: Document, value: Any, wanted: inspect.Type, location: Location) -> Any:
    match wanted:
        case inspect.Metadata():
            if wanted.extra and document.is_cut_short(location):
                raise document.error(location, "to YAML, this text ends at ` #`.", _QUOTE)
            return _fit(document, value, wanted.type, location)
        case inspect.UnionType():
            shaped = [option for option in wanted.types if isinstance(value, _SHAPES.get(type(option), ()))]
            return _fit(document, value, (shaped or wanted.types)[0], location)
        case inspect.StructType():
            return _fit_struct(document, _as_mapping(document, value, location), wanted, location)
        case inspect.DictType():
            entries = _as_mapping(document, value, location).items()
            return {k: _fit(document, v, wanted.value_type, (*location, k)) for k, v in entries if v is not None}
        case inspect.ListType():
            items = enumerate(value if isinstance(value, list) else [value])
            given = (((*location, n) if isinstance(value, list) else location, item) for n, item in items)
            # To YAML, a lone `~` is nothing.
            return [
                _fit(document, item, wanted.item_type, at)
                for at, item in given
                if item is not None or document.written(at) == "~"
            ]
        case inspect.LiteralType():
            return _choose(document, str(value), [str(option) for option in wanted.values], location)
        case inspect.BoolType():
            return _SWITCHES[_choose(document, str(value), _SWITCHES, location)]
        case inspect.StrType() if isinstance(value, bool):
            return str(value).lower()
        case inspect.StrType() if isinstance(value, list | dict):
            raise document.error(location, f"{_name(location)} should be text.", _QUOTE)
        case inspect.StrType() if not isinstance(value, str):
            return document.written(location)
    return value


def _fit_struct(document: Document, given: dict[str, Any], wanted: inspect.StructType, location: Location) -> Any:
    fields = {field.encode_name: field.type for field in wanted.fields}
    fitted: dict[str, Any] = {}
    spellings: dict[str, str] = {}
    for key, value in given.items():
        if " " in key.strip() and not closest(key.replace(" ", "_").lower(), fields):
            raise document.error((*location, key), f"to YAML, `{key}` is a key.", _QUOTE)
        name = _choose(document, key, fields, (*location, key), noun="key")
        if name in spellings:
            raise document.error((*location, key), f"`{key}` and `{spellings[name]}` are the same key.")
        spellings[name] = key
        if value is not None:
            fitted[name] = _fit(document, value, fields[name], (*location, key))
    try:
        convert(fitted, wanted.cls, strict=False)
    except ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        field = path.split(".")[0].split("[")[0].rstrip("`")
        place = (*location, spellings[field]) if field in spellings else location
        raise document.error(place, f"{_name(place)}: {problem.rstrip('.')}.") from None
    return fitted


def _as_mapping(document: Document, value: Any, location: Location) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise document.error(location, f"{_name(location)} should hold `key: value` lines.")
    return value


def _choose(document: Document, word: str, known: Collection[str], location: Location, noun: str = "value") -> str:
    spelled = {option.lower().replace("-", "_"): option for option in known}
    plain = unicodedata.normalize("NFKC", word).strip().lower().replace("-", "_")
    if plain in spelled:
        return spelled[plain]
    nearest = closest(plain, spelled)
    hint = f"Did you mean `{spelled[nearest]}`?" if nearest else f"Use one of: {', '.join(known)}."
    raise document.error(location, f"unknown {noun} `{word}`.", hint)


def _name(location: Location) -> str:
    return f"`{'.'.join(part for part in location if isinstance(part, str))}`" if location else "the file"
