"""Follows the Markdown links of SKILL.md, as an agent would. A file that nothing links to may be a template."""

import os
import re
from urllib.parse import unquote

from toprope.skills.layout import Text
from toprope.skills.rules import Problems

_MAY_LINK = re.compile(r"\](?:\((?!https?:|#)|:\s?(?!https?:|[#\s]))")
# Compiled on first use: most skills need none of these.
_RENDERED = r'<(?:a href|img src)="(?!https?:|#)([^"]*)'
_NOT_A_PATH = r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|\.\.\.|$|[^{<$*…\0]*+."
_TARGET = r"\][(:] *<?(?!https?:|#)([^\s)>]+)"
_OWN_FOLDER = ("${CLAUDE_SKILL_DIR}/", "{baseDir}/")


def check_links(manifest: str, texts: dict[str, Text], problems: Problems) -> None:
    """`texts` holds the skill's Markdown files, by absolute path."""
    root, queue, unvisited = _folder(manifest), [manifest], texts.keys() - {manifest}
    for file in queue:
        if not (text := _up_to_last_link(texts[file].plain)):
            continue
        faults = {}
        for link, url in _local_links(text).items():
            target, exists = _resolve(link, _folder(file), root)
            if not exists:
                faults[url] = "link-dead", f"the link to `{link}` leads to no file."
            elif not f"{target}/".startswith(root):
                faults[url] = "link-outside", f"the link to `{link}` leaves the skill's folder."
            elif target in unvisited:
                unvisited.remove(target)
                queue.append(target)
        lines = _target_lines(text) if faults else {}
        for url, (rule, message) in faults.items():
            problems.add(rule, file, lines.get(_key(url), 1), message)


def _folder(file: str) -> str:
    """With its last slash."""
    return file[: file.rindex("/") + 1]


def _resolve(link: str, folder: str, root: str) -> tuple[str, bool]:
    """Agents resolve a link from its file or from the skill's folder, so either will do."""
    name = os.fsdecode(link.encode())  # Whatever the locale, a checkout's names are UTF-8.
    place = os.path.normpath(name if name[0] == "/" else folder + name)
    if os.access(place, os.F_OK):
        return place, True
    return from_root if folder != root and (from_root := _resolve(link, root, root))[1] else (place, False)


def _up_to_last_link(text: str) -> str:
    """What follows that link's paragraph has no bearing on any, unless it uses a link that was defined by name."""
    end = 0
    for found in _MAY_LINK.finditer(text):
        if found[0] != "](":
            return text
        end = found.end()
    return text[: text.find("\n\n", end) + 1 or None] if end else ""


def _local_links(text: str) -> dict[str, str]:
    """Each linked path once, with its URL. Rendering is much quicker than walking the parser's events."""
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
    pieces, lines, line = re.split(_TARGET, text), dict[str, int](), 1
    for before, target in zip(pieces[::2], pieces[1::2], strict=False):
        lines.setdefault(_key(target), line := line + before.count("\n"))
    return lines


def _key(url: str) -> str:
    """The same as it was typed and as it was rendered, which drops a backslash that escapes."""
    plain = unquote(url).partition(" ")[0].partition(")")[0] if "%" in url or ")" in url else url
    return plain.replace("\\", "")
