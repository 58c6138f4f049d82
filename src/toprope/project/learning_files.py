"""The text of a learning, and of the glossary. An edit leaves all that it does not speak of as it was."""

import re

import yaml

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)---[ \t]*\n", re.DOTALL)


def learning_text(old: str | None, title: str, category: str, tags: list[str], body: str, today: str) -> str:
    """An old one that says all this already is given back as it is."""
    title, body = " ".join(title.split()), _FRONT_MATTER.sub("", body).strip()
    if not (old and (found := _FRONT_MATTER.match(old))):
        fields = {"title": title, "category": category, "tags": tags, "created": today}
        return _page("".join(map(_line, fields, fields.values())), body)
    front = _with_field(found[1], "title", title)
    front = _with_field(front, "tags", tags) if tags else front
    if (front, body) == (found[1], old[found.end() :].strip()):
        return old
    return _page(_with_field(front, "updated", today), body)


def with_term(glossary: str, term: str, definition: str) -> str:
    """Redefines a term where it stands, as a heading, a bold lead-in or a table row, or else adds it at the end."""
    term, definition = " ".join(term.split()), " ".join(definition.split())
    name = r"\s".join(map(re.escape, term.split()))
    paragraph = r"[^\n]*(?:\n(?![ \t]*(?:\n|\Z|[-*+_] ?|#|\|))[^\n]*)*"
    if entry := re.search(rf"(?im)^\| *\**{name}\** *\| *([^|\n]*?) *\|", glossary):
        definition = definition.replace("|", "&#124;")
    else:
        entry = re.search(
            rf"(?im)^(?:[-*+]\s+)?\*\*{name}[:.]?\*\*[ \xa0:—–-]*\n?({paragraph})", glossary
        ) or re.search(rf"(?im)^#{{2,6}} +{name}[ \t]*\n+(?![\n#])({paragraph})", glossary)
    if entry:
        return glossary[: entry.start(1)] + definition + glossary[entry.end(1) :]
    return f"{glossary.rstrip() or '# Concepts'}\n\n**{term}**: {definition}\n"


def _page(front: str, body: str) -> str:
    return f"---\n{front}---\n\n{body}\n"


def _line(key: str, value: object) -> str:
    style = None if isinstance(value, list) else False  # A list stays on its line.
    return yaml.safe_dump({key: value}, allow_unicode=True, width=1000, default_flow_style=style)


def _with_field(front: str, key: str, value: object) -> str:
    line = _line(key, value)
    replaced, count = re.subn(rf"(?im)^{key} *:.*\n([ \t-].*\n)*", lambda _: line, front, count=1)
    return replaced if count else front + line
