"""Sources that are files or table functions, declared as for dbt-duckdb by `external_location`."""

from collections.abc import Callable
from string import Template
from typing import Any

from dbt_common.exceptions import CompilationError

from dbt.adapters.lakelet.sql_text import literal

_FORMATTERS: dict[str, Callable[[str, dict[str, Any]], str]] = {
    "newstyle": lambda text, values: text.format_map(values),
    "oldstyle": lambda text, values: text % values,
    "template": lambda text, values: Template(text).substitute(values),
}


def external_location(source: Any) -> str | None:
    """Gives the SQL that reads a source, or None if the source is in the lake."""
    settings = source.meta | source.config.extra
    name = f"{source.source_name}.{source.name}"
    if "plugin" in settings:
        raise CompilationError(
            f"the source {name} needs dbt-duckdb's plugin {settings['plugin']}, which a lake cannot load\n"
            "hint: add it to the lake as a Lakelet source, and remove `plugin`"
        )
    if "external_location" not in settings:
        return None
    formatter = settings.get("formatter", "newstyle")
    if formatter not in _FORMATTERS:
        raise CompilationError(f"the source {name} has the formatter {formatter}\nhint: use {', '.join(_FORMATTERS)}")
    values = {key: getattr(source, key) for key in ("name", "identifier", "schema", "database", "tags")} | settings
    try:
        location = _FORMATTERS[formatter](settings["external_location"], values)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CompilationError(
            f"the external_location of the source {name} cannot be filled in: {error!r}\n"
            "hint: it may use name, identifier, schema and the keys of meta; double any other brace, "
            "or set `formatter: template`"
        ) from error
    is_sql = "(" in location or location.startswith("'")
    return location if is_sql else literal(location)
