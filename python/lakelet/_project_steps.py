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
from lakelet._step_code import code_of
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
    function: Callable[[Run], object]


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
    token = marked_steps.set(found)
    try:
        for path in paths:
            with _as_users_code(project, f"cannot load {path.relative_to(project)}\n"):
                _import(project, path)
    finally:
        marked_steps.reset(token)
    # A file that is imported under two names marks its steps twice.
    steps = {(step.name, step.origin): step for step in (_describe(project, one) for one in found)}
    return list(steps.values())


def call(step: LoadedStep, run: _core.Run) -> None:
    """The engine commits the run afterwards."""
    with _as_users_code(step.project, f"raised an exception ({step.origin})\n"):
        outcome = step.function(Run(run))
    if inspect.iscoroutine(outcome) or inspect.isgenerator(outcome):
        outcome.close()
        raise InvalidInputError(f"{step.origin} is async or yields, so it did not run", "make it a plain function")


def _import(project: Path, path: Path) -> None:
    if path.stem.isidentifier() and path.stem != "__main__":
        known = importlib.util.find_spec(path.stem)
        if known is not None and known.origin == str(path):
            importlib.import_module(path.stem)
            return
    name = ".".join(path.relative_to(project).with_suffix("").parts)
    if name not in sys.modules:
        module = sys.modules[name] = type(sys)(name)
        module.__file__, module.__package__ = str(path), name.rpartition(".")[0]
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))


def _describe(project: Path, step: MarkedStep) -> LoadedStep:
    path, line = step.place
    origin = f"{os.path.relpath(path, project)}, line {line}"
    return LoadedStep(step.name, step.reads, step.writes, code_of(project, path, line), origin, project, step.function)


@contextmanager
def _as_users_code(project: Path, heading: str) -> Iterator[None]:
    """Its paths start at the project, what it prints stays out of the report, and its errors show its own frames."""
    before = Path.cwd()
    os.chdir(project)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (CancelledError, MissingSourceAsset):
        raise
    except (Exception, SystemExit) as error:
        hint = error.hint if isinstance(error, LakeletError) else ""
        raise InvalidInputError(heading + _own_traceback(error), hint) from None
    finally:
        os.chdir(before)


def _own_traceback(error: BaseException) -> str:
    if isinstance(error, LakeletError):
        error.__notes__ = []  # The command prints the hint itself.
    shown = traceback.TracebackException.from_exception(error)
    machinery = (str(Path(__file__).parent) + os.sep, "<frozen ", importlib.__file__, inspect.getfile(redirect_stdout))
    shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(machinery)]
    return "".join(shown.format()).rstrip().encode(errors="backslashreplace").decode()
