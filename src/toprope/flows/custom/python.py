"""Runs a user's Python workflow, and points its errors at the user's own line."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from msgspec import ValidationError, convert, to_builtins

from toprope.base.errors import TopropeError, UsageError
from toprope.base.text import read_text
from toprope.engine.context import Context
from toprope.engine.gates import Action, Gate, Outcome, Suspended

MODULE = "toprope_workflow"


def run_python(context: Context, file: Path, given: Any) -> Outcome:
    """A gate or an outcome of the wrong shape stops here: once stored, it would make every list of runs unreadable."""
    try:
        try:
            function = _entry(_load(file), file)
            context.look_up("input", lambda: list(_arguments(function, given)), list[str])
            return _as_outcome(function(context, **_arguments(function, given)))
        finally:
            context.raise_if_suspended()
    except Suspended as suspended:
        try:
            convert(to_builtins(suspended.gate), Gate)
        except (ValidationError, TypeError) as error:
            advice = f"Its choices are among {', '.join(get_args(Action))}, and a section's lines are a list of text."
            problem = TopropeError(f"this gate is malformed: {error}.", advice)
            raise _located(problem.with_traceback(suspended.__traceback__), file, context) from None
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and not error.code:
            return Outcome()
        raise _located(error, file, context) from None


def _as_outcome(result: object) -> Outcome:
    if isinstance(result, Outcome):
        return convert(to_builtins(result, enc_hook=str), Outcome)
    if result is None or isinstance(result, str):
        return Outcome(result or "")
    return Outcome(data={"value": to_builtins(result, enc_hook=str)})


def _load(file: Path) -> ModuleType:
    module = sys.modules[MODULE] = ModuleType(MODULE)
    module.__file__ = str(file)
    sys.dont_write_bytecode = True  # Importing a neighbour must leave nothing in the repository.
    sys.path.append(str(file.parent))
    exec(compile(read_text(file), file, "exec"), vars(module))
    return module


def _entry(module: ModuleType, file: Path) -> Callable[..., object]:
    name = file.stem.replace("-", "_")
    candidates = (getattr(module, spelling, None) for spelling in (name, name.lower(), "workflow"))
    if not (function := next(filter(inspect.isfunction, candidates), None)):
        raise TopropeError(f"it defines no function `{name}` or `workflow`.", "Write `def workflow(context):`.")
    if any(
        is_a(function)
        for is_a in (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    ):
        raise TopropeError(
            f"`{function.__name__}` is async, or yields.", "Write a plain function; `context.parallel` runs many."
        )
    return function


def _arguments(function: Callable[..., object], given: Any) -> dict[str, Any]:
    """`--input`, fitted to the function's parameters and to their types."""
    signature, given = inspect.signature(function, eval_str=True), {} if given is None else given
    names = ", ".join(list(signature.parameters)[1:]) or "nothing"
    advice = f"`{function.__name__}` takes the context, and from --input: {names}."
    try:
        signature.bind_partial(None, **given)  # A mistyped name says more than the one that is missing.
        signature.bind(None, **given)
    except TypeError as error:
        problem = error if isinstance(given, dict) else "it is not a JSON object"
        raise UsageError(f"The input does not fit: {problem}.", advice) from None
    types = {name: one.annotation for name, one in signature.parameters.items() if one.annotation is not one.empty}
    fitted = {}
    for name, value in given.items():
        try:
            fitted[name] = convert(value, types.get(name, Any), strict=False, dec_hook=_constructed)
        except ValidationError as error:
            raise UsageError(f"The input `{name}` does not fit: {error}.", advice) from None
    return fitted


def _constructed(kind: Any, value: object) -> object:
    """For a type that JSON lacks, such as Path."""
    return kind(value)


def _located(error: BaseException, file: Path, context: Context) -> TopropeError:
    (context.run.folder / "error.log").write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    what = str(error) if isinstance(error, TopropeError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename and Path(error.filename).is_file():
        return error_at(error.filename, error.lineno, f"{type(error).__name__}: {error.msg}")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(file.parent)]
    return error_at(own[-1].filename, own[-1].lineno, what) if own else error_at(str(file), None, what)


def error_at(file: str, line: int | None, what: str) -> TopropeError:
    first, *rest = what.splitlines() or [""]
    source = linecache.getline(file, line or 0).strip()
    place = f"{file}:{line}" if line else file
    return TopropeError("\n".join([f"{place}: {first}", *([f"    {source}"] if source else []), *rest]))
