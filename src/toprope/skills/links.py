"""Follows the Markdown links of SKILL.md, as an agent would. A file that nothing links to may be a template."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from toprope.skills.rules import Problems

_MAY_LINK = re.compile(r"\](?:\(|: )(?!https?:|#)")
# Compiled on first use: most skills need none of these.
_RENDERED = r'<(?:a href|img src)="(?!https?:)([^"]*)'
_NOT_A_PATH = r"[a-zA-Z][a-zA-Z0-9+.-]*:|#|//|\.\.\.|$|.*[{<$*…\0]"
_TARGET = r"\](?:\(|:) *<?([^\s)>]+)"
_OWN_FOLDER = ("${CLAUDE_SKILL_DIR}/", "{baseDir}/")


def check_links(manifest: Path, texts: dict[str, str], problems: Problems) -> None:
    """`texts` holds the skill's Markdown files, by absolute path."""
    root, queue = os.path.dirname(manifest), [manifest]
    unvisited = set(texts) - {str(manifest)}
    for file in queue:
        faults = {}
        for link, url in _local_links(texts[str(file)]).items():
            target, exists = _resolve(link, str(file).rpartition("/")[0], root)
            if not f"{target}/".startswith(f"{root}/"):
                faults[url] = "link-outside", f"the link to `{link}` leaves the skill's folder."
            elif not exists:
                faults[url] = "link-dead", f"the link to `{link}` leads to no file."
            elif target in unvisited:
                unvisited.remove(target)
                queue.append(Path(target))
        lines = _target_lines(texts[str(file)]) if faults else {}
        for url, (rule, message) in faults.items():
            problems.add(rule, file, lines.get(_key(url), 1), message)


def _resolve(link: str, folder: str, root: str) -> tuple[str, bool]:
    """Agents resolve a link from its file or from the skill's folder, so either will do."""
    places = [os.path.normpath(os.path.join(base, link)) for base in dict.fromkeys((folder, root))]
    return next(((place, True) for place in places if os.access(place, os.F_OK)), (places[0], False))


def _local_links(text: str) -> dict[str, str]:
    """Each linked path once, with its URL. Rendering is much quicker than walking the parser's events."""
    if not _MAY_LINK.search(text):
        return {}
    import pyromark

    links: dict[str, str] = {}
    for url in dict.fromkeys(re.findall(_RENDERED, pyromark.html(text))):
        url = url.replace("&amp;", "&").replace("&#x27;", "'")
        link = unquote(url.partition("#")[0].partition("?")[0])
        link = link.partition("/")[2] if link.startswith(_OWN_FOLDER) else link
        if not re.match(_NOT_A_PATH, link):
            links.setdefault(link, url)
    return links


def _target_lines(text: str) -> dict[str, int]:
    """The first line of whatever looks like a link's target, since rendered links have lost their places."""
    lines: dict[str, int] = {}
    line, counted = 1, 0
    for found in re.finditer(_TARGET, text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        lines.setdefault(_key(found[1]), line)
    return lines


def _key(url: str) -> str:
    return unquote(url).partition(" ")[0].partition(")")[0]
