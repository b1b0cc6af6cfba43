"""Which code a step consists of: its own, what it names in its file, and the project's modules that those import.

Comments, layout, docstrings and the file's other steps do not count, since an edit makes every delta full.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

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
    return "\n".join(texts).encode(errors="backslashreplace").decode()


def _statements(path: Path) -> list[ast.stmt]:
    """Each import has one name, so that adding another to its line changes nothing."""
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


def _used_by(own: ast.stmt, statements: list[ast.stmt]) -> list[ast.stmt]:
    used, needed = {own}, {"*", *_names(own)}
    while more := [one for one in statements if one not in used and not _is_main_block(one) and _sets(one) & needed]:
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
            parts = [part for part in f"{package}.{name.name}".split(".") if part]
            for base in (folder.joinpath(*parts[: count + 1]) for folder in folders for count in range(len(parts))):
                yield from (file for file in (base.with_suffix(".py"), base / "__init__.py") if file.is_file())
