"""The text of a learning, and of the glossary. An edit leaves all that it does not speak of as it was."""

import re

import yaml

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)---[ \t]*\n", re.DOTALL)


def learning_text(old: str | None, title: str, category: str, tags: list[str], body: str, today: str) -> str:
    fields = {"title": " ".join(title.split()), "category": category, "tags": tags, "created": today}
    kept = ""
    if front := _FRONT_MATTER.match(old or ""):
        fields = {"title": fields["title"], "tags": tags, "updated": today}
        kept = re.sub(r"(?im)^(title|tags|updated) *:.*\n([ \t-].*\n)*", "", front[1])
    lines = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)
    return f"---\n{lines}{kept}---\n\n{_FRONT_MATTER.sub('', body).strip()}\n"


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
