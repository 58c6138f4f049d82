"""Checks what lies in a skill's folder: Markdown links, symbolic links, and characters that a reader cannot see."""

import errno
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from toprope.skills.layout import read
from toprope.skills.manifest import Manifest
from toprope.skills.rules import Problems

UNSEARCHED = {".git", "node_modules", "__pycache__", ".venv"}

# Compiled on first use: most skills need none of these.
_MAY_LINK = r"\](?:\(|: )(?!https?:|#)"
_NOT_A_PATH = r"[a-zA-Z][a-zA-Z0-9+.-]*:|#|//|.*[{<$*…]|\.\.\.|$"
_OWN_FOLDER = r"^(\$\{CLAUDE_SKILL_DIR\}|\{baseDir\})/"
# Joiners and single variation selectors spell emoji and several scripts, so they count only in runs or beside ASCII.
_HIDDEN = "[\u200b-\u200d\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]+"
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"


def check_contents(manifest: Manifest, problems: Problems) -> None:
    root = manifest.file.parent
    texts = {manifest.file: manifest.text}
    for entry in _entries(str(root), skipped="evals"):
        if entry.is_symlink():
            _check_symlink(root, Path(entry.path), problems)
        elif entry.name.endswith(".md") and (file := Path(entry.path)) not in texts:
            texts[file] = read(file, Problems()) or ""
    for file, text in texts.items():
        _check_hidden(file, text, problems)
    _check_links(manifest, texts, problems)


def _entries(folder: str, skipped: str = "") -> Iterator[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    if not skipped and any(entry.name == "SKILL.md" for entry in entries):
        return  # A skill inside a skill gets its own report.
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            yield entry
        elif entry.name not in UNSEARCHED and entry.name != skipped:
            yield from _entries(entry.path)


def _check_symlink(root: Path, link: Path, problems: Problems) -> None:
    try:
        target = Path(os.path.realpath(link, strict=True))
    except OSError as error:
        loops = error.errno == errno.ELOOP
        message = f"this symbolic link {'loops' if loops else 'leads nowhere'}."
        problems.add("link-loop" if loops else "link-dead", link, 1, message)
        return
    if link.parent.resolve().is_relative_to(target):
        problems.add("link-loop", link, 1, "this symbolic link leads to a folder that holds it.")
    elif link == root / "SKILL.md":
        problems.add("skill-linked", link, 1, "Codex does not load a SKILL.md that is a symbolic link.")
    elif not target.is_relative_to(root.resolve()):
        problems.add("link-outside", link, 1, f"this symbolic link leaves the skill, for {os.readlink(link)}.")


def _check_links(manifest: Manifest, texts: dict[Path, str], problems: Problems) -> None:
    """Follows links from SKILL.md as an agent would. Markdown that nothing links to may be a template."""
    root, queue = manifest.file.parent, [manifest.file]
    unvisited = set(texts) - {manifest.file}
    for file in queue:
        for link, line in _local_links(texts[file]).items():
            # Agents resolve a link from its file or from the skill's folder, so either will do.
            places = [Path(os.path.normpath(os.path.join(base, link))) for base in (file.parent, root)]
            target = next((place for place in places if os.path.exists(place)), places[0])
            if not target.is_relative_to(root):
                problems.add("link-outside", file, line, f"the link to `{link}` leaves the skill's folder.")
            elif not os.path.exists(target):
                problems.add("link-dead", file, line, f"the link to `{link}` leads to no file.")
            elif target in unvisited:
                unvisited.remove(target)
                queue.append(target)


def _local_links(text: str) -> dict[str, int]:
    """Each linked path, with the line on which it first appears."""
    if not re.search(_MAY_LINK, text):
        return {}
    from urllib.parse import unquote

    import pyromark

    links: dict[str, int] = {}
    encoded, line, counted = text.encode(), 1, 0
    for event, span in pyromark.events_with_range(text):
        match event:
            case {"Start": {"Link": {"dest_url": str(url)}} | {"Image": {"dest_url": str(url)}}} if "@" not in url:
                if not re.match(_NOT_A_PATH, link := re.sub(_OWN_FOLDER, "", url)):
                    line, counted = line + encoded.count(b"\n", counted, span["start"]), span["start"]
                    links.setdefault(unquote(re.split("[#?]", link)[0]), line)
    return links


def _check_hidden(file: Path, text: str, problems: Problems) -> None:
    if text.isascii() or not re.search(_HIDDEN, text):
        return
    for number, line in enumerate(re.sub(_FLAG, "", text).split("\n"), 1):
        if hidden := "".join(run[0] for run in re.finditer(_HIDDEN, line) if not _spells_something(run)):
            first = f"U+{ord(hidden[0]):04X} {unicodedata.name(hidden[0], '')}".strip()
            more = f" and {len(hidden) - 1:,} more" if len(hidden) > 1 else ""
            problems.add(
                "hidden-unicode", file, number, f"a model reads {first}{more} here, and a person sees nothing."
            )


def _spells_something(run: re.Match[str]) -> bool:
    after_ascii = run.string[run.start() - 1 : run.start()].isascii()
    if run[0] in ("\u200c", "\u200d", "\ufe0f\u200d"):
        return not after_ascii
    return run[0] in ("\ufe0e", "\ufe0f")
