"""A gate as a prompt at a terminal."""

import click

from toprope.cli import learn_prompt
from toprope.cli.inspect import show_diff
from toprope.cli.keyboard import drop_typed_ahead, typed_choice, typed_line, typed_text
from toprope.cli.output import echo, print_error, styled
from toprope.cli.show import show_run
from toprope.engine.cancelling import cancel_run
from toprope.engine.gates import Action, Answer, Gate
from toprope.engine.runs import Run

_KEYS: dict[str, tuple[Action, str]] = {
    "a": ("approve", "approve"),
    "r": ("revise", "revise"),
    "w": ("waive", "waive"),
    "t": ("resume", "try again"),
}
_ASKS: dict[Action, str] = {"revise": "What should change", "waive": "Why"}


def ask_at_terminal(run: Run, gate: Gate) -> Answer | None:
    """None if the user leaves it for later, or cancels the run."""
    if gate.kind != "skill-draft":  # The editor shows all of that one.
        show_run(run, as_json=False, with_next=False)
        echo()
    drop_typed_ahead()
    try:
        return learn_prompt.PROMPTS[gate.kind](gate) if gate.kind in learn_prompt.PROMPTS else _ask(run, gate)
    except (EOFError, KeyboardInterrupt, click.Abort):
        echo()
    except (click.ClickException, OSError) as error:
        print_error(f"Your editor or pager did not work: {error}", "Check $VISUAL, $EDITOR and $PAGER.")
    return None


def _ask(run: Run, gate: Gate) -> Answer | None:
    if list(gate.choices) == ["answer"]:
        return _typed_answer(gate)
    message = None
    while True:
        key = typed_choice(_menu(gate), gate.option_named)
        if key in gate.options:
            return Answer("answer", key, via="terminal")
        if key == "c" and click.confirm("End the run, and keep its files?"):
            cancel_run(run)
            return None
        if key == "q":
            return None
        if key == "d":
            show_diff(run)
        elif key == "e":
            message = (click.edit(message or gate.message or "", extension=".txt") or "").strip() or message
            echo(f"\n{message or gate.message}\n")
        elif key != "c" and (answer := _answer(key, gate)):
            answer.message, answer.via = message, "terminal"
            return answer


def _menu(gate: Gate) -> dict[str, str]:
    keys = {key: label for key, (action, label) in _KEYS.items() if action in gate.plain_choices}
    if gate.kind != "code":
        keys = {key: gate.choices[_KEYS[key][0]].split(";")[0] for key in keys}
    offered = {
        ("o", "answer"): "answer" in gate.choices and not gate.options,
        (f"1-{len(gate.options)}", "pick an option"): "answer" in gate.choices and gate.options,
        ("d", "diff"): gate.files or gate.kind in ("findings", "review") or gate.details.keys() & {"checks", "trees"},
        ("e", "edit message"): gate.message,
        ("p", "pick suggestions"): gate.suggestions,
        ("i", "include files"): gate.includable and "revise" in gate.choices,
        ("c", "cancel"): True,
        ("q", "later"): True,
    }
    return keys | dict(entry for entry, wanted in offered.items() if wanted)


def _answer(key: str, gate: Gate) -> Answer | None:
    if key == "o":
        return _typed_answer(gate)
    if key == "p":
        picks = [
            pick for pick in typed_line("Which ids: ").upper().replace(",", " ").split() if pick in gate.suggestions
        ]
        return Answer("revise", picks=picks) if picks else None
    if key == "i":
        include = [path for path in gate.includable if click.confirm(styled(f"Include {path}?"))]
        return Answer("revise", include=include) if include else None
    action = _KEYS[key][0]
    if action == "approve":
        rows = gate.qa.items()
        if failed := [row for row, check in rows if not click.confirm(styled(f"{row} {check}\nPassed?"), default=None)]:
            return Answer("revise", typed_text("What did you see"), failed=failed)
    if action not in _ASKS:
        return Answer(action)
    if not (text := typed_text(_ASKS[action])):
        return None
    can_remember = action == "waive" and gate.kind == "checks" and "checks" in gate.details
    return Answer(action, text, remember=can_remember and click.confirm("Remember this while it is red at the start?"))


def _typed_answer(gate: Gate) -> Answer | None:
    while text := typed_text("Your answer (empty for later)"):
        if not gate.options or gate.option_named(text):
            return Answer("answer", text, via="terminal")
        echo("Give one of the options, or its number.")
    return None
