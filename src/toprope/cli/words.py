"""Tells a command's free words from its tokens and options, and refuses where that would be a guess."""

import os
import re
from collections.abc import Sequence

import click

from toprope.base.text import closest

TOKENS = ("mode", "branch", "merge", "delete-branch")


class TokenCommand(click.Command):
    """Reads a word such as `branch:new` as `--branch new`."""

    @property
    def tokens(self) -> dict[str, Sequence[str]]:
        """Each with its values."""
        options = ((token, one) for one in self.params for token in TOKENS if f"--{token}" in one.opts)
        return {token: getattr(one.type, "choices", ()) for token, one in options}

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end, typed = args.index("--") if "--" in args else len(args), []
        for index, word in enumerate(args[:end]):
            if option := self._as_option(ctx, word):
                args[index] = option
                continue
            if word == "--sandbox" and index + 1 < end and not _could_be_branch(args[index + 1]):
                args[index] = "--sandbox="
            typed.append(args[index])
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing:
            _require_clear_words(ctx, typed)
        return rest

    def _as_option(self, ctx: click.Context, word: str) -> str | None:
        name, _, value = word.lower().partition(":")
        if not value.isalpha():
            return None
        if name in self.tokens:
            return f"--{name}={value}"
        if name in TOKENS:
            ctx.fail(f"`{ctx.info_name}` takes no {name}, and was given `{word}`.")
        if meant := closest(name, [token for token, values in self.tokens.items() if value in values]):
            ctx.fail(f"`{word}` is no token. Did you mean `{meant}:{value}`? If it is your word, put `--` before it.")
        return None


def _require_clear_words(ctx: click.Context, typed: list[str]) -> None:
    """Without quotes, a brief can lose words to options, and the wrong thing would be built."""
    words = list(ctx.params.get("words", ()))
    if not all(word in typed and _could_be_branch(word) and not os.path.isdir(word) for word in words):
        return
    start = typed.index(words[0]) if words else len(typed)
    if len(words) > 2 and typed[start : start + len(words)] != words:
        ctx.fail("An option stands among the words. Put them in quotes, with options before or after.")
    branch, has_source = ctx.params.get("sandbox"), ctx.params.get("file") or ctx.params.get("last")
    if typed[:start][-2:] == ["--sandbox", branch] and f"{branch}{''.join(words[:1])}".isalpha() and not has_source:
        ctx.fail(f"`{branch}` may be a branch or start the brief. Write --sandbox={branch}, or put --sandbox last.")


def _could_be_branch(word: str) -> bool:
    """What follows `--sandbox` may instead be the brief, a token or a plan's file."""
    return not (re.search(r"[\s:#]", word) or os.path.isfile(word))
