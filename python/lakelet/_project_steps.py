"""Loads and calls the steps of a project, for `lakelet run`."""

import importlib
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from lakelet import _core
from lakelet._arguments import valid_text
from lakelet._step_code import code_of, imports_relatively
from lakelet.errors import CancelledError, InvalidInputError, LakeletError, MissingSourceAsset
from lakelet.run import Run
from lakelet.steps import MarkedStep, marked_steps


@dataclass(frozen=True)
class LoadedStep:
    """The engine reads the first five."""

    name: str
    reads: list[str]
    writes: list[str]
    code: str
    origin: str
    project: Path
    function: Callable[[Run], object] | InvalidInputError


def load(project_path: bytes, files: list[bytes]) -> list[LoadedStep]:
    """Runs each file once, as a module that the others can import."""
    project = Path(os.fsdecode(project_path))
    paths = [project / os.fsdecode(file) for file in files]
    # A cached module is trusted by its size and its time in whole seconds, which can miss a quick edit.
    sys.dont_write_bytecode = True
    # Last, so that a model called random.py hides nothing.
    folders = [project / "models", *(path.parent for path in paths), project]
    sys.path += [str(folder) for folder in dict.fromkeys(folders)]
    found: list[MarkedStep] = []
    failures = []
    token = marked_steps.set(found)
    try:
        for path in paths:
            try:
                with _as_users_code(project, f"cannot load {path.relative_to(project)}\n"):
                    _import(project, path, is_only=sum(other.stem == path.stem for other in paths) == 1)
            except InvalidInputError as error:
                found[:] = [step for step in found if step.place[0] != path]
                failures.append(_failed_file(project, path, error))
    finally:
        marked_steps.reset(token)
    _check_imports(project, paths)
    # A file that is imported under two names marks its steps twice.
    steps = {(step.name, step.origin): step for step in (_describe(project, one) for one in found)}
    return [*failures, *steps.values()]


def call(step: LoadedStep, run: _core.Run) -> None:
    """The engine commits the run afterwards."""
    if isinstance(step.function, InvalidInputError):
        raise step.function
    with _as_users_code(step.project, f"raised an exception ({step.origin})\n"):
        outcome = step.function(Run(run))
    if inspect.iscoroutine(outcome) or inspect.isgenerator(outcome):
        outcome.close()
        raise InvalidInputError(f"{step.origin} is async or yields, so it did not run", "make it a plain function")


def _import(project: Path, path: Path, *, is_only: bool) -> None:
    """Imports a file under its bare name if that leads to it alone, or else as a part of the package `models`."""
    if is_only and path.stem.isidentifier() and not path.stem.startswith("__") and not imports_relatively(path):
        known = importlib.util.find_spec(path.stem)
        if known is not None and known.origin == str(path):
            importlib.import_module(path.stem)
            return
    name = ".".join(path.relative_to(project).with_suffix("").parts).removesuffix(".__init__")
    if "." not in path.stem:
        importlib.import_module(name)
        return
    module = sys.modules[name] = type(sys)(name)
    module.__file__, module.__package__ = str(path), ".".join(path.parent.relative_to(project).parts)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))


def _check_imports(project: Path, paths: list[Path]) -> None:
    for path in paths:
        twins = [str(other.relative_to(project)) for other in paths if other.stem == path.stem]
        if len(twins) > 1 and getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
            message = f"`import {path.stem}` could mean {' or '.join(twins)}"
            raise InvalidInputError(message, f"write `from . import {path.stem}`, or rename one of them")


def _failed_file(project: Path, path: Path, error: InvalidInputError) -> LoadedStep:
    """Gives a step that stands in for those of a file that failed, so that the rest of the project still runs."""
    name = str(path.relative_to(project))
    return LoadedStep(name, [], [], "", name, project, error)


def _describe(project: Path, step: MarkedStep) -> LoadedStep:
    path, line = step.place
    origin = f"{os.path.relpath(path, project)}, line {line}"
    return LoadedStep(step.name, step.reads, step.writes, code_of(project, path, line), origin, project, step.function)


@contextmanager
def _as_users_code(project: Path, heading: str) -> Iterator[None]:
    """Runs a user's code in the project's folder, with its prints outside the report and its own frames in errors."""
    before = Path.cwd()
    os.chdir(project)
    output = os.dup(1)
    os.dup2(2, 1)  # For the programs and libraries that it calls.
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (CancelledError, MissingSourceAsset):
        raise
    except (Exception, SystemExit) as error:
        hint = error.hint if isinstance(error, LakeletError) else ""
        raise InvalidInputError(heading + _own_traceback(error), hint) from None
    finally:
        os.dup2(output, 1)
        os.close(output)
        os.chdir(before)


def _own_traceback(error: BaseException) -> str:
    if isinstance(error, LakeletError):
        error.__notes__ = []  # The command prints the hint itself.
    shown = traceback.TracebackException.from_exception(error)
    machinery = (str(Path(__file__).parent) + os.sep, "<frozen ", importlib.__file__, inspect.getfile(redirect_stdout))
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(machinery)]
    return valid_text("".join(shown.format()).rstrip())
