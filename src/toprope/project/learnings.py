"""Full-text search of what a project has written down. The index catches up with the files at each search."""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.json import decode

from toprope.base.database import database
from toprope.base.text import clip

MOST_RESULTS = 5
MOST_WORDS = 120
FEWEST_TERMS, MOST_TERMS = 3, 24
COMMON = 400
"""A word that this many files hold says little."""
INDEXED_CHARACTERS = 200_000
EXCERPT_CHARACTERS = 3000
WEAKEST_SHARE = 0.3
"""A match that scores less than this share of the best one is noise."""

_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".txt")
_STOP_WORDS = re.compile(
    "a[nst]?|about|add|after|all|also|and|any|are|be|been|but|by|can|do|does|for|from|has|have|how|i[fnst]?|into|its"
    "|make|my|no|not|o[fnr]|our|should|so|than|that|the[mny]?|there|this|to|up|use|was|we|what|when|which|why|will"
    "|with|you"
)
_MARK = "\x01"


class Learning(NamedTuple):
    path: str
    excerpt: str


def search_learnings(repository: str, root: Path, places: Iterable[str], query: str) -> list[Learning]:
    """The best matches among the files and folders `places`. Worktrees share the index of their `repository`."""
    stamps = {path: stamp for place in places for path, stamp in _stamps(root, place)}
    if not stamps:
        return []
    with database().transaction() as connection:
        _catch_up(connection, repository, root, stamps)
        if not (match := _match_expression(connection, query)):
            return []
        best = connection.execute(
            "select id, path, bm25(learning_texts, 4, 1) as score from learning_texts"
            " cross join learning_files on id = learning_texts.rowid"
            " where learning_texts match ? and repository = ? order by score, path limit ?",
            (match, repository, MOST_RESULTS),
        ).fetchall()
        strong = [row for row in best if row["score"] <= WEAKEST_SHARE * best[0]["score"]]
        return [Learning(row["path"], _excerpt(connection, row["id"], match)) for row in strong]


def _match_expression(connection: sqlite3.Connection, query: str) -> str:
    """The query's most telling words, since ranking costs by the file. Each is quoted, so that none is syntax."""
    words = re.findall(r"[^\W_]{2,40}", query[:20_000].lower())
    said = Counter(f'"{word}"' for word in words if not _STOP_WORDS.fullmatch(word))
    count = "select count(*) from (select 1 from learning_texts where learning_texts match ? limit ?)"
    files = {term: connection.execute(count, (term, COMMON)).fetchone()[0] for term in islice(said, MOST_WORDS)}
    found = sorted(filter(files.get, files), key=lambda term: (files[term] == COMMON, files[term] / said[term]))
    rare = sum(files[term] < COMMON for term in found)
    return " OR ".join(found[: min(max(rare, FEWEST_TERMS), MOST_TERMS)])


def _stamps(root: Path, place: str) -> Iterator[tuple[str, str]]:
    path = root / Path(place).expanduser()
    name = os.path.relpath(path, root) if path.is_relative_to(root) else str(path)
    if path.is_file():
        yield name, _stamp(path.stat())
    elif path.is_dir():
        yield from _walk(str(path), "" if name == "." else f"{name}/")


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, str]]:
    """Links are not followed: one could lead to any file of the user's."""
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "node_modules" or not entry.name.isprintable():
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, f"{prefix}{entry.name}/")
            elif entry.name.lower().endswith(_SUFFIXES) and entry.is_file(follow_symlinks=False):
                yield prefix + entry.name, _stamp(entry.stat())


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_ctime_ns}"


def _catch_up(connection: sqlite3.Connection, repository: str, root: Path, stamps: dict[str, str]) -> None:
    listing = "select json_group_object(path, stamp) from learning_files where repository = ?"
    if (known := decode(connection.execute(listing, (repository,)).fetchone()[0])) == stamps:
        return
    for path, _ in known.items() - stamps.items():
        forget = "delete from learning_files where repository = ? and path = ? returning id"
        (row,) = connection.execute(forget, (repository, path))
        connection.execute("delete from learning_texts where rowid = ?", row)
    for path, stamp in stamps.items() - known.items():
        text = ""
        with suppress(OSError), (root / path).open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(INDEXED_CHARACTERS)
        added = connection.execute("insert into learning_files values (null, ?, ?, ?)", (repository, path, stamp))
        connection.execute(
            "insert into learning_texts (rowid, heading, text) values (?, ?, ?)",
            (added.lastrowid, _heading(path, text), text),
        )


def _heading(path: str, text: str) -> str:
    """What names a learning counts for more than what it says."""
    return " ".join([Path(path).stem, *re.findall(r"(?im)^(?:title:|tags:|# )(.*)", text[:2000])])


def _excerpt(connection: sqlite3.Connection, rowid: int, match: str) -> str:
    """Of a long file, such as a glossary, the passages that match most."""
    marked: str = connection.execute(
        "select highlight(learning_texts, 1, ?, '') from learning_texts where learning_texts match ? and rowid = ?",
        (_MARK, match, rowid),
    ).fetchone()[0]
    if len(marked) > EXCERPT_CHARACTERS:
        passages, room, kept = re.split(r"\n\s*\n|\n(?=[-*] )", marked), EXCERPT_CHARACTERS, []
        for index in sorted(range(len(passages)), key=lambda index: -passages[index].count(_MARK)):
            if room > 0 and _MARK in passages[index]:
                room -= len(passages[index])
                kept.append(index)
        marked = "\n[…]\n".join(passages[index] for index in sorted(kept)) or marked
    return clip(marked.replace(_MARK, "").strip(), 2 * EXCERPT_CHARACTERS)
