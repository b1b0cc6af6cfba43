"""Which code a step consists of: its own, what it names in its file, and the project's modules that those import.

Comments, layout, docstrings and the file's other steps do not count, since an edit makes every delta full.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from lakelet._arguments import valid_text

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


def code_of(project: Path, path: Path, line: int) -> str:
    """Takes the place of the statement at the top of a module that marked the step."""
    statements = _statements(path)
    own = next((one for one in statements if (one.end_lineno or 0) >= line), None)
    used = _used_by(own, statements) if own is not None else []
    texts = [ast.unparse(statement) for statement in used]
    modules = dict.fromkeys(_project_modules(project, path, used))
    waiting = list(modules)
    while waiting:
        module = waiting.pop(0)
        body = _statements(module)
        texts += [ast.unparse(statement) for statement in body]
        found = [one for one in dict.fromkeys(_project_modules(project, module, body)) if one not in modules]
        modules |= dict.fromkeys(found)
        waiting += found
    return valid_text("\n".join(texts))


def imports_relatively(path: Path) -> bool:
    """Says whether the file works only as a part of a package."""
    nodes = (node for statement in _statements(path) for node in ast.walk(statement))
    return any(isinstance(node, ast.ImportFrom) and node.level > 0 for node in nodes)


def _statements(path: Path) -> list[ast.stmt]:
    """Gives the statements with one name to each import, so that adding another to its line changes nothing."""
    try:
        module = ast.parse(path.read_bytes())
    except (OSError, SyntaxError):
        return []  # It is named in an import that never ran.
    for node in ast.walk(module):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    statements: list[ast.stmt] = []
    for statement in module.body:
        if isinstance(statement, ast.Import):
            statements += [ast.copy_location(ast.Import([name]), statement) for name in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            parts = (ast.ImportFrom(statement.module, [name], statement.level) for name in statement.names)
            statements += [ast.copy_location(part, statement) for part in parts]
        elif not isinstance(statement, ast.Pass):
            statements.append(statement)
    return statements


def _names(statement: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def _sets(node: ast.AST) -> set[str]:
    """The names that a statement binds, or whose values it may change, as `RATES["eur"] = 1` and `x.add(1)` do."""
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    if isinstance(node, _IMPORTS):
        return {(name.asname or name.name).partition(".")[0] for name in node.names}
    if isinstance(node, ast.Expr) or isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return _names(node)
    return {name for child in ast.iter_child_nodes(node) for name in _sets(child)}


def _sets_by_calls(statement: ast.stmt, statements: list[ast.stmt]) -> set[str]:
    """The file's own names that a bare call or a decorator may change, as when it registers a function."""
    own = [one for one in statements if not isinstance(one, _IMPORTS)]
    calls = [statement] if isinstance(statement, ast.Expr) else getattr(statement, "decorator_list", [])
    names = {name for call in calls if not _is_step_mark(call) for name in _names(call)}
    functions = [one for one in own if isinstance(one, _DEFINITIONS)]
    while more := {name for one in functions if one.name in names for name in _names(one)} - names:
        names |= more
    return names & {name for one in own for name in _sets(one)}.union(*map(_globals, functions))


def _is_step_mark(decorator: ast.AST) -> bool:
    return isinstance(decorator, ast.Call) and ast.unparse(decorator.func).rpartition(".")[2] == "step"


def _globals(function: ast.stmt) -> set[str]:
    return {name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names}


def _used_by(own: ast.stmt, statements: list[ast.stmt]) -> list[ast.stmt]:
    sets = {one: _sets(one) | _sets_by_calls(one, statements) for one in statements if not _is_main_block(one)}
    used, needed = {own}, {"*", *_names(own)}
    while more := [one for one, names in sets.items() if one not in used and names & needed]:
        used.update(more)
        needed.update(*map(_names, more))
    return [statement for statement in statements if statement in used]


def _is_main_block(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def _project_modules(project: Path, path: Path, statements: list[ast.stmt]) -> Iterator[Path]:
    for node in (node for statement in statements for node in ast.walk(statement) if isinstance(node, _IMPORTS)):
        folders = [project / "models", path.parent, project]
        package = ""
        if isinstance(node, ast.ImportFrom):
            package = node.module or ""
            folders = [path.parents[node.level - 1]] if 0 < node.level <= len(path.parents) else folders
        for name in node.names:
            yield from _loaded_from(project, package, f"{package}.{name.name}".strip("."))
            parts = [part for part in f"{package}.{name.name}".split(".") if part]
            for base in (folder.joinpath(*parts[: count + 1]) for folder in folders for count in range(len(parts))):
                yield from (file for file in (base.with_suffix(".py"), base / "__init__.py") if file.is_file())


def _loaded_from(project: Path, *names: str) -> Iterator[Path]:
    """Gives the files of modules that were found through a folder that the project's code added to `sys.path`."""
    for name in names:
        file = Path(getattr(sys.modules.get(name), "__file__", None) or "").resolve()
        if file.suffix == ".py" and file.is_relative_to(project) and "site-packages" not in file.parts:
            yield file
